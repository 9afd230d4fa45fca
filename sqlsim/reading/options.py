"""What a caller may say about a source."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Options:
    """How to read a source. Whatever is left out is recognised from the source itself."""

    user: str | int | None = None  # a column's name, or its position from 1
    item: str | int | None = None
    rating: str | int | Literal[False] | None = None  # False ignores the ratings
    time: str | int | Literal[False] | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the table
    sheet: str | int | None = None
    date_format: str | None = None
    wide: str | None = None  # what the rows of a matrix are: "users" or "items"
    missing: str | float | None = None  # what stands for no rating
