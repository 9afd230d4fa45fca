"""A sheet of a workbook as a grid."""

from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from sqlsim.errors import Error, unknown
from sqlsim.reading.cells import as_text
from sqlsim.reading.grid import Grid, filled
from sqlsim.reading.options import Options


def sheet_grid(path: Path, name: str, options: Options) -> Grid:
    """The sheet that was asked for, or else the only one that holds ratings."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = _chosen(book.sheet_names, name, options.sheet)
            grids = {title: _grid(book.get_sheet_by_name(title), name, options) for title in titles}
    except CalamineError as error:
        raise Error(
            f"{name} cannot be read as a workbook ({error}). Save it again, or unpack it if it is"
            " a zip archive."
        ) from None
    tables = [
        title for title, grid in grids.items() if any(filled(row) > 1 for _, row in grid.head)
    ]
    found = [title for title in tables if grids[title].named_header()] or tables or titles[:1]
    if len(found) > 1:
        raise Error(f"{name} has several sheets: {', '.join(found)}. Choose one with sheet=.")
    return grids[found[0]]


def _chosen(titles: list[str], name: str, sheet: str | int | None) -> list[str]:
    if sheet is None:
        return titles
    choices = {str(number): title for number, title in enumerate(titles, 1)}
    choices |= {title.casefold(): title for title in titles}
    if str(sheet).casefold() not in choices:
        raise unknown("sheet", sheet, titles, f" in {name}")
    return [choices[str(sheet).casefold()]]


def _grid(sheet: CalamineSheet, name: str, options: Options) -> Grid:
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = [[as_text(value).strip() for value in row] for row in sheet.to_python()]
    return Grid(f"{name} (sheet {sheet.name})", lambda: enumerate(rows, top), options, "row")
