"""Evaluation with kinds of event, by what comes next, and among new items."""

from contextlib import closing

import pytest

import sqlsim
from sqlsim.evaluation.splits import divisions
from sqlsim.evaluation.timeline import make_timeline
from sqlsim.evaluation.trial import Trial
from sqlsim.source.dataset import locate
from sqlsim.source.snapshot import Snapshot

DEEDS = ["buy a", "view b", "view c", "buy b", "view b", "view d"]  # on days 1 to 6
ROWS = [
    {"user": "u", "event": kind, "item": item, "time": f"2024-01-0{day}"}
    for day, (kind, item) in enumerate(map(str.split, DEEDS), 1)
]
USUAL = {"cuts": 1, "test_share": 0.1, "folds": None, "seed": 0, "repeats": False, "n": 10}


@pytest.mark.parametrize(
    ("split", "at", "test", "among", "days"),
    [
        ("time", "2024-01-02", None, None, [2]),
        ("latest", None, None, None, [2, 3]),
        ("items", None, None, ["b"], [3, 6]),
        (None, None, [("u", "b")], None, [2, 3, 5, 6]),
    ],
)
def test_training_knows_only_earlier_views_and_a_view_is_no_hit(split, at, test, among, days):
    ratings = sqlsim.load(ROWS, goal="buy", attributes={"a": "tea", "b": "tea"})
    trial = Trial.checked(split, at, test, **USUAL, method="baseline", only=None, among=among)
    inputs = ("evidence", "attributes")
    with closing(Snapshot(locate(ratings._db, ratings._source, True, inputs))) as data:
        rounds = divisions(data, make_timeline(data, True), trial)
        training, *_ = next(rounds)
        assert sorted(row[2].day for row in training.rows("evidence")) == days
        assert training.db.rows("SELECT item_id FROM test") == [("b",)]
        assert len(training.words.rows("source")) == 2


def test_new_items_are_found_by_their_words():
    rows = [(user, f"{user % 3}-{size}") for user in range(9) for size in "sml"]
    ratings = sqlsim.load(rows, attributes={item: f"design{item[0]}" for _, item in rows})
    metrics = [None, "default:by=attributes"]
    found = ratings.evaluate(metrics, split="items", among=["0-l", "1-l", "2-l"], n=1)
    assert [each.ndcg for each in found][:2] == [0, 1]
    assert ratings.evaluate(metrics, split="items", test_share=0.2).rounds[0].new_items == 6


def test_the_next_item_is_found_by_what_follows():
    rows = [(user, user + step, 1, step + 1) for user in range(20) for step in range(4)]
    found = sqlsim.load(rows, rating=False).evaluate("follows", split="latest", n=1)
    assert found[0].ndcg == pytest.approx(19 / 20)  # nobody has the last item before its test
