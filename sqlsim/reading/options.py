"""What a caller may say about a source, and what a read says back."""

import codecs
from ast import literal_eval
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from sqlsim.errors import Error, Option, Part, Remark, unknown

Column = str | int  # a name, or a position from 1

AXES = {"users": ("user", "item"), "items": ("item", "user")}  # of a matrix: down, across
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Options:
    """How to read a source. docs/loading.md describes each option."""

    user: Column | None = None
    item: Column | None = None
    rating: Column | Literal[False] | None = None
    weight: Column | Literal[True] | None = None
    time: Column | Literal[False] | None = None
    event: Column | Literal[False] | None = None
    goal: Any = None
    query: str | None = None
    baskets: bool | None = None
    wide: Literal["users", "items"] | None = None
    skip_columns: Column | Sequence[Column] | None = None
    missing: str | float | Sequence[str | float] | None = None
    item_separator: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    quote: str | None = None
    header: bool | None = None
    skip: int | None = None
    comments: bool | None = None
    sheet: str | int | None = None
    date_format: str | None = None

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        for name in keywords.keys() - cls.names():
            raise unknown("option", name, cls.names(), " for reading")
        return cls(**keywords)

    def __post_init__(self) -> None:
        if self.weight is False:
            object.__setattr__(self, "weight", None)
        if self.is_weighted and self.rating is not None and self.rating is not False:
            raise Error(*advice("Give `rating=` or `weight=`, not both."))
        if self.baskets and (self.rating or self.weight or self.time or self.wide == "items"):
            remedy = "For ratings, weights or times, give one item on each row."
            raise Error(Option("baskets", True), f" reads only items. {remedy}")
        for option in ("separator", "item_separator"):
            if (name := getattr(self, option)) in SEPARATOR_NAMES:
                object.__setattr__(self, option, SEPARATOR_NAMES[name])
        self._require("item_separator", _is_mark(self.item_separator, range(5)), "a mark, as text")
        self._require("separator", _is_mark(self.separator, range(1, 5)), "1 to 4 characters")
        self._require("quote", _is_mark(self.quote, range(2)), 'one character, or ""')
        self._require("decimal", self.decimal in (".", ","), '"." or ","')
        self._require("wide", self.wide in ("users", "items"), '"users" or "items" (the rows)')
        for flag in ("header", "baskets", "comments"):
            self._require(flag, isinstance(getattr(self, flag), bool), "True or False")
        self._require("query", isinstance(self.query, str), "a SELECT, as text")
        self._require("skip", isinstance(self.skip, int) and self.skip >= 0, "a number of lines")
        self._require("date_format", isinstance(self.date_format, str), 'text like "%d/%m/%Y"')
        self._require("encoding", _is_encoding(self.encoding), 'a name like "cp1252"')

    @property
    def is_weighted(self) -> bool:
        return self.weight is not None

    @property
    def skipped(self) -> list[Column]:
        return _several(self.skip_columns)

    @property
    def markers(self) -> list[str]:
        """The texts that stand for no value."""
        return list(map(str, _several(self.missing)))

    def column(self, role: str) -> str | int | None:
        """What was said of a role's column. A weight takes the rating's place."""
        if role == "rating" and self.is_weighted:
            return None if self.weight is True else self.weight
        choice: str | int | None = getattr(self, role)
        return choice

    def _require(self, option: str, is_valid: bool, expected: str) -> None:
        value = getattr(self, option)
        if value is not None and not is_valid:
            raise Error("The option ", Option(option), f" must be {expected}, not {value!r}.")


@dataclass(frozen=True)
class Staged:
    """What a read found."""

    columns: dict[str, str]  # by role
    has_rating: bool
    has_time: bool
    read: int
    left_out: int  # rows with an empty user, item or rating
    is_weight: bool = False  # the rating column says how much, and not how good
    hints: tuple[Remark, ...] = ()  # doubts too slight to stop a load
    unused: tuple[str, ...] = ()  # the columns that have no role
    kinds: tuple[str, ...] = ()  # of event
    goal: tuple[str, ...] = ()
    evidence: int = 0  # rows of the other kinds


def refusal(cause: str, remedy: str) -> Error:
    """The cause may quote the data. The remedy is in our own words: see `advice`."""
    return Error(f"{cause} ", *advice(remedy))


def advice(text: str) -> list[Part]:
    """A sentence whose options, written as `name=` or `name=value`, a command shows as flags."""
    return [_option(part) if n % 2 else part for n, part in enumerate(text.split("`"))]


def _option(text: str) -> Option:
    name, _, value = text.partition("=")
    return Option(name, literal_eval(value)) if value else Option(text)


def _several(given: Any) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def _is_mark(text: object, lengths: range) -> bool:
    return isinstance(text, str) and len(text) in lengths and not set(text) & set("\r\n\0")


def _is_encoding(name: str | None) -> bool:
    try:
        return isinstance("".encode(codecs.lookup(str(name)).name), bytes)
    except LookupError:
        return False
