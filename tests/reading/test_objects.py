"""Rows, dicts, frames and typed files."""

import json
from collections import namedtuple
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from sqlsim import Error

ROWS = [(1, "7", 4.5), (1, "8", 0.0), (2, "7", 3.0)]
NAMES = ["user", "item", "rating"]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
Backwards = namedtuple("Backwards", NAMES[::-1])

SOURCES = {
    "tuples": lambda: ROWS,
    "generator": lambda: (list(row) for row in ROWS),
    "named tuples": lambda: [Backwards(*row[::-1]) for row in ROWS],
    "scalars": lambda: [(np.int32(u), np.str_(i), Decimal(r)) for u, i, r in ROWS],
    "dicts": lambda: FRAME.to_dict("records"),
    "columns": lambda: FRAME.to_dict("list"),
    "indexed columns": FRAME.to_dict,
    "nested": lambda: {1: {"7": 4.5, "8": 0}, 2: {"7": 3}},
    "pairs": lambda: {row[:2]: row[2] for row in ROWS},
    "pandas": lambda: FRAME,
    "unnamed": lambda: pd.DataFrame(ROWS),
    "shuffled index": lambda: FRAME.set_axis([5, 5, 0]),
    "ids in the index": lambda: FRAME.set_index(NAMES[:2]),
    "series": lambda: FRAME.set_index(NAMES[:2])["rating"],
    "objects": lambda: FRAME.astype(object),
    "categories": lambda: FRAME.astype("category"),
    "nullable": FRAME.convert_dtypes,
    "float ids": lambda: FRAME.astype({"user": float}),
    "polars": lambda: pl.from_pandas(FRAME),
    "polars categories": lambda: pl.from_pandas(FRAME).cast({"item": pl.Categorical}),
    "polars unnamed": lambda: pl.DataFrame(ROWS, orient="row"),
    "lazy": lambda: pl.from_pandas(FRAME).lazy(),
    "arrow": lambda: pa.table(FRAME),
    "arrow stream": lambda: pa.table(FRAME).to_reader(),
    "relation": lambda: duckdb.from_df(FRAME),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_sources_agree(stage, connection, kind):
    assert stage(SOURCES[kind]()).rows == ROWS
    assert ("sqlsim_source",) not in connection.sql("SHOW TABLES").fetchall()


def test_typed_files(stage, stage_text, tmp_path):
    FRAME.to_parquet(tmp_path / "ratings")
    assert stage(tmp_path / "ratings").rows == ROWS
    assert stage_text(FRAME.to_json(orient="records", lines=True)).rows == ROWS
    assert stage_text(FRAME.to_json(orient="records").encode("utf-8-sig")).rows == ROWS
    assert stage_text(FRAME.to_json()).rows == ROWS
    assert stage_text('{"Ann": {"Up": 4}}').rows == [("Ann", "Up", 4.0)]


def test_json_ids_survive(stage_text):
    rows = [(10**30 + 1, "2024-01-01", 1), (2, "2024-01-02", 2)]
    text = "\n".join(json.dumps(dict(zip(NAMES, row, strict=True))) for row in rows)
    assert stage_text(text).rows == [(str(user), item, rating) for user, item, rating in rows]


def test_text_ids_are_kept_exactly(stage):
    ids = [" a ", 'b,"\n', "c\r", "\\N", "#d", "e\0f", "Zoe\u0308", "NA"]
    assert [row[0] for row in stage([(id, 1) for id in ids]).rows] == ids


def test_id_types(stage):
    uuid = UUID(int=7)
    relation = duckdb.sql(f"SELECT '{uuid}'::UUID AS user, 1::UTINYINT AS item")
    for source in ([(uuid, 1)], pd.DataFrame([(uuid, 1)]), relation):
        assert stage(source).rows == [(uuid, 1, None)]
    mixed = [(1, 2**64), ("a", 1)]
    for source in (mixed, pd.DataFrame(mixed)):
        assert stage(source).rows == [("1", str(2**64), None), ("a", "1", None)]
    assert stage(pa.table({"user": [1.5, 2.0], "item": [1, 2]})).rows[0][0] == "1.5"


def test_missing_values_are_counted(stage):
    rows = [(1, 2, 3), (None, 2, 3), (1, np.nan, 3), (1, 2, np.nan), (1, 2, None)]
    for source in (rows, pd.DataFrame(rows), pl.DataFrame(np.array(rows, float), schema=NAMES)):
        result = stage(source)
        assert (result.rows, result.types, result.staged.left_out) == (
            [(1, 2, 3.0)],
            ["BIGINT", "BIGINT"],
            4,
        )
    assert stage([(1, 2, 3), (pd.NA, 2, 3), ("", 2, 3), (1, 2)]).rows == [(1, 2, 3.0)]


def test_no_rows(stage):
    assert stage([]).staged.read == stage({}).staged.read == stage(FRAME[:0]).staged.read == 0


def test_times_are_in_utc(stage):
    moment = datetime(2024, 1, 31, 17, 30, 0, 5, tzinfo=timezone(timedelta(hours=2)))
    expected = [moment.astimezone(UTC).replace(tzinfo=None), None]
    rows = [(1, 2, 3, moment), (1, 2, 3, pd.NaT)]
    assert stage(rows).times == stage(pd.DataFrame(rows)).times == expected
    assert stage([(1, 2, 3, date(2024, 1, 31))]).times == [datetime(2024, 1, 31)]


def test_dicts_of_items(stage):
    assert stage({"Up": {"Ann": 4}}, wide="items").rows == [("Ann", "Up", 4.0)]
    assert stage({"Ann": ["Up", "It"]}).rows == [("Ann", "Up", None), ("Ann", "It", None)]


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_sparse_matrices_keep_stored_zeros(stage, kind):
    matrix = kind(([4.0, 0.0], ([0, 2], [1, 0])), shape=(3, 2))
    assert stage(matrix).rows == [(0, 1, 4.0), (2, 0, 0.0)]
    assert stage(matrix, wide="items").rows == [(1, 0, 4.0), (0, 2, 0.0)]


def test_a_sparse_matrixs_repeats_add_up(stage):
    matrix = scipy.sparse.coo_array(([1, 1, 1], ([0, 0, 1], [1, 1, 0])))
    assert stage(matrix).rows == [(0, 1, 2.0), (1, 0, 1.0)]
    assert matrix.nnz == 3  # the caller's matrix is as it was


@pytest.mark.parametrize("kind", [list, set, tuple, np.array])
def test_a_series_of_lists(stage, kind):
    series = pd.Series([kind(["Up"]), None, kind(["It"])], ["Ann", "Bob", "Ann"])
    assert stage(series).rows == [("Ann", "Up", None), ("Ann", "It", None)]


def test_rows_under_a_key(stage_text):
    records = FRAME.to_dict("records")
    assert stage_text(json.dumps({"reviews": records})).rows == ROWS
    assert stage_text(json.dumps({"count": 3, "reviews": records})).rows == ROWS
    with pytest.raises(Error, match="'train' and 'test'"):
        stage_text(json.dumps({"train": records, "test": records}))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (42, "Cannot read ratings from int"),
        ((1, 2, 3), "Row 1 is 1"),
        (["ab", "cd"], "Row 1 is 'ab'"),
        ({"Ann": 4}, "'Ann' maps to 4"),
        ([(1, 2, 3), (1, 3, "good")], "row 2: the rating 'good'"),
        ({"Ann": {"Up": "good"}}, "'Ann', 'Up'.*'good'"),
        (FRAME.assign(rating=[1, np.inf, 2]), "row 2: the rating 'inf'"),
        (FRAME.assign(rating=[1, 2, 1e200]), "row 3.*too large"),
        (FRAME.assign(user=[1, 2, 2.0**60]), "row 3.*rounded"),
        ([(2.0**53, 1)], "row 1.*rounded"),
        (pa.table({"user": [1], "item": [[1, 2]]}), "nested"),
        ([(1, [1, 2])], "nested"),
        ([("\ud800", 1)], "Unicode"),
        (pd.DataFrame(), "no columns"),
    ],
)
def test_bad_sources_are_refused(stage, source, message):
    with pytest.raises(Error, match=message):
        stage(source)
