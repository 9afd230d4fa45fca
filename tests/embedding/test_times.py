"""Times give their true order, or an error that names the value, in whichever row it is."""

import random
import re

import pytest

import sqlsim

pytestmark = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
OTHERS = [(1, 2, 3), (1, 3, 4), (2, 1, 5), (2, 2, 2), (2, 3, 4)]
LATEST_WINS = 0.981981  # pearson of (5, 3, 4) and (5, 2, 4)


def rated(database, earlier, later, declared="TEXT", **options):
    """User 1 changed a rating from 1 to 5. The earlier time is in the last row."""
    database.rows(f"CREATE TABLE rated (who INT, what INT, stars INT, moment {declared})")
    database.insert("rated", [(*row, later) for row in (*OTHERS, (1, 1, 5))])
    database.insert("rated", [(1, 1, 1, earlier)])
    columns = {"user": "who", "item": "what", "rating": "stars", "time": "moment"}
    return sqlsim.connect(database.connection, "rated", **columns, **options)


def assert_the_latest_wins(ratings):
    viewers = ratings.similarity("pearson", of="users")
    tables = [viewers.build(f"by_{route}", route=route) for route in ("sql", "database")]
    for each in (viewers, *tables):
        assert each.between(1, 2) == pytest.approx(LATEST_WINS)
    ratings.recommender().build("picks").recommend(1)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024/9/5", "2024/10/1"),
        ("2024/9/5", "2024/9/15"),
        ("400", "1299"),
        ("N/A", "2024-10-01"),
        ("N/A", "400"),
        ("2024-10-01 9:00", "2024-10-01 10:00"),
        ("2024-10-01T09:00", "2024-10-01 10:00"),
        ("2024-10-01 12:30 AM", "2024-10-01 01:00 AM"),
        ("2024-10-01 10:00+02:00", "2024-10-01 09:00+00:00"),
    ],
)
def test_text_that_does_not_sort_is_named_wherever_times_decide(database, earlier, later):
    ratings = rated(database, earlier, later)
    viewers = ratings.similarity("pearson", of="users")
    capped = sqlsim.connect(
        database.connection, "rated", user="who", item="what", time="moment", max_per_user=2
    )
    for ask in (
        lambda: viewers.neighbours(1),
        lambda: viewers.neighbours_many([1, 2]),
        lambda: viewers.explain(1, 2),
        lambda: viewers.build("top"),
        lambda: viewers.build("top", route="database"),
        lambda: ratings.recommender().build("picks"),
        lambda: capped.similarity("jaccard").neighbours(1),
    ):
        with pytest.raises(sqlsim.Error, match=re.escape(later if "AM" in later else earlier)):
            ask()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-09-05", "2024-09-05 10:00:00.25"),
        ("2024-09-05T10:00:00.125Z", "2024-09-05T10:00:01.5Z"),
        ("1299", "1299.5"),
        ("", "2024/10/01"),
        ("NaN", "400"),
        ("infinity", "2024-10-01"),
    ],
)
def test_text_that_sorts_is_used(database, earlier, later):
    assert_the_latest_wins(rated(database, earlier, later))


def test_times_that_decide_nothing_may_be_any_text(database):
    ratings = rated(database, "1/9/2024", "1/10/2024")
    database.rows("DELETE FROM rated WHERE stars = 1")
    viewers = ratings.similarity("pearson", of="users")
    for each in (viewers, viewers.build("top")):
        assert each.between(1, 2) == pytest.approx(LATEST_WINS)


@pytest.mark.parametrize("case", range(4))
def test_a_row_with_no_time_is_the_oldest(database, engine, case):
    typed = [
        ("NaN", 5, "DOUBLE PRECISION"),
        ("infinity", "2024-10-01", "TIMESTAMPTZ"),
        ("infinity", "2024-10-01", "DATE"),
        ("NaN" if engine == "postgres" else 5, 5.5, "NUMERIC"),
    ]
    loose = [("", 5, "INT"), ("NaN", 5.5, "REAL"), (4.5, 5, "INT"), ("", "2024-10-01", "DATETIME")]
    assert_the_latest_wins(rated(database, *(loose if engine == "sqlite" else typed)[case]))


def test_one_fractional_time_among_many_whole_ones(database, engine):
    ratings = rated(database, 4, 5, "NUMERIC")
    database.insert("rated", [(10 + at % 50, 10 + at % 7, 3, at) for at in range(600)])
    database.insert("rated", [(9, 9, 3, 700.5)])
    assert_the_latest_wins(ratings)
    assert ratings.evaluate("cosine", only="ratings")[0].rmse is not None


def test_text_among_numbers_is_named(database, engine):
    ratings = rated(database, "N/A", 400, "INT" if engine == "sqlite" else "TEXT")
    with pytest.raises(sqlsim.Error, match="N/A"):
        ratings.recommender().build("picks")


def test_evaluate_reads_text_in_its_true_order(database):
    rng = random.Random(0)
    rows = [(rng.randrange(9), rng.randrange(30), 1, f"2024/{1 + at % 12}/5") for at in range(120)]
    ratings = rated(database, "2024/1/5", "2024/1/5")
    database.insert("rated", rows)
    assert ratings.evaluate("jaccard", split="time").rounds[0].cut.month >= 10
    database.insert("rated", [(1, 1, 1, "2024/13/45")])
    for split in ("time", "kfold"):
        with pytest.raises(sqlsim.Error, match="2024/13/45"):
            ratings.evaluate("jaccard", split=split)
