"""A sheet of a workbook as a grid."""

from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from sqlsim.errors import Error, unknown
from sqlsim.reading.cells import as_text, filled
from sqlsim.reading.grid import Grid
from sqlsim.reading.options import refusal
from sqlsim.reading.table import Workspace


def sheet_grid(path: Path, name: str, workspace: Workspace, *, has_merges: bool) -> Grid:
    """The sheet that was asked for, or else the only one that holds ratings."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = _chosen(book.sheet_names, name, workspace.options.sheet)
            sheets = [book.get_sheet_by_name(t, load_merged_cells=has_merges) for t in titles]
    except CalamineError as error:
        raise Error(f"{name} cannot be read as a workbook ({error}). Save it again.") from None
    grids = {sheet.name: _grid(sheet, name, workspace, has_merges) for sheet in sheets}
    tables = [title for title in titles if any(filled(row) > 1 for _, row in grids[title].top)]
    found = [title for title in tables if grids[title].named_header()] or tables or titles[:1]
    if len(found) > 1:
        raise refusal(f"{name} has several sheets: {', '.join(found)}.", "Choose with `sheet=`.")
    return grids[found[0]]


def _chosen(titles: list[str], name: str, sheet: str | int | None) -> list[str]:
    if sheet is None:
        return titles
    choices = {str(number): title for number, title in enumerate(titles, 1)}
    choices |= {title.casefold(): title for title in titles}
    if str(sheet).casefold() not in choices:
        raise unknown("sheet", sheet, titles, f" in {name}")
    return [choices[str(sheet).casefold()]]


def _grid(sheet: CalamineSheet, name: str, workspace: Workspace, has_merges: bool) -> Grid:
    cells = sheet.to_python(skip_empty_area=False)
    rows = [[as_text(value).strip() for value in row] for row in cells]
    # A cell merged downwards, such as a user beside their ratings, belongs to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    rows = [row[sheet.start[1] :] for row in rows] if sheet.start else []
    return Grid(f"{name} (sheet {sheet.name})", lambda: enumerate(rows, 1), workspace)
