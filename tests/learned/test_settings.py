"""Settings are checked, chosen on held-out pairs, reported and kept."""

import random

import pytest

import sqlsim
from sqlsim.build import learning
from tests.learned.shoppers import history


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalti": 3}, "no setting 'penalti'.*Did you mean 'penalty'"),
        ({"penalty": 0}, "penalty must be a number from 0.001"),
        ({"penalty": float("nan")}, "penalty must be a number"),
        ({"candidates": 2.5}, "candidates must be a whole number"),
        ({"candidates": 10**6}, "up to 1000 or all"),
        ({"negatives": True}, "no setting 'negatives'"),
        ({"half_life": 0.1}, "half_life needs a time column"),
        ({"emphasis": 1}, "emphasis needs a rating or weight column"),
    ],
)
def test_a_wrong_setting_is_refused(shop, settings, message):
    with pytest.raises(sqlsim.Error, match=message):
        shop([(1, "a")]).recommender(**settings)


def test_too_little_data_gets_the_usual_settings(shop):
    picks = shop(history(users=20, items=20, each=5)).recommender(sharpness="1.1").build("picks")
    assert (
        picks.label == "recommender(penalty=40, relative_penalty=2, sharpness=1.1, candidates=64)"
    )


def crazes():
    """Nobody has a taste. Everyone takes one of three items, which change every 600 sales."""
    draw = random.Random(0)
    return [(draw.randrange(1500), at // 600 * 3 + draw.randrange(3), 1, at) for at in range(6400)]


def fads_and_tastes():
    """Tastes last. Just before the latest tenth, one item has a rush that does not."""
    rows = history(users=500, items=80, each=10)
    rush = int(len(rows) * 0.89)
    return rows + [(1000 + n, 80 + n % 10, 1, rush) for n in range(100)]


def test_the_trend_counts_for_as_much_as_it_foretells(shop):
    followers = shop(crazes(), time="at").recommender(blend=1).build("followers").parameters
    loyal = shop(fads_and_tastes(), time="at").recommender(blend=1).build("loyal").parameters
    assert followers["half_life"] <= 0.05 < loyal["half_life"]
    assert followers["blend"] == loyal["blend"] == 1


def test_weights_that_mislead_are_ignored_and_those_that_tell_are_used(shop):
    def emphasis(own, other):
        rows = [(u, i, own if u % 4 == i % 4 else other) for u, i, *_ in history(800, 120, each=6)]
        return shop(rows, weight="amount").recommender().build("picks").parameters["emphasis"]

    assert emphasis(own=1, other=50) == 0
    assert emphasis(own=50, other=1) >= 0.1


def test_large_data_is_chosen_for_on_some_of_its_users(shop, monkeypatch):
    monkeypatch.setattr(learning, "MOST_PAIRS", 2_000)
    assert shop(fads_and_tastes(), time="at").recommender().build("picks").recommend(7)
    monkeypatch.setattr(learning, "MOST_PAIRS", 100)  # too few users are left to choose by
    picks = shop(fads_and_tastes(), time="at").recommender().build("picks")
    assert picks.parameters["half_life"] == 0.05


def test_orders_that_never_come_back_are_chosen_for_too(shop):
    rows = [(order, item, 1, order) for order, item, *_ in history(3000, 80, each=4)]
    rush = [(5000 + n, 80 + n % 10, 1, 2650) for n in range(1000)]
    chosen = shop(rows + rush, time="at").recommender().build("picks").parameters
    assert chosen["blend"] < 1  # tastes last, and the rush did not
