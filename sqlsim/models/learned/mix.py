"""How much each signal counts, and the rows of settings that a list reads for them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

from sqlsim.query.plans import Signal

TOGETHER, ITSELF, FOLLOWS, ALIKE = range(4)  # the sets of links. The first is the stored table
HIDDEN = -1.0  # for `returns`: such items are not listed at all
DIRECTED = 2.0  # where `follows` starts, if items come in a set order, as episodes do
LATEST = 0.7  # the memory of `follows`


class Kind(NamedTuple):
    """A kind of event besides the goal."""

    event: str
    worth: float = 0.3  # of its votes for other items, where the goal's is 1
    returns: float = 0.3  # its vote for the item itself


@dataclass(frozen=True)
class Mix:
    """A number is None if the source has no such signal."""

    kinds: tuple[Kind, ...] = ()
    conversion: float | None = None  # the power on an item's rate, which multiplies links to it
    follows: float | None = None
    alike: float | None = None
    novelty: float | None = None  # what a history's votes for a new item are multiplied by
    # While it is chosen: factors on these two settings, which were chosen on the leading items.
    boost: float | None = None
    blend: float | None = None

    @classmethod
    def usual(cls, events: Iterable[str], timed: bool, described: bool) -> Self:
        """Where choosing starts, and what too little data gets."""
        kinds = tuple(map(Kind, events))
        alike, novelty = (0, 0.5) if described else (None, None)
        return cls(kinds, 0.5 if kinds else None, 0 if timed else None, alike, novelty)

    def is_like(self, chosen: "Mix | None") -> bool:
        """Whether that was chosen among the same signals."""
        chosen = chosen or Mix()
        events = [[kind.event for kind in mix.kinds] for mix in (self, chosen)]
        names = [list(mix.numbers(("follows", "alike"))) for mix in (self, chosen)]
        return events[0] == events[1] and names[0] == names[1]

    def numbers(self, names: Iterable[str]) -> Iterator[tuple[str, int | None]]:
        """Those of the names that it has a use for, each with its kind if it is a kind's."""
        for name in names:
            if name in Kind._fields:
                yield from ((name, kind) for kind in range(len(self.kinds)))
            elif getattr(self, name) is not None:
                yield name, None

    def number(self, name: str, kind: int | None) -> float:
        return float(getattr(self if kind is None else self.kinds[kind], name))

    def having(self, name: str, kind: int | None, value: float) -> Self:
        change: dict[str, Any] = {name: value}
        if kind is not None:
            kinds = (k._replace(**change) if at == kind else k for at, k in enumerate(self.kinds))
            change = {"kinds": tuple(kinds)}
        return replace(self, **change)

    def link_sets(self) -> set[int]:
        """Those that the source has."""
        numbers = {TOGETHER: 1, ITSELF: self.conversion, FOLLOWS: self.follows, ALIKE: self.alike}
        return {link_set for link_set, number in numbers.items() if number is not None}

    def parts(self) -> Iterator[tuple[int, int]]:
        """Each signal, as a set of links and an event's number. The goal's is 0."""
        yield from ((link_set, 0) for link_set in (TOGETHER, FOLLOWS, ALIKE))
        for event in range(1, len(self.kinds) + 1):
            yield from ((link_set, event) for link_set in (TOGETHER, ITSELF, FOLLOWS))

    def strength(self, link_set: int, event: int) -> float:
        if link_set == ITSELF:
            return max(self.kinds[event - 1].returns, 0)
        strength = {TOGETHER: 1, FOLLOWS: self.follows, ALIKE: self.alike}[link_set]
        return (strength or 0) * (self.kinds[event - 1].worth if event else 1)

    def signals(self, memory: float | None) -> tuple[Signal, ...]:
        """Those that count, and each kind's row for itself, which says whether it comes back."""
        found = []
        for link_set, event in self.parts():
            kind, strength = (
                self.kinds[event - 1] if event else None,
                self.strength(link_set, event),
            )
            name = kind.event if kind else {FOLLOWS: "follows", ALIKE: "alike"}.get(link_set, "had")
            hides = bool(kind and link_set == ITSELF and kind.returns == HIDDEN)
            fade = LATEST if link_set == FOLLOWS else memory
            if strength or link_set == ITSELF:
                found.append(Signal(event, link_set, name, float(strength), fade, hides))
        return tuple(found)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        kinds = tuple(Kind(str(event), *map(float, rest)) for event, *rest in fields["kinds"])
        numbers: Any = {n: float(x) for n, x in fields.items() if n != "kinds" and x is not None}
        return cls(kinds, **numbers)
