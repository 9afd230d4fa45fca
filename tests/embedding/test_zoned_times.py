"""DuckDB 1 needs pytz to give Python a time with a zone, and sqlsim does not depend on that."""

import sys
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

import sqlsim

START = datetime(2024, 1, 1, tzinfo=UTC)
# Each user has three items in a row, out of eight. User 1 has only items 1 and 2.
EVENTS = [
    (user, (user % 2 * 4 + step + user // 2 % 2), 5, START + timedelta(days=10 * step, hours=user))
    for user in range(2, 40)
    for step in range(3)
] + [(1, item, 5, START) for item in (1, 2)]
LATER = (1, 3, 5, START + timedelta(days=60))
COLUMNS = {"user": "who", "item": "what", "rating": "stars", "time": "moment"}


def items(picks):
    return [each.item for each in picks.recommend(1)]


def without_zones(events):
    with sqlsim.load([(*event[:3], event[3].replace(tzinfo=None)) for event in events]) as ratings:
        return items(ratings.recommender().build("picks"))


@pytest.mark.parametrize("way", ["connect", "load", "load a file"])
def test_a_zoned_time_needs_no_pytz(way, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pytz", None)
    connection = duckdb.connect()
    connection.execute("CREATE TABLE seen (who INT, what INT, stars INT, moment TIMESTAMPTZ)")
    rows = [(*event[:3], event[3].isoformat()) for event in EVENTS]
    connection.executemany("INSERT INTO seen VALUES (?, ?, ?, ?)", rows)
    if way == "connect":
        ratings = sqlsim.connect(connection, "seen", **COLUMNS)
    elif way == "load":
        ratings = sqlsim.load(connection.table("seen"), **COLUMNS)
    else:
        connection.table("seen").write_parquet(str(tmp_path / "seen.parquet"))
        ratings = sqlsim.load(tmp_path / "seen.parquet", tmp_path / "shop.duckdb", **COLUMNS)

    with connection, ratings:
        assert ratings.inspect().ratings == len(EVENTS)
        picks = ratings.recommender().build("picks")
        for route in ("sql", "database"):
            near = ratings.similarity("jaccard").build("near", route=route)
            assert near.neighbours(1)[0].id == 2
        for model in (near, ratings.similarity("jaccard")):
            assert {each.item for each in model.recommend(1, 2)} == {0, 3}
        assert items(picks) == without_zones(EVENTS)
        assert len(ratings.evaluate(split="time")) > 0
        assert len(ratings.evaluate(at=START + timedelta(days=15))) > 0

        if way == "connect":
            connection.execute("INSERT INTO seen VALUES (1, 3, 5, '2024-03-01 02:00:00+02')")
        else:
            ratings.add([LATER, LATER])
        assert picks.refresh().rows_written > 0
        assert items(picks) == without_zones([*EVENTS, LATER])
        assert len(ratings.status()) >= 2
        assert len(picks.popular(3)) == 3
