"""Titles, column names, and real data."""

import io

import pandas as pd
import pytest

from sqlsim.reading import Options, read_titles
from sqlsim.reading.headers import guess_columns

TITLES = {"007": 'Good, "Bad"', "8": "Up"}


@pytest.mark.parametrize(
    "source",
    [
        'movieId,title,genres\n007,"Good, ""Bad""",A|B|C|D\n8,Up,A|B|C|D\n',
        '007::Good, "Bad"::A|B\n8::Up::A\n',
        'Name;Year;ID\n"Good, ""Bad""";1966;007\nUp;2009;8\n',
        {"007": 'Good, "Bad"', 8: "Up", 9: None},
        pd.Series(TITLES),
        pd.DataFrame({"description": TITLES.values(), "sku": TITLES.keys()}),
        list(TITLES.items()),
    ],
)
def test_titles(connection, source):
    source = io.StringIO(source) if isinstance(source, str) else source
    assert read_titles(source, connection, Options()) == (TITLES, "items")


def test_guessed_columns():
    assert guess_columns(["timestamp", "preference", "item_id", "user_id"]) == {
        "user": "user_id",
        "item": "item_id",
        "rating": "preference",
        "time": "timestamp",
    }
    names = ["id", "product_name", "sku", "customer_name", "customer_id", "quantity", "price"]
    assert guess_columns(names) == {"user": "customer_id", "item": "sku"}


def test_real_data_needs_no_options(stage, connection, shared_data):
    lens = stage(shared_data / "ml-latest-small/ratings.csv")
    assert (len(lens.rows), lens.rows[0]) == (100_004, (1, 31, 2.5))
    assert (
        len(read_titles(shared_data / "ml-latest-small/movies.csv", connection, Options())[0])
        == 9125
    )
    tweets = stage(shared_data / "movietweetings/ratings.dat")
    assert (len(tweets.rows), tweets.rows[2]) == (100_000, (2, "0104257", 8.0))
    titles, _ = read_titles(shared_data / "movietweetings/movies.dat", connection, Options())
    assert titles["0104257"] == "A Few Good Men (1992)"
    orders = stage(
        shared_data / "online-retail/order_lines.parquet", user="customer_id", item="sku"
    )
    assert (orders.staged.read, orders.staged.has_rating) == (541_909, False)
