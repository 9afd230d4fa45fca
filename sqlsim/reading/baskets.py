"""One basket on each line, as market-basket data is usually kept."""

import re
from collections.abc import Iterator

from sqlsim.reading import matrices
from sqlsim.reading.cells import Cells, extent, filled, is_number
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import Options, refusal
from sqlsim.reading.table import Row, Table, Workspace

SLOT = re.compile(r"(item|product|sku|article|col|column|v)?\d+")  # as in Item 1, Item 2
BASKET = re.compile(r"(basket|transaction|order|invoice|cart|receipt|t|)(id|no|number|)")
CONTENTS = ("item", "items", "product", "products")
PUNCTUATION = " []{}'\""  # around the items of a list that was saved in one cell


def from_grid(grid: Grid, workspace: Workspace) -> Table:
    (line, first), *others = grid.head()
    rest = [cells for _, cells in others]
    if all(len(cells) == len(first) for cells in rest) and matrices.are_ticks(rest):
        return matrices.from_grid(grid, "users", workspace)
    _refuse_title(grid)
    has_header = _has_header(grid, first, rest)
    pairs = _paired(grid.table(line, first) if has_header else grid.table(line - 1), workspace)
    if len(rest) > 1 and len(set(pairs.sampled(0))) == len(pairs.sample) > 1:
        remedy = "Pass `separator=` if a line has more, or `item=` if one column lists them."
        raise refusal(f"Each basket of {grid.name} has one item.", remedy)
    return pairs


def from_table(table: Table, workspace: Workspace) -> Table:
    """Of a data frame or a typed file, with the items in a list or in several columns."""
    if lists := [n for n, kind in enumerate(table.types) if kind.endswith("]")]:
        return _unnested(table, lists, workspace.options)
    if matrices.are_ticks(table.sample):
        return matrices.from_table(table, "users", workspace)
    return _paired(table, workspace)


def id_column(table: Table, options: Options) -> int | None:
    if options.user is not None:
        return table.position(options.user)
    name = table.column_name(0)
    return 0 if BASKET.fullmatch(simplified(name)) or "user" in guess_columns([name]) else None


def _unnested(table: Table, lists: list[int], options: Options) -> Table:
    if options.item is None and len(lists) > 1:
        raise refusal(f"{table.name} has several lists.", "Choose one with `item=`.")
    at = lists[0] if options.item is None else table.position(options.item)
    ids = id_column(table, options)
    key, key_type = ("row_number() OVER ()", "BIGINT")
    if ids is not None:
        key, key_type = f"c{ids}", table.types[ids]
    scan = f"(SELECT id AS c0, unnest(c{at}) AS c1 FROM (SELECT *, {key} AS id FROM {table.scan}))"
    columns = {"user": "rows" if ids is None else table.column_name(ids), "item": "lists"}
    types = [key_type, table.types[at].rpartition("[")[0]]
    return Table(table.name, list(columns), types, scan=scan, columns=columns)


def _paired(table: Table, workspace: Workspace) -> Table:
    """A basket with no id of its own takes the number of its line."""
    options = workspace.options
    ids = id_column(table, options)
    others = {ids, *table.skipped(options)}
    if len(slots := _slots(table.header)) > 1:
        others |= set(range(table.width)) - slots
    marks = re.escape(options.item_separator or "") or "[,;|]"
    listed = None if options.item is None else table.position(options.item)
    empty = {"", *options.markers}

    def pairs() -> Iterator[Row]:
        for line, cells in table.rows():
            key = str(line) if ids is None else "".join(cells[ids : ids + 1])
            if listed is None:
                items = [cell for n, cell in enumerate(cells) if n not in others]
            else:
                text = "".join(cells[listed : listed + 1])
                items = [each.strip(PUNCTUATION) for each in re.split(marks, text)]
            yield from ((line, (key, item)) for item in items if item not in empty)

    basket = f"{table.unit}s" if ids is None else table.column_name(ids)
    return workspace.reshaped(table, {"user": basket, "item": "cells"}, pairs)


def _refuse_title(grid: Grid) -> None:
    """Only the empty line below it tells a title from a basket of one item."""
    lines = [line for line, _ in grid.top]
    apart = [at for at in range(1, len(lines)) if lines[at] > lines[at - 1] + 1]
    if grid.options.skip is None and len(apart) == 1 and len(lines) > 2 * apart[0] + 1:
        (line, first), skip = grid.head()[0], lines[apart[0]] - 1
        if line < skip and filled(first) == 1 and not is_number(first[0]):
            remedy = f"Pass `skip={skip}` if it is, or `skip=0` if it is a basket."
            raise refusal(f"{grid.name} starts with {first[0]!r}, which may be a title.", remedy)


def _has_header(grid: Grid, first: Cells, rest: list[Cells]) -> bool:
    options = grid.options
    if options.header is not None:
        return options.header
    choices = (options.user, options.item, *options.skipped)
    if any(isinstance(each, str) and not each.isdecimal() for each in choices):
        return True
    if any(extent(cells) > extent(first) for cells in rest) and len(first) > 2:
        return False
    below = [cell for cells in rest for cell in cells[1:] if cell]
    if len(_slots(first)) >= max(2, len(first) - 2) and below and not _slots(below):
        return True
    if any(simplified(cell) in CONTENTS for cell in first) and not any(map(is_number, first)):
        cause = f"{grid.name} starts with {', '.join(first[:4])}, which may be column names."
        raise refusal(cause, "Pass `header=True` or `header=False`.")
    return False


def _slots(header: Cells) -> set[int]:
    return {n for n, name in enumerate(header) if SLOT.fullmatch(simplified(name))}
