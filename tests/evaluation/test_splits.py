"""What each split trains on, and what it asks."""

import math
import random
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, date, timedelta, timezone

import duckdb
import pytest

import sqlsim
from sqlsim.evaluation.splits import divisions
from sqlsim.evaluation.timeline import make_timeline
from sqlsim.evaluation.trial import Trial
from sqlsim.source.dataset import locate
from sqlsim.source.snapshot import Snapshot
from tests.evaluation.shoppers import bare, by_name, day, items_by_user, measures, purchases

USUAL = {"split": None, "at": None, "test": None, "cuts": 1, "test_share": 0.1, "folds": 2}
USUAL |= {"seed": 0, "repeats": False, "n": 10, "method": "baseline", "only": None}


def rounds(ratings, **options):
    """For each round: the training states, the test's pairs, and the pairs that lists go by."""
    trial = Trial.checked(**USUAL | options)
    with closing(Snapshot(locate(ratings._db, ratings._source, with_time=True))) as data:
        return [
            (
                sorted(training.copied.to_pylist(), key=str),
                set(training.db.rows("SELECT user_id, item_id FROM test")),
                set(asking.db.rows("SELECT id, rater FROM copied")),
            )
            for training, asking, _ in divisions(data, make_timeline(data, True), trial)
        ]


def pairs(events):
    return {event[:2] for event in events}


def connected(events, time="t", **columns):
    connection = duckdb.connect()
    connection.execute("SET TimeZone = 'Asia/Tokyo'")
    rows = ", ".join(f"({u}, {i}, {v}::DOUBLE, TIMESTAMP '{t}')" for u, i, v, t in events)
    connection.execute(
        f"CREATE TABLE e AS SELECT u, i, v, {time} AS t FROM (VALUES {rows}) r(u,i,v,t)"
    )
    return sqlsim.connect(connection, "e", user="u", item="i", time="t", **columns)


def test_an_item_bought_before_and_after_the_cut_is_no_discovery():
    events = [("u1", "A", 1, day(1)), ("u2", "B", 1, day(1)), ("u1", "A", 1, day(5))]
    ratings = sqlsim.load(bare([*events, ("u1", "B", 1, day(5))]))
    [(_, test, trained)] = rounds(ratings, at=day(2))
    assert (test, trained) == ({("u1", "B")}, {("u1", "A"), ("u2", "B")})
    assert rounds(ratings, at=day(2), repeats=True)[0][1] == {("u1", "A"), ("u1", "B")}


@pytest.mark.parametrize("rule", ["latest", "mean", "sum", "max"])
def test_no_event_after_the_cut_changes_what_is_trained(rule):
    rng, events = random.Random(rule), purchases(count=150)
    cut = day(rng.randrange(30, 70))
    past = [event for event in events if event[3] <= cut]
    wanted = sqlsim.load(past, duplicates=rule)._db.rows("SELECT * FROM ratings")
    for way in (lambda rows: sqlsim.load(rows, duplicates=rule), None):
        # Any future at all: more repeats of the past, and other users, items and values.
        future = [
            (u, i, float(rng.randint(-9, 99)), cut + timedelta(seconds=rng.randint(1, 10**7)))
            for u, i, *_ in rng.sample(past, 30) + purchases(rng.random(), 30)
        ]
        rows = rng.sample(past + future, len(past + future))
        ratings = way(rows) if way else connected(rows, rating="v", duplicates=rule)
        [(states, _, _)] = rounds(ratings, at=cut)
        in_order = sorted(states, key=lambda state: state["rated_at"])
        assert {(s["id"], s["rater"], s["rated_at"]) for s in states} == {
            (u, i, t) for u, i, _, t in past
        }
        assert {(s["id"], s["rater"]): s["rating"] for s in in_order} == pytest.approx(
            {(u, i): v for u, i, v, _ in wanted}
        )


def test_successive_cuts_each_test_the_period_up_to_the_next():
    events, first = purchases(), {}
    for user, item, _, at in sorted(events, key=lambda event: event[3]):
        first.setdefault((user, item), at)
    began = sorted(first.values())
    cuts = [began[math.ceil(share * len(began)) - 1] for share in (0.5, 0.75)]
    found = rounds(sqlsim.load(events), cuts=2, test_share=0.25)
    for (_, test, trained), cut, until in zip(found, cuts, [cuts[1], day(999)], strict=True):
        assert trained == {pair for pair, at in first.items() if at <= cut}
        assert test == {pair for pair, at in first.items() if cut < at <= until}
    assert rounds(sqlsim.load(events), at=cuts[::-1]) == found


def test_each_users_latest():
    events = [(1, "a", 1), (1, "b", 2), (1, "c", 2), (1, "a", 3), (2, "a", 9), (2, "b", 9)]
    ratings = sqlsim.load(bare((user, item, 1, day(at)) for user, item, at in events))
    [(states, test, trained)] = rounds(ratings, split="latest")
    assert (test, trained) == ({(1, "b"), (1, "c")}, {(1, "a"), (2, "a"), (2, "b")})
    assert len(states) == 3
    assert rounds(ratings, split="latest", repeats=True)[0][1] == {(1, "a")}


def test_own_test_rows_take_only_their_own_time_and_later_from_training():
    events = purchases()
    ratings, later = sqlsim.load(events), [event for event in events if event[3] > day(80)]
    assert rounds(ratings, test=later) == rounds(ratings, at=day(80))
    [(_, test, trained)] = rounds(ratings, test=[event[:3] for event in later])
    assert (test, trained) == (pairs(later), pairs(events) - pairs(later))


def test_a_return_is_no_purchase():
    before = [(1, item, 2, day(1)) for item in (1, 2)]
    after = [(1, 1, -1, day(5)), (1, 2, 1, day(5)), (1, 3, 1, day(5)), (1, 3, -1, day(6))]
    ratings = connected(before + after, weight="v")
    assert rounds(ratings, at=day(2), repeats=True)[0][1] == {(1, 2)}
    assert rounds(ratings, test=[(1, 7, 1), (1, 8, -1)])[0][1] == {(1, 7)}
    with pytest.raises(sqlsim.Error, match=r"as \(user, item, weight\)"):
        rounds(ratings, test=[(1, 7)])


@pytest.mark.parametrize(
    ("column", "at"),
    [
        ("t::DATE", date(2024, 3, 1)),
        (
            "t AT TIME ZONE 'UTC'",
            day(60).replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-5))),
        ),
        ("t::TIMESTAMP_NS", "2024-03-01"),
        ("epoch(t)::BIGINT", 1709251200),
        ("epoch_ms(t)", "2024-03-01T00:00:00Z"),
        ("strftime(t, '%d/%m/%Y %H:%M')", "1 March 2024"),
    ],
)
def test_times_of_every_usual_type(column, at):
    events = purchases(count=60)
    [(states, test, trained)] = rounds(connected(events, column), at=at)
    assert trained == pairs(event for event in events if event[3] <= day(60))
    assert test == pairs(events) - trained
    assert {state["rated_at"] for state in states} == {t for *_, t in events if t <= day(60)}


@pytest.mark.parametrize("value", ["rating", "weight"])
def test_loaded_and_connected_events_evaluate_alike(value):
    events = purchases()
    rows = [dict(zip("uivt", event, strict=True)) for event in events]
    loaded = sqlsim.load(
        rows, sqlite3.connect(":memory:"), user="u", item="i", time="t", **{value: "v"}
    )
    ours, theirs = (
        each.evaluate(split="time", repeats=True)
        for each in (loaded, connected(events, **{value: "v"}))
    )
    assert [tuple(row) for row in ours] == [pytest.approx(tuple(row)) for row in theirs]
    assert ours.rounds == theirs.rounds


@pytest.mark.parametrize(("timed", "model"), [(False, None), (True, "recommender")])
def test_the_basket_test_asks_for_one_item_from_the_rest(timed, model):
    events = [
        (
            100 * user + (at - day(0)).days // 25,
            item,
            1,
            day((at - day(0)).days // 25 * 25 + user % 25),
        )
        for user, item, _, at in purchases()
    ]
    rows = bare(events) if timed else [event[:2] for event in events]
    ratings, baskets = sqlsim.load(rows), items_by_user(events)
    [(states, test, given)] = rounds(ratings, split="basket", test_share=0.2)
    hidden, rest = items_by_user(test), items_by_user(given)
    assert set(Counter(basket for basket, _ in test).values()) == {1}
    assert {each: hidden[each] | rest[each] for each in hidden} == {
        each: baskets[each] for each in hidden
    }
    trained = {state["id"] for state in states}
    assert not trained & hidden.keys()

    result = ratings.evaluate(model, split="basket", test_share=0.2, n=3)
    assert len(trained) + len(hidden) + result.rounds[0].alone == len(baskets)
    keep = [event for event in events if event[0] in trained]
    past = sqlsim.load(bare(keep) if timed else [event[:2] for event in keep])
    top = (past.recommender() if model else past.similarity()).build("top")
    lists = {each: [r.item for r in top.recommend(basket=rest[each], n=3)] for each in hidden}
    assert result[0][3:8] == pytest.approx(measures(lists, hidden, keep, 3))
    assert ("trending" in by_name(result)) == timed


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"at": "2030-01-01"}, "no test rows.*run from 2024-01-05"),
        ({"at": "01/02/2024"}, "at must be a date"),
        ({"at": "2024-02-01", "split": "kfold"}, 'at does not go with split="kfold"'),
        ({"cuts": 10}, "test_share must be between 0 and 1/10"),
        ({"repeats": True, "split": "kfold"}, 'split="time"'),
        ({"split": "basket", "of": "users"}, "no similar users"),
        ({"metrics": [("cosine", 10)]}, "name, parameters"),
        ({"grid": {"shrinkge": [1]}}, "'shrinkage'"),
        ({"metrics": "recommender", "only": "ratings"}, "no ratings"),
    ],
)
def test_a_mistake_is_named(options, named):
    with pytest.raises(sqlsim.Error, match=named):
        sqlsim.load(purchases(count=50)).evaluate(**options)
