"""The recommender's settings, and the numbers that turn its tables into a list."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, Self

from sqlsim.errors import Error, Option, unknown
from sqlsim.models.metric.metric_files import Kind
from sqlsim.models.parameters import Parameter, count

MOST_CANDIDATES = 1000  # the work grows with their cube

# Where choosing starts, and what too little data gets.
USUAL: dict[str, float] = {
    "penalty": 40,
    "relative_penalty": 2,
    "sharpness": 1.25,
    "candidates": 64,
}
USUAL_WITH_LONG_TAIL: dict[str, float] = {"candidates": 96}  # what users share is spread thin
USUAL_FOR: dict[Kind, dict[str, float]] = {
    "pairs": {},
    "ratings": {"emphasis": 0.75},
    "weights": {"emphasis": 0.1},  # they may have any range, where stars have a narrow one
}
USUAL_WITH_TIME: dict[str, float] = {
    "penalty": 150,  # what comes next is less sure than what is missing
    "sharpness": 1,
    "half_life": 0.02,
    "boost": 1.25,
    "blend": 1,
    "memory": 100,
}
UNTRIED: dict[str, float] = {"half_life": 0.05, "boost": 1}  # when few users span the cut
WITHDRAWN = {"negatives"}  # older records and labels hold it, and it changed no list


def _setting(accepts: str, default: object = None) -> Any:
    return field(default=default, metadata={"choices": tuple(accepts.split(" | "))})


@dataclass(frozen=True)
class Settings:
    """One that is None is chosen on a slice of the ratings, if the data has a use for it."""

    # Shrinks every weight, and most those that rest on few users.
    penalty: float | None = _setting("0.001..")
    # More penalty for each user of the item that votes.
    relative_penalty: float | None = _setting("0..1000")
    # The power on each weight. Above 1, one strong reason beats many weak ones.
    sharpness: float | None = _setting("0.5..2")
    # How much the size of a rating or weight counts: 0 not at all, 1 in proportion.
    emphasis: float | None = _setting("0..1")
    # A pair's part in the trend halves once this share of all pairs is newer.
    half_life: float | None = _setting("0..1")
    # The power on an item's rise, which multiplies the votes for it.
    boost: float | None = _setting("0..3")
    # The trend's own votes, as a multiple of those of an average user's items.
    blend: float | None = _setting("0..1000000")
    # A user's item counts half once they have this many newer ones.
    memory: float | None = _setting("1..1000000000")
    # How many of an item's nearest items may vote for it.
    candidates: int | Literal["all"] | None = _setting(f"1..{MOST_CANDIDATES} | all")
    # How many of an item's votes are stored.
    k: int | Literal["all"] = _setting("1.. | all", 100)
    # A user counts 1 / their number of items to this power.
    damping: float = _setting("0..1", 0.4)

    @classmethod
    def named(cls, /, **given: object) -> Self:
        """From a caller's keywords, checked. Text, as from a command line, is read first."""
        known = {each.name: each.metadata for each in fields(cls)}
        checked: dict[str, Any] = {}
        for name, value in given.items():
            if name not in known:
                raise unknown("setting", name, known, " for the recommender")
            if value is not None:
                choices = known[name]["choices"]
                value = Parameter(name, None, choices, "").check(value)
                checked[name] = count(name, value) if "all" in choices and value != "all" else value
        return cls(**checked)

    @classmethod
    def recorded(cls, written: Mapping[str, object]) -> Self:
        """From a record or a label, which an earlier version may have written."""
        return cls.named(**{name: each for name, each in written.items() if name not in WITHDRAWN})

    def given(self) -> dict[str, Any]:
        """Those that have a value, from which `named` makes the same settings."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def most_candidates(self) -> int:
        assert self.candidates
        return MOST_CANDIDATES if self.candidates == "all" else self.candidates

    @property
    def needs_time(self) -> bool:
        return self != self.without_time()

    def without_time(self) -> Self:
        return replace(self, half_life=None, boost=None, blend=None, memory=None)

    def unusual(self) -> Self:
        """Without the values that data gets when nothing is given and nothing can be chosen."""
        usual = USUAL | (USUAL_WITH_TIME if self.needs_time else {})
        sets = (usual, UNTRIED, USUAL_WITH_LONG_TAIL, *USUAL_FOR.values())
        usual_ones = [n for n, each in self.given().items() if any(s.get(n) == each for s in sets)]
        return self.named(**self.given() | dict.fromkeys(usual_ones))

    def completed(self, kind: Kind, has_time: bool, has_long_tail: bool = False) -> Self:
        """With the usual value of each that is not given, if such data has a use for it."""
        usual = USUAL | USUAL_FOR[kind] | (USUAL_WITH_TIME if has_time else {})
        usual |= USUAL_WITH_LONG_TAIL if has_long_tail else {}
        for name in self.given().keys() - usual.keys() - Settings().given().keys():
            column = "rating or weight" if name == "emphasis" else "time"
            raise Error(Option(name), f" needs a {column} column. Name one, or leave it out.")
        return self.named(**usual | self.given())


@dataclass(frozen=True)
class Strengths:
    """An item's place in a list is `sum(amount * fade * score) + blend * its own score`.

    The sum is over the user's items that are rated `liked` or higher, where

        amount = (rating - origin) / (flat * (rating - origin) + unit), or 1 if `unit` is 0
        fade = memory / (memory + the number of those items that are newer), or 1 with no memory
    """

    liked: float | None = None
    origin: float = 0.0
    flat: float = 1.0
    unit: float = 0.0
    blend: float = 0.0
    memory: float | None = None
    habit: float = 0.0  # see habits.sql
