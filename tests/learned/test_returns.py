"""A return is no new sale, and choosing sees each pair as it stood at its cut."""

import random
from contextlib import closing
from datetime import datetime, timedelta

import pytest

import sqlsim
from sqlsim.build.solvers import InProcess
from sqlsim.source.dataset import locate
from sqlsim.source.snapshot import Snapshot
from tests.learned.shoppers import history

on_writable = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])


def day(number):
    return datetime(2024, 1, 1) + timedelta(number)


def loaded(rows, db=None):
    names = ("user", "item", "weight", "time")
    return sqlsim.load([dict(zip(names, row, strict=True)) for row in rows], db, weight="weight")


# Forty people bought two of X in January, and each returns one today.
LATER = [(user, f"i{item}", 1.0, day(30 + at)) for user, item, _, at in history(60, 12, each=5)]
BOUGHT, KEPT, RETURNED = (
    [(user, "X", amount, day(at)) for user in range(40)]
    for amount, at in ((2.0, 0), (1.0, 0), (-1.0, 900))
)


def served(ratings):
    picks = ratings.recommender(memory=1).build("picks")
    lists = picks.popular(20), picks.recommend(3, n=20)
    return [(each.item, pytest.approx(each.score)) for listed in lists for each in listed]


def test_a_return_moves_neither_the_trend_nor_a_users_memory(shop):
    def connected(rows):
        return shop([(*row[:3], str(row[3])) for row in rows], weight="amount", time="at")

    wanted = served(connected(KEPT + LATER))
    assert served(connected(BOUGHT + LATER + RETURNED)) == wanted
    assert served(loaded(BOUGHT + LATER + RETURNED)) == wanted
    added = loaded(BOUGHT + LATER)
    added.add([{"user": u, "item": i, "weight": w, "time": at} for u, i, w, at in RETURNED])
    assert served(added) == wanted


@on_writable
@pytest.mark.parametrize("seed", range(3))
def test_sales_and_returns_may_be_added_in_any_order(database, seed):
    draw = random.Random(seed)
    moments = draw.sample([(user, at) for user in range(6) for at in range(9)], 30)
    events = [(user, 1, draw.choice([-2.0, -1.0, 1.0, 3.0]), day(at)) for user, at in moments]
    ratings = loaded(events[:10], database.connection)
    for start, end in ((10, 11), (11, 20), (20, 30)):
        batch = events[start:end]
        ratings.add([{"user": u, "item": i, "weight": w, "time": at} for u, i, w, at in batch])
        so_far = events[:end]
        for user, at in database.rows("SELECT user_id, rated_at FROM ratings"):
            own = [(amount > 0, when) for who, _, amount, when in so_far if who == user]
            assert str(at) == str(max(own)[1])
        with closing(Snapshot(locate(ratings._db, ratings._source, with_time=True))) as copy:
            states = [(u, str(at), total) for u, _, at, total, _ in copy.events().rows("states")]
        assert sorted(states) == sorted(
            (user, str(at), sum(w for u, _, w, t in so_far if u == user and t <= at))
            for user, _, _, at in so_far
        )


def test_a_return_does_not_move_the_trending_baseline():
    returned = [(*row[:3], day(200)) for row in RETURNED]

    def trending(rows):
        found = loaded(rows).evaluate("cosine", at=day(201), n=2, only="lists")
        return next(each.ndcg for each in found if each[0] == "trending")

    assert trending(BOUGHT + LATER + returned) == pytest.approx(trending(KEPT + LATER), abs=1e-12)


@pytest.mark.parametrize(
    ("column", "later", "wanted"),
    [("weight", 50, 4), ("weight", -4, 4), ("rating", 5, 4), ("rating", 1, 4)],
)
def test_choosing_sees_each_pair_as_it_stood_at_the_cut(shop, monkeypatch, column, later, wanted):
    rows = [(user, item, 4, at) for user, item, _, at in history(200, 40, each=8)]
    changes = [(user, item, later, 10**6) for user, item, *_ in rows[:100]]
    seen, choose = [], InProcess.choose

    def watched(self, problem, free, trial, pairs):
        seen.extend(self._db.export(f"FROM {trial} WHERE held = 0").to_pylist())
        return choose(self, problem, free, trial, pairs)

    monkeypatch.setattr(InProcess, "choose", watched)
    shop(rows + changes, time="at", **{column: "amount"}).recommender().build("picks")
    assert [row["rating"] for row in seen] == [wanted] * int(0.9 * len(rows))
