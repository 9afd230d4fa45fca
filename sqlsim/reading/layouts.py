"""Rows with no header that only seem to be in Mahout's order of user, item and rating."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlsim.errors import Error, Option
from sqlsim.reading.options import Options
from sqlsim.reading.table import Cells, extent, filled, is_number, is_star_rating

MOMENT = re.compile(r"\d{9,}|\d{4}-\d\d-\d\d.*")
MATRIX_HINT = (
    "If it is a matrix, say what its rows are: ",
    Option("wide", "users"),
    " or ",
    Option("wide", "items"),
    ".",
)


def refuse_baskets(name: str, rows: Sequence[Cells], options: Options) -> None:
    if options.baskets is None and not options.column("rating") and _may_be_baskets(rows):
        raise Error(
            f"The rows of {name} differ in length, as with one basket on each line. If so, pass ",
            Option("baskets", True),
            ", with ",
            Option("user", 1),
            " if each starts with the basket's id. If each has one user and one item, pass ",
            Option("baskets", False),
            ". ",
            *MATRIX_HINT,
        )


def _may_be_baskets(rows: Sequence[Cells]) -> bool:
    """Rows also end early when they have no rating or no time, but few do."""
    lengths = Counter(map(extent, rows))
    if len(lengths) < 2 or any(filled(row) < extent(row) or has_a_time(row) for row in rows):
        return False
    thirds = [row[2] for row in rows if extent(row) > 2]
    short = [
        row for row in rows if (len(row) < 3 or extent(row) < 2) and any(map(is_number, row[:1]))
    ]
    are_stars = all(map(is_star_rating, thirds))
    if max(lengths.values()) > 0.8 * len(rows) and (are_stars or not short):
        return False
    if not all(map(is_number, thirds)):
        return 2 * sum(map(is_number, thirds)) <= len(thirds)
    if not all(map(str.isdecimal, thirds)):
        return False
    if not thirds or not are_stars:
        return min(map(len, rows)) < 2 or max(lengths) > 2
    # Small numbers are stars, unless they turn up as items too.
    seconds = {cell for row in rows for cell in row[1:2]}
    return any(extent(row) < 2 or seconds & {*thirds} for row in short)


def has_a_time(row: Cells) -> bool:
    """Whether a row's rating and time are where Mahout has them. It ignores what follows."""
    return len(row) > 3 and bool(MOMENT.fullmatch(row[3])) and (not row[2] or is_number(row[2]))


def has_extra_fields(rows: Sequence[Cells]) -> bool:
    """Whether rows of more than four values are Mahout's, with remarks after the time."""

    def has_a_remark(row: Cells) -> bool:
        is_rated = not row[2] or is_star_rating(row[2])
        return is_rated and (not row[3] or row[3].isdecimal()) and not is_number(row[4])

    return all(has_a_time(row) or has_a_remark(row) for row in rows if extent(row) > 4)
