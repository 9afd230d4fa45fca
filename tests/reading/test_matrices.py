"""Matrices, and the workbooks that they often come in."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from sqlsim import Error

MATRIX = "user,Alien,Up,It\nAnn,5,,0\nBob,,2.5,1\n"
ROWS = [("Ann", "Alien", 5.0), ("Ann", "It", 0.0), ("Bob", "Up", 2.5), ("Bob", "It", 1.0)]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (MATRIX, {}),
        (MATRIX.replace(",", ";").replace(".", ","), {}),
        (MATRIX.replace(",,", ",?,"), {}),
        (MATRIX.replace(",,", ",99,"), {"missing": 99}),
        (MATRIX.replace(",,", ",none,"), {"missing": "none"}),
        ("It,Up,Alien,user\n0,,5,Ann\n1,2.5,,Bob\n", {}),
        ("Film,Ann,Bob\nAlien,5,\nUp,,2.5\nIt,0,1\n", {"wide": "items"}),
        ("user,Alien,Up,Notes,It\nAnn,5,,ok,0\nBob,,2.5,,1\n", {"skip_columns": "notes"}),
        ("n,Who,Alien,Up,It\n2,Ann,5,,0\n2,Bob,,2.5,1\n", {"wide": "users", "skip_columns": [1]}),
        (
            "Timestamp,Who,Alien,Up,It\n2024/03/01 9:30,Ann,5,no,0\n2024/03/02 9:30,Bob,,2.5,1\n",
            {"user": "Who", "missing": "no"},
        ),
        (MATRIX.removeprefix("user"), {"wide": "users"}),
        ("Class survey\nWho,Films,,\n" + MATRIX, {"wide": "users"}),
        ("    Alien Up  It\nAnn 5     -   0\nBob -     2.5 1\n", {"wide": "users"}),
    ],
)
def test_matrices_in_text(stage_text, text, options):
    assert sorted(stage_text(text, **options).rows) == sorted(ROWS)


def test_zero_is_missing_only_when_said(stage_text):
    assert stage_text(MATRIX, missing=0).rows == [row for row in ROWS if row[2]]


def test_a_matrix_of_mostly_zeros_gets_a_hint(stage_text):
    [hint] = stage_text("user,A,B,C\nAnn,0,0,3\nBob,1,0,0\n").staged.hints
    assert "missing=0" in hint


def test_a_film_called_time_is_a_film(stage_text):
    assert len(stage_text("user,Time,Up,It\nAnn,4.33333,3,2\n").rows) == 3


def test_a_bare_matrix_without_its_count(stage_text):
    how = {"wide": "users", "header": False, "skip_columns": 1, "missing": 99}
    assert stage_text("1,99,4.5\n2,-3,1\n", **how).rows == [(0, 1, 4.5), (1, 0, -3), (1, 1, 1)]


def test_a_matrix_of_weights_has_no_pair_for_zero(stage_text):
    result = stage_text("user,A,B,C\nAnn,350,0,1\n", wide="users", weight=True)
    assert (result.rows, result.staged.is_weight) == ([("Ann", "A", 350), ("Ann", "C", 1)], True)


def test_numbers_as_ids(stage_text):
    assert stage_text(",101,007\n1,5,\n2,,3\n", wide="users").rows == [(1, "101", 5), (2, "007", 3)]
    assert stage_text("5,\n,3\n4,\n", wide="users", header=False).rows == [
        (0, 0, 5),
        (1, 1, 3),
        (2, 0, 4),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (",101,102\n1,5,3\n2,4,1\n", {}, "wide="),
        ("user,101,102\n1,5,3\n2,4,1\n", {}, "wide="),
        ("user/item,1,2\n1,5,3\n", {}, "wide="),
        ("Nutzer,101,102\n1,5,3\n2,4,1\n", {}, "wide="),
        ("Name,Alien,Up\nAnn,5,3\n", {}, "wide="),
        ("5,3,1\n4,2,1\n", {"wide": "users"}, "header=False"),
        (MATRIX, {"wide": "items"}, 'wide="users"'),
        (MATRIX + "Total,5,2.5,1\n", {}, "'Total'.*summary"),
        (MATRIX + "Total,15,12.5,11\n", {}, "'Total'.*summary"),
        ("user,A,B,C,Sum\nAnn,5,5,4,14\n", {}, 'skip_columns="Sum"'),
        (",Sam,Kim,Sam\nUp,5,3,1\n", {"wide": "items"}, "2 columns .* named 'Sam'"),
        (MATRIX + "Ann,1,1,1\n", {"wide": "users"}, "2 rows .* named 'Ann'"),
        (MATRIX.replace(",,", ",99,"), {}, "missing=99"),
        ("user,A,B,C\nAnn,1,0,\nBob,0,1,1\n", {}, 'missing=0 .*missing=""'),
        ("user,A,Notes\nAnn,5,late\n", {"wide": "users"}, "'Notes'.*skip_columns="),
        ("user,item,rating\n1,2,3\n", {"skip_columns": 3}, "for baskets and matrices"),
        (MATRIX + "Cy,1,good,1\n", {}, "line 4, column 'Up': the rating 'good'"),
        ("user Alien Up It\nAnn 5 0\n", {"wide": "users"}, "line 2: spaces"),
        ("user,item,rating\n1,2,3\n", {"wide": "users"}, "not a matrix"),
    ],
)
def test_doubtful_matrices_are_refused(stage_text, text, options, message):
    with pytest.raises(Error, match=message):
        stage_text(text, **options)


def test_matrices_in_frames(stage):
    long = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
    pivot = long.pivot(index="user", columns="item", values="rating")
    for frame in (pivot, pivot.reset_index(), pl.from_pandas(pivot.reset_index())):
        assert sorted(stage(frame).rows) == sorted(ROWS)
    assert sorted(stage(pivot.T.rename_axis(None), wide="items").rows) == sorted(ROWS)
    cells = np.array([[5, np.nan], [0, 1]])
    for matrix in (cells, pd.DataFrame(cells)):
        assert stage(matrix, wide="users").rows == [(0, 0, 5.0), (1, 0, 0.0), (1, 1, 1.0)]


def test_a_long_sheet_after_notes(stage, workbook):
    moment = datetime(2024, 1, 31, 15, 30)
    rows = [["Survey"], [], ["User", "Item", "Stars", "Date"], [1, "007", 4.5, moment]]
    result = stage(workbook(Notes=[["Source", "us"]], Data=rows))
    assert (result.rows, result.times) == ([(1, "007", 4.5)], [moment])
    with pytest.raises(Error, match=r"\(sheet Data\), row 6: the rating 'good'"):
        stage(workbook(Data=[[], *rows, [2, 3, "good"]]))


def test_a_matrix_below_and_right_of_a_title(stage, workbook):
    rows = [["Survey"], [None, None, "Alien", "Up", "It"], [None, "Ann", 5, None, 0]]
    assert stage(workbook(Data=rows), wide="users").rows == ROWS[:2]
    assert stage(workbook(Data=rows), wide="users", user=1).rows == ROWS[:2]


def test_a_merged_cell_belongs_to_each_of_its_rows(stage, tmp_path):
    frame = pd.DataFrame(ROWS, columns=["user", "item", "rating"]).set_index(["user", "item"])
    frame.to_excel(tmp_path / "merged.xlsx", startrow=1, startcol=2)
    assert stage(tmp_path / "merged.xlsx").rows == ROWS


def test_several_sheets_need_a_choice(stage, workbook):
    path = workbook(May=[[1, 2, 3]], June=[[4, 5, 6]])
    assert stage(path, sheet="june").rows == [(4, 5, 6.0)]
    with pytest.raises(Error, match=r"May, June.*sheet="):
        stage(path)
    with pytest.raises(Error, match="Did you mean 'June'"):
        stage(path, sheet="Jun")
