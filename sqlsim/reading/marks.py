"""What the cells of a matrix may hold besides ratings: gaps, ticks and crosses."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sqlsim.errors import Error, Option
from sqlsim.reading.options import Options

GAPS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "nan", "#n/a", "null"}
BINARY = {"0", "1", "true", "false"}
CROSSES = {"0", "false", "f", "no", "n"}
TICKS = {"1", "true", "t", "yes", "y", "x", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}
ZERO_OR_ONE = re.compile(r"([01])([.,]0+)?(e\+0+)?")
CODES = (99, 999, 9999, -99, -999, -9999)  # which surveys write for no answer


@lru_cache(1024)
def spelled(cell: str) -> str:
    """A cell as the sets above have it."""
    number = ZERO_OR_ONE.fullmatch(cell := cell.casefold())
    return number[1] if number else cell


def gaps(options: Options) -> set[str]:
    """The cells that hold nothing. No plays is no pair."""
    said = set() if options.missing is None else {spelled(str(options.missing))}
    return GAPS | said | ({"0"} if options.is_weighted else set())


def is_one_hot(cells: Iterable[str], name: str, options: Options) -> bool:
    """Whether a matrix only ticks who has what, so that it has no ratings."""
    empty, seen = gaps(options), set()
    marks = empty | TICKS | CROSSES
    for cell in map(spelled, cells):
        if cell not in marks:
            return False
        seen.add(cell)
    if options.is_weighted or seen <= empty or options.missing == "":
        return False
    if options.rating is False or not ("0" in seen - empty and seen & empty):
        return True
    if options.missing is None:
        raise Error(
            f"{name} has ones, zeros and gaps. Pass ",
            Option("missing", 0),
            " if 0 means not bought, or ",
            Option("missing", ""),
            " if it is a rating.",
        )
    return False


def is_binary(cells: Iterable[str]) -> bool:
    """Whether some cells are filled, and those are all 0 and 1, or true and false."""
    filled = {spelled(cell) for cell in cells if cell}
    return bool(filled) and filled <= BINARY
