"""A query between a file and its ratings."""

import io
from datetime import datetime

import pandas as pd
import pytest

from sqlsim import Error

LINES = """customer;sku;quantity;price;date
1;007;2;1,50;13/01/2024
1;007;10;1,50;02/02/2024
1;8;-2;12,00;03/02/2024
;8;1;12,00;04/02/2024
"""
BOUGHT = [(1, "007", None), (1, "007", None)]


@pytest.mark.parametrize("name", ["file", "lines", "'Lines.csv'", '"Lines.csv"', "'{}'"])
def test_the_names_of_the_file(stage, connection, tmp_path, name):
    (path := tmp_path / "Lines.csv").write_text(LINES)
    result = stage(path, query=f"SELECT * FROM {name.format(path)} WHERE quantity > 0;\n")
    assert (result.rows, result.staged.left_out) == (BOUGHT, 1)
    assert result.times == [datetime(2024, 1, 13), datetime(2024, 2, 2)]
    assert ("sqlsim_selected",) not in connection.sql("SHOW TABLES").fetchall()


def test_numbers_and_dates_compare_as_such(stage_text):
    query = "FROM file WHERE price < 2 AND quantity > 9 AND date > '2024-01-31' -- a remark"
    assert stage_text(LINES, query=query, weight="quantity").rows == [(1, "007", 10.0)]


def test_columns_are_chosen_from_the_result(stage_text):
    query = "WITH c AS (FROM file) SELECT sku AS what, customer AS who FROM c WHERE quantity > 0"
    assert stage_text(LINES, query=query, user="who", item="what").rows == BOUGHT


def test_other_sources(stage, stage_text, tmp_path):
    frame = pd.read_csv(io.StringIO(LINES), sep=";", dtype={"sku": str})
    frame.to_parquet(path := tmp_path / "lines.parquet")
    for source in (frame, frame.to_dict("records"), path):
        assert stage(source, query="FROM file WHERE quantity > 0").rows == BOUGHT
    assert stage(path, query=f"FROM read_parquet('{path}') WHERE quantity > 0").rows == BOUGHT
    assert stage_text("1,2,4.5\n1,3,1\n", query="FROM file WHERE rating > 2").rows == [(1, 2, 4.5)]
    bagless = stage_text("tea,bag\n", baskets=True, query="FROM file WHERE item <> 'bag'")
    assert bagless.rows == [(1, "tea", None)]
    matrix = "who,n,A,B\nAnn,2,5,1\n"
    how = {"wide": "users", "user": "who", "skip_columns": "n"}
    assert stage_text(matrix, query="FROM file WHERE rating > 2", **how).rows == [("Ann", "A", 5)]


@pytest.mark.parametrize(
    ("text", "query", "message"),
    [
        (LINES, "SELECT * FROM orders", "FROM file, whose columns are customer, sku"),
        (LINES, "FROM file WHERE qty > 0", "qty"),
        (LINES, "quantity > 0", "The query failed"),
        (LINES, "FROM file; FROM file", "one SELECT"),
        (LINES.replace("13/", "01/"), "FROM file WHERE date > '2024-01-31'", "day or the month"),
        ("user,item,rating\n1,2,good\n", "FROM file", "the rating 'good'"),
    ],
)
def test_bad_queries_are_refused(stage_text, text, query, message):
    with pytest.raises(Error, match=message):
        stage_text(text, query=query)
