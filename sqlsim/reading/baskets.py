"""One basket on each line, as market-basket data is usually kept."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from sqlsim.errors import Error, Option
from sqlsim.reading import marks, wide
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.roles import position_of, skipped_columns
from sqlsim.reading.table import (
    SAMPLE_ROWS,
    UNTYPED,
    Cells,
    Row,
    Table,
    Workspace,
    extent,
    filled,
    is_number,
)

SLOT = re.compile(r"(item|product|sku|article|col|column|v)?\d+")  # as in Item 1, Item 2
BASKET = re.compile(r"(basket|transaction|order|invoice|cart|receipt|t|)(id|no|number|)")
CONTENTS = ("item", "items", "product", "products")
PUNCTUATION = " []{}'\""  # around the items of a list that was saved in one cell


def baskets_of_grid(grid: Grid, workspace: Workspace) -> Table:
    head = [row for row in grid.head if not grid.is_comment(row[1]) and row[1][0] != "sep="]
    if not head:
        raise grid.empty()
    (line, first), rest = head[0], [cells for _, cells in head[1:]]
    if all(len(cells) == len(first) for cells in rest) and _are_ticks(rest):
        return wide.melted_grid(grid, "users", workspace)
    _refuse_title(grid, head)
    header = first if _has_header(grid, first, rest) else None
    above = line if header else line - 1
    table = _paired(grid.name, grid.unit, header, lambda: grid.body(above, header), workspace)
    if len(head) > 2 and len({basket for basket, _ in table.sample}) == len(table.sample) > 1:
        raise Error(
            f"Each basket of {grid.name} has one item. Pass ",
            Option("separator="),
            " if a line has more, or ",
            Option("item="),
            " if one column lists them.",
        )
    return table


def baskets_of_table(table: Table, workspace: Workspace) -> Table:
    """Of a data frame or a typed file, with the items in a list or in several columns."""
    options, header = workspace.options, table.header or ()
    if lists := [n for n, kind in enumerate(table.types) if kind.endswith("]")]:
        ids = basket_column(table.name, header, len(table.types), workspace)
        at = lists[0]
        if options.item is not None:
            at = position_of(options.item, table.name, header, len(table.types))
        elif len(lists) > 1:
            raise Error(f"{table.name} has several lists. Choose one with ", Option("item="), ".")
        key, key_type = ("rowid", "BIGINT") if ids is None else (f"c{ids}", table.types[ids])
        rows = f"(SELECT *, row_number() OVER () AS rowid FROM {table.scan})"
        scan = f"(SELECT {key} AS c0, unnest(c{at}) AS c1 FROM {rows})"
        columns = {"user": "rows" if ids is None else header[ids], "item": "lists"}
        types = [key_type, table.types[at].rpartition("[")[0]]
        return Table(table.name, scan, list(columns), types, [], columns=columns)
    if _are_ticks(list(table.sample)):
        return wide.melted_table(table, "users", workspace)
    texts = workspace.text_rows(table)
    return _paired(table.name, "row", table.header, lambda: iter(texts), workspace)


def _paired(
    name: str,
    unit: str,
    header: Cells | None,
    rows: Callable[[], Iterator[Row]],
    workspace: Workspace,
) -> Table:
    """A basket with no id of its own takes the number of its line."""
    options, names = workspace.options, header or ()
    width = len(names) or max((len(cells) for _, cells in islice(rows(), SAMPLE_ROWS)), default=0)
    ids = basket_column(name, names, width, workspace)
    others = {ids, *skipped_columns(options, name, names, width)}
    if len(slots := _slots(names)) > 1:
        others |= set(range(width)) - slots
    listed = None if options.item is None else position_of(options.item, name, names, width)
    empty = {"", str(options.missing if options.missing is not None else "")}

    def pairs() -> Iterator[tuple[int, Cells]]:
        for line, cells in rows():
            key = str(line) if ids is None else "".join(cells[ids : ids + 1])
            if listed is None:
                items = [cell for n, cell in enumerate(cells) if n not in others]
            else:
                text = "".join(cells[listed : listed + 1])
                items = [each.strip(PUNCTUATION) for each in re.split("[,;|]", text)]
            yield from ((line, (key, item)) for item in items if item not in empty)

    basket = f"{unit}s" if ids is None else names[ids] if names else f"column {ids + 1}"
    return Table(
        name,
        workspace.spool((pair for _, pair in pairs()), 2),
        ["user", "item"],
        [UNTYPED, UNTYPED],
        [pair for _, pair in islice(pairs(), SAMPLE_ROWS)],
        lambda index: f"{unit} {next(islice(pairs(), index, None))[0]}",
        columns={"user": basket, "item": "cells"},
    )


def basket_column(name: str, header: Cells, width: int, workspace: Workspace) -> int | None:
    if (choice := workspace.options.user) is not None:
        return position_of(choice, name, header, width)
    return 0 if header and _names_a_basket(header[0]) else None


def _refuse_title(grid: Grid, head: list[Row]) -> None:
    """Only the empty line below it tells a title from a basket of one item."""
    lines = [line for line, _ in grid.head]
    apart = [at for at in range(1, len(lines)) if lines[at] > lines[at - 1] + 1]
    if grid.options.skip is None and len(apart) == 1 and len(lines) > 2 * apart[0] + 1:
        above = [cells for line, cells in head if line < lines[apart[0]]]
        if above and filled(above[0]) == 1 and not is_number(above[0][0]):
            raise Error(
                f"{grid.name} starts with {above[0][0]!r}, which may be a title. Pass ",
                Option("skip", lines[apart[0]] - 1),
                " if it is, or ",
                Option("skip", 0),
                " if it is a basket.",
            )


def _has_header(grid: Grid, first: Cells, rest: list[Cells]) -> bool:
    options = grid.options
    if options.header is not None:
        return options.header
    choices = (options.user, options.item, *options.skipped)
    if any(isinstance(each, str) and not each.isdecimal() for each in choices):
        return True
    if any(extent(cells) > extent(first) for cells in rest) and len(first) > 2:
        return False
    slots = [first[n] for n in sorted(_slots(first))]
    below = {cell for cells in rest for cell in cells[1:] if cell}
    is_like_data = any(SLOT.fullmatch(simplified(cell)) for cell in below)
    if len(slots) > 1 and len(slots) >= len(first) - 2 and below and not is_like_data:
        return True
    if any(simplified(cell) in CONTENTS for cell in first) and not any(map(is_number, first)):
        raise Error(
            f"{grid.name} starts with {', '.join(first[:4])}, which may be column names. Pass ",
            Option("header", True),
            " or ",
            Option("header", False),
            ".",
        )
    return False


def _slots(header: Cells) -> set[int]:
    return {n for n, name in enumerate(header) if SLOT.fullmatch(simplified(name))}


def _names_a_basket(name: str) -> bool:
    return bool(BASKET.fullmatch(simplified(name))) or "user" in guess_columns([name])


def _are_ticks(rows: list[Cells]) -> bool:
    """Whether each item has a column of its own, below its name."""
    cells = {marks.spelled(cell) for row in rows for cell in row[1:]}
    has_twins = any(len({*row} - {""}) < filled(row) for row in rows)  # which no basket has
    are_words = has_twins and cells <= marks.TICKS | marks.CROSSES | marks.GAPS
    return any(len(row) > 2 for row in rows) and (marks.is_binary(cells) or are_words)
