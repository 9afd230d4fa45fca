"""A metric with its parameters filled in: plain SQL expressions, one for each stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlsim.lazy import cached_property
from sqlsim.query import vocabulary
from sqlsim.query.expressions import WORD, with_directions, words
from sqlsim.query.vocabulary import SIDES, STATISTICS

Step = tuple[str, str]  # a name and its expression
Penalties = dict[str, float | str]  # on the "user" and "item" biases
Reach = Literal["overlap", "profiles", "everything"]


@dataclass(frozen=True)
class Formula:
    value: str  # of one rating
    pair_value: str | None  # of one value among the others in a pair's overlap
    sums: dict[str, str]  # each term in x and y that is summed over the overlap
    mirrors: dict[str, str]  # for each sum, the one with x and y swapped
    steps: tuple[Step, ...]  # from the sums to the last step, which is named score
    sort_key: str
    penalties: Penalties
    shift_invariant: bool = False
    non_negative: bool = False
    custom: bool = False  # a user's own, so its expressions may be of any type, or undefined
    within: int | None = None  # for a metric of order, the most places apart that a pair may be
    of_words: bool = False  # it compares the items' attributes, and not their events
    # Why a step is there, by its name, or by "value", "pair_value" or "sort_key". Each is one line
    # that is safe after `--`. They are not stored.
    notes: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Formula":
        steps = tuple((name, expression) for name, expression in fields["steps"])
        values: dict[str, Any]
        values = {n: with_directions(fields[n]) for n in ("value", "pair_value") if fields[n]}
        kept = {
            name: each for name, each in fields.items() if name != "wants_biases"
        }  # to format 4
        values["within"] = fields.get("within") and int(fields["within"])
        formula = cls(**{**kept, **values, "steps": steps, "notes": {}})
        formula.check()
        return formula

    def check(self, arguments: frozenset[str] = frozenset()) -> None:
        """Refuse all but arithmetic: a formula may have been read from a database."""
        vocabulary.check(self.value, vocabulary.OF_A_RATING | arguments)
        vocabulary.check(self.pair_value or "", vocabulary.OF_AN_OVERLAP | arguments)
        for term in self.sums.values():
            vocabulary.check(term, vocabulary.OF_A_TERM | arguments)
        for penalty in self.penalties.values():
            vocabulary.check(str(penalty), arguments)
        known = {*vocabulary.OF_A_PAIR, *self.sums, *arguments}
        for name, expression in self.steps:
            vocabulary.check(expression, known)
            known.add(name)
        for name in (*known, *self.mirrors.values()):
            if not WORD.fullmatch(name):
                raise vocabulary.Mistake(f"{name!r} is not a name.")
        vocabulary.check(self.sort_key, {"score"})

    @cached_property
    def step_names(self) -> set[str]:
        return {word for _, expression in self.steps for word in words(expression)}

    @cached_property
    def profile_names(self) -> list[str]:
        """What the score needs to know of each whole profile."""
        used = self.step_names
        return [name for name in vocabulary.PROFILE if {f"x_{name}", f"y_{name}"} & used]

    @cached_property
    def totals(self) -> list[str]:
        return [name for name in vocabulary.TOTALS if name in self.step_names]

    @cached_property
    def value_sides(self) -> set[str]:
        return {STATISTICS[word] for word in words(self.value) if word in STATISTICS}

    @cached_property
    def names(self) -> set[str]:
        """Everything that the earlier stages have to supply."""
        names = {*words(self.value), *self.totals}
        names |= {f"entity_{name}" for name in self.profile_names}
        for side in SIDES:
            if f"rating_minus_{side}_mean" in names:
                names |= {f"{side}_count", f"{side}_total", f"{side}_noise"}
        return names

    @cached_property
    def layers(self) -> list[list[Step]]:
        """The steps in groups, each of which needs only the groups before it."""
        layers: list[list[Step]] = []
        for name, expression in self.steps:
            if not layers or any(earlier in words(expression) for earlier, _ in layers[-1]):
                layers.append([])
            layers[-1].append((name, expression))
        return layers

    @property
    def has_biases(self) -> bool:
        return bool({"user_bias", "item_bias"} & set(words(self.value)))

    @property
    def value_may_be_undefined(self) -> bool:
        return (self.custom and self.value != "rating") or "NULL" in words(self.value)

    @property
    def value_is_window(self) -> bool:
        return "OVER" in words(self.value)

    @property
    def value_needs_profile(self) -> bool:
        return self.value_is_window or "entity" in self.value_sides

    @property
    def reach(self) -> Reach:
        """The ratings that one pair's score rests on."""
        sides, needs_profiles = self.value_sides, self.profile_names or self.value_needs_profile
        if self.needs_everything or self.totals or self.non_negative or "global" in sides:
            return "everything"
        if self.within and needs_profiles:  # and the whole history of each rater too
            return "everything"
        return "profiles" if needs_profiles else "overlap"

    @property
    def needs_every_rater(self) -> bool:
        """The neighbours' whole profiles depend on raters that the seed does not share."""
        whole = "squares" in self.profile_names or self.value_is_window
        return whole and "rater" in self.value_sides

    @property
    def needs_everything(self) -> bool:
        """Even one entity's neighbours take several passes over all the ratings."""
        needs_profiles = bool(self.profile_names) or self.value_needs_profile
        return self.has_biases or (needs_profiles and "rater" in self.value_sides)
