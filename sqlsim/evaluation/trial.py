"""What an evaluation was asked to do, checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from sqlsim.errors import Error, Option, unknown
from sqlsim.models.parameters import count
from sqlsim.serve.predictions import METHODS

Split = Literal["kfold", "time", "latest", "basket", "items"]
Measured = Literal["ratings", "lists"]
SPLITS: tuple[Split, ...] = get_args(Split)
MEASURED: tuple[Measured, ...] = get_args(Measured)


@dataclass(frozen=True)
class Trial:
    """`Ratings.evaluate` says what each field means."""

    split: Split | Literal["own"]
    at: tuple[object, ...]
    cuts: int
    test_share: float
    folds: int
    seed: int
    test: object
    repeats: bool
    n: int
    method: str
    only: Measured | None
    among: Any = None
    is_open: bool = False  # no split was asked for, so it is by time if the data allows

    @classmethod
    def checked(cls, split: Split | None, at: object, test: object, **given: Any) -> "Trial":
        if split not in (None, *SPLITS):
            raise unknown("split", split, SPLITS)
        has_folds = given["folds"] is not None
        given["folds"] = given["folds"] if has_folds else 5
        given |= {name: count(name, given[name]) for name in ("cuts", "folds", "n")}
        dates = several(at)
        by_time = bool(dates) or given["cuts"] > 1
        usual: Split = "kfold" if has_folds and not by_time else "time"
        chosen = "own" if test is not None else split or usual
        if by_time and chosen not in ("time", "basket"):
            other = Option("test") if test is not None else Option("split", split)
            raise Error(Option("at" if dates else "cuts"), " does not go with ", other, ".")
        if test is not None and split in ("latest", "basket", "items"):
            raise Error("Give ", Option("test"), " or ", Option("split", split), ", not both.")
        is_open = chosen == "time" and not (split or by_time or given["repeats"])
        return cls(chosen, dates, test=test, is_open=is_open, **given)

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.only not in (None, *MEASURED):
            raise unknown("choice", self.only, MEASURED, " for ", Option("only"))
        if self.folds < 2:
            raise Error(Option("folds"), " must be 2 or more, to leave some rows for training.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise Error(Option("seed"), f" must be a whole number from 0, not {self.seed!r}.")
        if self.at and self.cuts > 1:
            raise Error("Give the dates with ", Option("at"), ", or their number, but not both.")
        if not (isinstance(self.test_share, Real) and 0 < self.test_share * self.cuts < 1):
            most = f"1/{self.cuts}, to leave rows for training" if self.cuts > 1 else "1"
            between = f" must be between 0 and {most}, not {self.test_share!r}."
            raise Error(Option("test_share"), between)
        if self.repeats and self.split in ("kfold", "basket", "items"):
            by_time = Option("split", "time")
            raise Error(Option("repeats"), " needs an earlier and a later. Use ", by_time, ".")
        if self.only == "ratings" and self.split == "basket":
            raise Error("The basket test measures lists. Leave out ", Option("only"), ".")

    @property
    def needs_time(self) -> bool:
        return self.split in ("time", "latest") or bool(self.at) or self.cuts > 1

    @property
    def rounds(self) -> int:
        return self.folds if self.split == "kfold" else len(self.at) or self.cuts


def several(given: Any) -> tuple[Any, ...]:
    """None, one value or many, as a tuple."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(given)
    return () if given is None else (given,)
