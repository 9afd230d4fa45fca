"""The student's guide works from the book's own ratings."""

import csv
import re
from pathlib import Path

from tests.cases import TEXTBOOK

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "textbook.md").read_text(encoding="utf-8")


def test_the_file_and_the_pages_table_are_the_books_ratings():
    with (ROOT / "examples" / "textbook.csv").open() as file:
        _, *rows = csv.reader(file)
    table = [
        (int(user), 101 + at, float(cell))
        for user, cells in re.findall(r"(?m)^\| (\d) \|(.*)", PAGE)
        for at, cell in enumerate(cells.split("|"))
        if cell.strip()
    ]
    assert [tuple(map(float, row)) for row in rows] == table == list(TEXTBOOK)
