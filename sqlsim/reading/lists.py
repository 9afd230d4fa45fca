"""A cell that lists several items, as "tea, cup" does."""

import re
from dataclasses import replace

from sqlsim.reading.cells import UNTYPED
from sqlsim.reading.headers import simplified
from sqlsim.reading.options import refusal
from sqlsim.reading.table import Table, Workspace, literal

MARKS = {",": ",", ";": ";", "|": "|", " ": "space"}  # and how an option names each
PLURAL = re.compile(r"(items|products|skus|ids|history|list)$")


def one_item_a_row(table: Table, at: int, workspace: Workspace) -> Table:
    """Each of a cell's items gets the rest of its row."""
    mark = workspace.options.item_separator
    if mark is None and table.columns is None and table.types[at] in (UNTYPED, "VARCHAR"):
        _refuse_lists(table, at)
    if not mark or table.columns:
        return table
    items = f"unnest(string_split(coalesce(c{at}::VARCHAR, ''), {literal(mark)}))"

    def place(index: int) -> str:
        numbered = f"(SELECT *, row_number() OVER () - 1 AS line FROM {table.scan})"
        [(line, _)] = workspace.fetch(
            f"SELECT line, {items} FROM {numbered} LIMIT 1 OFFSET {index}"
        )
        return table.place(line)

    slow = table.tidied
    return replace(
        table,
        scan=f"(SELECT * REPLACE ({items} AS c{at}) FROM {table.scan})",
        types=[UNTYPED if n == at else kind for n, kind in enumerate(table.types)],
        place=place,
        tidied=slow and (lambda: one_item_a_row(slow(), at, workspace)),
    )


def _refuse_lists(table: Table, at: int) -> None:
    """A list's first item is a later one in another list. The parts of "Matrix, The" never move."""
    cells, is_plural = set(table.sampled(at)), PLURAL.search(simplified(table.column_name(at)))
    for mark, name in MARKS.items():
        lists = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
        if mark == " ":  # titles have spaces too, so only codes count
            lists = [parts for parts in lists if all(re.search(r"\d", part) for part in parts)]
        firsts = {cell.partition(mark)[0].strip() for cell in cells}
        moved = firsts & {part for parts in lists for part in parts[1:]}
        listing = lists if is_plural else [parts for parts in lists if moved & {*parts}]
        if len(listing) > max(len(cells) / 3, not is_plural):
            raise refusal(
                f"The item column of {table.name} seems to list several items in a cell,"
                f" as in {mark.join(min(listing))[:60]!r}.",
                f"Pass `item_separator={name!r}` to split them, or `item_separator=''` if each"
                " cell is one item.",
            )
