"""Decide which column is the user, the item, the rating and the time."""

import re

from sqlsim.errors import Error, Option, unknown
from sqlsim.reading.headers import ROLES, guess_columns, simplified
from sqlsim.reading.layouts import MATRIX_HINT, has_extra_fields
from sqlsim.reading.options import Options
from sqlsim.reading.table import Cells, Table

NOT_A_RATING = re.compile(
    r"quantity|qty|price|amount|cost|total|invoice|order|year|index|unnamed|zip|^age$|(id|no|^)$"
)


def assign_roles(table: Table, options: Options) -> dict[str, int]:
    """The position of each role's column."""
    if table.columns is not None:  # the roles follow from the source's shape
        roles = {role: position for position, role in enumerate(table.header or ())}
        if options.is_weighted and "rating" not in roles and table.sample:
            raise Error(f"There are no weights in {table.name}. Leave out ", Option("weight="), ".")
        return {role: roles[role] for role in ROLES if role in roles and _wants(options, role)}
    if options.skipped and not options.query:
        raise Error(Option("skip_columns"), " is for baskets and matrices. ", *MATRIX_HINT)
    given = {
        role: _position(table, choice)
        for role in ROLES
        if (choice := options.column(role)) is not None and choice is not False
    }
    if len(set(given.values())) < len(given):
        raise Error("One column is given for two roles. Choose a different column for each.")
    guessed = _by_position(table, given) if table.header is None else _by_name(table, given)
    if options.weight is True and "weight" in (table.header or ()):
        guessed["rating"] = _position(table, "weight")
    roles = {role: n for role, n in guessed.items() if _wants(options, role)} | given
    if absent := [role for role in ("user", "item") if role not in roles]:
        options_named = [part for role in absent for part in (" and ", Option(f"{role}="))][1:]
        if_no_header = (" If those are not column names, pass ", Option("header", False), ".")
        raise Error(
            f"Cannot tell the {' and '.join(absent)} column of {table.name} among:"
            f" {_listed(table)}. Pass ",
            *options_named,
            ". ",
            *MATRIX_HINT,
            " For one basket on each line, pass ",
            Option("baskets", True),
            ".",
            *(if_no_header if table.header else ()),
        )
    if "rating" not in roles and options.is_weighted:
        raise Error(
            f"Cannot tell the weight column of {table.name} among: {_listed(table)}. Name it with ",
            Option("weight="),
            ".",
        )
    if "rating" not in roles and options.rating is None and not given.keys() >= {"user", "item"}:
        _refuse_to_drop_ratings(table, roles)
    return {role: roles[role] for role in ROLES if role in roles}


def column_name(table: Table, position: int) -> str:
    return table.header[position] if table.header else f"column {position + 1}"


def _wants(options: Options, role: str) -> bool:
    return options.column(role) is not False


def position_of(choice: str | int, source: str, names: Cells, width: int) -> int:
    """The column that a caller chose by its name, in any spelling, or by its position."""
    if isinstance(choice, str):
        for spelled in (str, simplified):
            if matches := [name for name in names if spelled(name) == spelled(choice)]:
                if len(matches) > 1:
                    raise Error(f"{source} has two columns named {choice!r}. Choose by position.")
                return names.index(matches[0])
    if str(choice).isdecimal() and 1 <= int(choice) <= width:
        return int(choice) - 1
    if names and not str(choice).isdecimal():
        raise unknown("column", choice, names, f" in {source}")
    raise Error(f"There is no column {choice!r} in {source}. Give a position from 1 to {width}.")


def skipped_columns(options: Options, source: str, names: Cells, width: int) -> set[int]:
    return {position_of(choice, source, names, width) for choice in options.skipped}


def _position(table: Table, choice: str | int) -> int:
    return position_of(choice, table.name, table.header or (), len(table.types))


def _by_name(table: Table, given: dict[str, int]) -> dict[str, int]:
    taken = {column_name(table, position) for position in given.values()}
    guesses = guess_columns([name for name in table.header or () if name not in taken])
    return {role: _position(table, name) for role, name in guesses.items() if role not in given}


def _by_position(table: Table, given: dict[str, int]) -> dict[str, int]:
    """Mahout's order, unless the caller's choices show that the columns are in another."""
    width = len(table.types)
    if {given.get("user", 0), given.get("item", 1)} != {0, 1}:
        return {}
    # Once the user and item are named, so are any others that are wanted from a wider table.
    if width > len(ROLES) and (
        given.keys() >= {"user", "item"} or not has_extra_fields(table.sample)
    ):
        return {}
    roles = {role: n for n, role in enumerate(ROLES[:width]) if n not in given.values()}
    if "time" in roles and not given and set(table.sampled(3)) in ({"5"}, {"0", "5"}):
        raise Error(
            f"The fourth column of {table.name} looks like the halves of ratings such as 4,5."
            " Put quotes around them, or pass ",
            Option("time", 4),
            " if it is the time.",
        )
    return roles


def _refuse_to_drop_ratings(table: Table, roles: dict[str, int]) -> None:
    for position, name in enumerate(table.header or ()):
        if position in roles.values() or NOT_A_RATING.search(simplified(name)):
            continue
        if table.is_numeric(position):
            raise Error(
                f"Cannot tell what {name!r} in {table.name} means. Pass ",
                Option("weight", name),
                " if it says how much, as plays do. If it says how good, pass ",
                Option("rating", name),
                ", or ",
                Option("rating", False),
                " to load without it.",
            )


def _listed(table: Table) -> str:
    names = [column_name(table, position) for position in range(len(table.types))]
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
