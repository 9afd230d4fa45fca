"""After any writes, by any client, a refreshed table equals one computed from scratch."""

import random
from unittest.mock import patch

import pytest

from sqlsim.source import columns
from tests import reference

K = 3
SETTINGS = [
    *((metric, {}) for metric in reference.METRICS),
    ("cosine", {"norms": "whole"}),
    ("spearman", {"ranks": "whole"}),
    ("pearson", {"weighted": True, "min_overlap": 3}),
]
with_refresh = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])


class Shop:
    """Random writes through the bare driver, mirrored in a list. Pairs may repeat."""

    def __init__(self, database, seed, size=24):
        self.database, self.rng, self.size = database, random.Random(seed), size
        self.rows = [self.random_row() for _ in range(size * 5)]
        self.ratings = database.ratings(self.rows)
        self.table = database.table

    def random_row(self, extra=0):
        user, item = (self.rng.randrange(self.size + extra) for _ in range(2))
        return user, item, float(self.rng.randint(1, 5))

    def insert(self):
        row = self.random_row(extra=2)  # sometimes a new user or item
        self.database.insert(self.table, [row])
        self.rows.append(row)

    def update(self):
        (user, item, _), rating = self.rng.choice(self.rows), self.random_row()[2]
        where = f"who = {user} AND what = {item}"
        self.database.rows(f"UPDATE {self.table} SET stars = {rating} WHERE {where}")
        self.rows = [(user, item, rating) if row[:2] == (user, item) else row for row in self.rows]

    def delete(self):
        user, item, _ = self.rng.choice(self.rows)
        self.database.rows(f"DELETE FROM {self.table} WHERE who = {user} AND what = {item}")
        self.rows = [row for row in self.rows if row[:2] != (user, item)]

    def discontinue(self):
        item = self.rng.choice(self.rows)[1]
        self.database.rows(f"DELETE FROM {self.table} WHERE what = {item}")
        self.rows = [row for row in self.rows if row[1] != item]

    def write(self):
        self.rng.choice([self.insert, self.update, self.delete] * 2 + [self.discontinue])()


def contents(database, table):
    rows = database.rows(f"SELECT id, rank, neighbour_id, score, overlap FROM {table}")
    return sorted(rows)


def expected(rows, metric, of, params):
    return sorted(
        (entity, rank, other, pytest.approx(score, rel=1e-9, abs=1e-9), n)
        for entity, found in reference.neighbours(rows, metric, of, k=K, **params).items()
        for rank, (other, score, n) in enumerate(found, start=1)
    )


@with_refresh
@pytest.mark.parametrize(("metric", "params"), SETTINGS, ids=map(reference.label, SETTINGS))
def test_random_writes_and_refreshes_match_a_rebuild(database, engine, metric, params):
    shop = Shop(database, f"{engine} {metric} {params}")
    of = shop.rng.choice(["users", "items"])
    route = shop.rng.choice([route for route in database.routes if route != "database"])
    top = shop.ratings.similarity(metric, of=of, **params).build("best", k=K, route=route)
    for _ in range(4):
        for _ in range(shop.rng.randint(1, 3)):
            shop.write()
        top.refresh()
        assert contents(database, "best") == expected(shop.rows, metric, of, params)


@with_refresh
def test_a_refresh_builds_only_when_the_ratings_have_changed(database):
    shop = Shop(database, seed=1)
    top = shop.ratings.similarity("cosine", of="items").build("best", k=K)
    shop.insert()
    assert top.is_stale()
    report, rows = top.refresh(), len(contents(database, "best"))
    assert (report.rebuilt, report.changed, report.rows_written) == (True, None, rows)
    assert not top.is_stale()
    report = top.refresh()
    assert (report.rebuilt, report.changed, report.rows_written) == (False, 0, 0)


@with_refresh
@pytest.mark.parametrize("damage", ["DELETE FROM best WHERE rank = 2", "DROP TABLE best"])
def test_a_damaged_table_is_restored(database, damage):
    shop = Shop(database, seed=3)
    top = shop.ratings.similarity("pearson", of="items").build("best", k=K)
    database.rows(damage)
    top.refresh()
    assert contents(database, "best") == expected(shop.rows, "pearson", "items", {})


@with_refresh
def test_emptying_and_refilling_the_source(database):
    shop = Shop(database, seed=4)
    top = shop.ratings.similarity("pearson", of="items").build("best", k=K)
    database.rows(f"DELETE FROM {shop.table}")
    top.refresh(force=True)
    assert contents(database, "best") == []
    database.insert(shop.table, shop.rows)
    top.refresh()
    assert contents(database, "best") == expected(shop.rows, "pearson", "items", {})


def test_a_table_built_in_the_database_is_refreshed_there(database):
    shop = Shop(database, seed=5, size=10)
    top = shop.ratings.similarity("dice", of="items").build("best", k=K, route="database")
    assert top.refresh().rows_written == 0
    shop.insert()
    assert top.refresh().route == "database"
    assert contents(database, "best") == expected(shop.rows, "dice", "items", {})


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
@pytest.mark.parametrize("name", ["best", "lists"])
def test_a_refresh_takes_one_checksum_of_one_copy(database, name):
    shop = Shop(database, seed=6)
    live = shop.ratings.similarity("cosine")
    live.build("best", k=K)
    live.recommend_all("lists")
    shop.insert()
    with (
        patch.object(columns, "coded", wraps=columns.coded) as copies,
        patch.object(columns, "checksum", wraps=columns.checksum) as checksums,
    ):
        assert shop.ratings.refresh(name)[0].rebuilt
    assert (copies.call_count, checksums.call_count) == (1, 1)
