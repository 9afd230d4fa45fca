"""Results as text, frames and files."""

import csv
import json
import pickle
import random
from uuid import UUID

import pyarrow.parquet
import pytest

from sqlsim import Error, Neighbour, Recommendation, Rows

FOUND = Rows(Neighbour._fields, [Neighbour("007", 0.5, 12), Neighbour("東京", -0.25, 3)])
RECORDS = [{"id": "007", "score": 0.5, "overlap": 12}, {"id": "東京", "score": -0.25, "overlap": 3}]


def test_rows_are_a_list():
    assert eval(repr(FOUND)) == FOUND == [("007", 0.5, 12), ("東京", -0.25, 3)]
    assert pickle.loads(pickle.dumps(FOUND)).columns == Neighbour._fields
    assert repr(Rows(["n"], [(n,) for n in range(1050)])).endswith("(49,),\n ... 1,000 more]")


def test_a_printed_table_is_aligned():
    assert str(FOUND) == "id      score  overlap\n007    0.5000       12\n東京  -0.2500        3"


def test_text_stays_text_on_a_screen_and_a_page():
    rows = Rows(["<i>"], [("<script>&\x1b[2J\n",)])
    assert str(rows) == "<i>\n<script>&\\x1b[2J\\n"
    assert "<th>&lt;i&gt;</th>" in rows._repr_html_()
    assert "<td>&lt;script&gt;&amp;" in rows._repr_html_()


def test_frames():
    assert FOUND.to_pandas().to_dict("records") == RECORDS
    assert FOUND.to_polars().to_dicts() == FOUND.to_arrow().to_pylist() == RECORDS
    empty = Rows(Neighbour._fields)
    assert list(empty.to_pandas()) == empty.to_polars().columns == list(Neighbour._fields)


def test_awkward_ids_fit_in_arrow():
    rows = Rows(["mixed", "uuids"], [(1, (UUID(int=1),)), ("a", ())])
    assert rows.to_arrow().to_pydict() == {"mixed": ["1", "a"], "uuids": [[str(UUID(int=1))], []]}


def test_titles():
    rows = Rows(Recommendation._fields, [Recommendation(1, 0.5, (2, 3), "neighbours")])
    titled = rows.labelled({"1": "Up", "2": "It"}, "item", "because")
    assert titled.columns == ["item", "title", "score", "because", "because_titles", "basis"]
    assert titled == [(1, "Up", 0.5, (2, 3), ("It", "3"), "neighbours")]


def test_files(tmp_path):
    for format in ("csv", "json", "jsonl", "parquet"):
        assert FOUND.export(tmp_path / f"out.{format}") == 2
    text = {path.suffix: path.read_bytes().decode(errors="ignore") for path in tmp_path.iterdir()}
    assert text[".csv"] == "id,score,overlap\n007,0.5,12\n東京,-0.25,3\n"
    assert (
        json.loads(text[".json"]) == list(map(json.loads, text[".jsonl"].splitlines())) == RECORDS
    )
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == RECORDS
    with pytest.raises(Error, match="Cannot tell a format"):
        FOUND.export(tmp_path / "out.xls")


def test_no_csv_cell_is_a_formula(tmp_path):
    chance = random.Random(0)
    ids = ["".join(chance.choices("=+-@a \t\r\n,;\"'", k=4)) for _ in range(500)]
    Rows(["=id"], zip(ids)).export(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    for id, cell in zip(["=id", *ids], cells, strict=True):
        assert cell in (id, f"'{id}")
        assert not cell.lstrip().startswith(("=", "+", "-", "@"))


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(UnicodeError):
        Rows(["id"], [("a",), ("\ud800",)]).export(path)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]
