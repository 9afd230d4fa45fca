"""Decide which column is the user, the item, the rating and the time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlsim.errors import Error, Option, Remark
from sqlsim.reading.cells import Cells, extent, filled, is_number, is_stars
from sqlsim.reading.headers import ROLES, guess_columns, simplified
from sqlsim.reading.options import Options, advice, refusal
from sqlsim.reading.table import Table

MOMENT = re.compile(r"\d{9,}|\d{4}-\d\d-\d\d.*")
DATE = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{4}\b")
DATE_OR_EPOCH = re.compile(rf"{DATE.pattern}|\d{{8}}")
TIME_NAME = re.compile(r"(?i)time|dat|(\b|_)(at|on|ts|dt)$")
MATRIX_HINT = " If it is a matrix, say what its rows are: `wide='users'` or `wide='items'`."
BASKETS_HINT = " For one basket on each line, pass `baskets=True`."
NOT_A_RATING = re.compile(
    r"quantity|qty|price|amount|cost|total|invoice|order|year|index|unnamed|zip|^age$|(id|no|^)$"
)


def assign_roles(table: Table, options: Options) -> dict[str, int]:
    """The position of each role's column."""
    wanted = [role for role in ROLES if options.column(role) is not False]
    wanted += ["event"] if options.event else []
    if table.columns is not None:
        if options.is_weighted and "rating" not in table.header and table.sample:
            raise refusal(f"There are no weights in {table.name}.", "Leave out `weight=`.")
        return {role: table.header.index(role) for role in wanted if role in table.header}
    if options.skipped and not options.query:
        raise Error(*advice(f"`skip_columns` is for baskets and matrices.{MATRIX_HINT}"))
    choices = {role: options.column(role) for role in wanted}
    given = {role: table.position(each) for role, each in choices.items() if each is not None}
    if len(set(given.values())) < len(given):
        raise Error("One column is given for two roles. Choose a different column for each.")
    found = _by_name(table, given) if table.header else _by_position(table, given)
    if options.weight is True and "weight" in table.header:
        found["rating"] = table.position("weight")
    found |= given
    roles = {role: found[role] for role in wanted if role in found}
    if absent := [role for role in ("user", "item") if role not in roles]:
        hints = " If those are not column names, pass `header=False`." if table.header else ""
        raise _cannot_tell(table, absent, MATRIX_HINT + BASKETS_HINT + hints)
    if "rating" not in roles and options.is_weighted:
        raise _cannot_tell(table, ["weight"])
    if "rating" not in roles and options.rating is None and not given.keys() >= {"user", "item"}:
        _refuse_to_drop_ratings(table, roles)
    return roles


def _by_name(table: Table, given: dict[str, int]) -> dict[str, int]:
    taken = {table.header[position] for position in given.values()}
    guesses = guess_columns([name for name in table.header if name not in taken])
    return {role: table.position(name) for role, name in guesses.items() if role not in given}


def _by_position(table: Table, given: dict[str, int]) -> dict[str, int]:
    """Mahout's order, unless the caller's choices show that the columns are in another."""
    if {given.get("user", 0), given.get("item", 1)} != {0, 1}:
        return {}
    # Once the user and item are named, so are any others that are wanted from a wider table.
    is_mahout = all(has_a_time(row) or _has_a_remark(row) for row in table.sample if any(row[4:]))
    if table.width > len(ROLES) and (given.keys() >= {"user", "item"} or not is_mahout):
        return {}
    roles = {role: n for n, role in enumerate(ROLES[: table.width]) if n not in given.values()}
    if "time" in roles and not given and set(table.sampled(3)) in ({"5"}, {"0", "5"}):
        cause = f"The fourth column of {table.name} looks like the halves of ratings such as 4,5."
        raise refusal(cause, "Put quotes around them, or pass `time=4` if it is the time.")
    return roles


def _cannot_tell(table: Table, roles: list[str], hints: str = "") -> Error:
    names = [repr(table.column_name(position)) for position in range(table.width)]
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    cause = f"Cannot tell the {' and '.join(roles)} column of {table.name} among: {listed}."
    return refusal(cause, f"Pass {' and '.join(f'`{role}=`' for role in roles)}.{hints}")


def _refuse_to_drop_ratings(table: Table, roles: dict[str, int]) -> None:
    for position, name in enumerate(table.header):
        is_spare = position not in roles.values() and not NOT_A_RATING.search(simplified(name))
        if is_spare and table.is_numeric(position):
            raise Error(
                f"Cannot tell what {name!r} in {table.name} means. Pass ",
                Option("weight", name),
                " if it says how much, as plays do. If it says how good, pass ",
                Option("rating", name),
                *advice(", or `rating=False` to load without it."),
            )


def unused_dates(table: Table, unused: Sequence[int], options: Options) -> Iterator[Remark]:
    """Times change what a model learns, so none is taken on a guess, or passed over in silence."""
    for position in unused if options.time is None else ():
        name, cells = table.column_name(position), table.sampled(position)
        pattern = DATE_OR_EPOCH if TIME_NAME.search(name) else DATE
        if cells and all(map(pattern.match, cells)):
            how = Option("time", name if table.header else position + 1)
            yield Remark(f"The column of dates {name!r} was not used. For times, pass ", how, ".")


def refuse_baskets(name: str, rows: Sequence[Cells], options: Options) -> None:
    """Rows with no header may only seem to be in Mahout's order."""
    if options.baskets is not None or options.column("rating"):
        return
    is_uneven, is_open = _may_be_baskets(rows), not (options.is_weighted or options.item)
    if is_uneven or (is_open and _are_sets_of_numbers(rows)):
        how = "differ in length" if is_uneven else "look like sets of items"
        raise refusal(
            f"The rows of {name} {how}, as with one basket on each line.",
            "If so, pass `baskets=True`, with `user=1` if each starts with the basket's id."
            f" If each has one user and one item, pass `baskets=False`.{MATRIX_HINT}",
        )


def _are_sets_of_numbers(rows: Sequence[Cells]) -> bool:
    """A basket holds no item twice, and is sorted or has its items in any place."""
    if not all(len({*row}) == len(row) > 2 and all(map(str.isdecimal, row)) for row in rows):
        return False
    if len(rows) < 3 or any(MOMENT.fullmatch(cell) for row in rows for cell in row[2:4]):
        return False
    are_sorted = all([*row] == sorted(row, key=int) for row in rows)
    if all(is_stars(row[2]) for row in rows):
        return are_sorted and len(rows) > 3
    earlier = {cell for row in rows for cell in row[:2]}
    return are_sorted or 2 * sum(row[2] in earlier for row in rows) >= len(rows)


def _may_be_baskets(rows: Sequence[Cells]) -> bool:
    """Rows also end early when they have no rating or no time, but few do."""
    lengths = Counter(map(extent, rows))
    if len(lengths) < 2 or any(filled(row) < extent(row) or has_a_time(row) for row in rows):
        return False
    thirds = [row[2] for row in rows if extent(row) > 2]
    numbered = [row for row in rows if any(map(is_number, row[:1]))]
    short = [row for row in numbered if len(row) < 3 or extent(row) < 2]
    are_stars = all(map(is_stars, thirds))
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


def _has_a_remark(row: Cells) -> bool:
    is_rated = not row[2] or is_stars(row[2])
    return is_rated and (not row[3] or row[3].isdecimal()) and not is_number(row[4])
