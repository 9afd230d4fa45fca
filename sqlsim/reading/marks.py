"""What the cells of a matrix may hold besides ratings: gaps, ticks and crosses."""

from collections.abc import Iterable

from sqlsim.errors import Error, Option
from sqlsim.reading.options import Options

GAPS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "nan", "#n/a", "null"}
ZEROS, ONES = {"0", "0.0", "0,0"}, {"1", "1.0", "1,0"}
BINARY = {*ZEROS, *ONES, "true", "false"}
CROSSES = {*ZEROS, "false", "f", "no", "n"}
TICKS = {*ONES, "true", "t", "yes", "y", "x", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}
CODES = (99, 999, 9999, -99, -999, -9999)  # which surveys write for no answer


def gaps(options: Options) -> set[str]:
    """The cells that hold nothing, in lower case. No plays is no pair."""
    said = set() if options.missing is None else {str(options.missing).casefold()}
    return GAPS | said | (ZEROS if options.is_weighted or said & ZEROS else set())


def is_one_hot(cells: Iterable[str], name: str, options: Options) -> bool:
    """Whether a matrix only ticks who has what, so that it has no ratings."""
    empty, seen = gaps(options), set()
    marks = empty | TICKS | CROSSES
    for cell in map(str.casefold, cells):
        if cell not in marks:
            return False
        seen.add(cell)
    if options.is_weighted or seen <= empty or options.missing == "":
        return False
    if options.rating is False or not (seen & ZEROS - empty and seen & empty):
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
    filled = {cell.casefold() for cell in cells if cell}
    return bool(filled) and filled <= BINARY
