"""Pair rules, against counts made by hand."""

import random
from itertools import permutations

import pytest

import sqlsim

DRAW = random.Random(2)
BASKETS = [{int(8 * DRAW.random() ** 2) for _ in range(DRAW.randint(1, 4))} for _ in range(20)]
ROWS = [(at, item, 1) for at, basket in enumerate(BASKETS) for item in basket]


def share(*items):
    return sum(basket >= {*items} for basket in BASKETS) / len(BASKETS)


@pytest.mark.parametrize("least", [(0.01, 0, 0), (0.15, 0, 0), (0.1, 0.5, 1)])
def test_rules_have_their_textbook_measures(database, least):
    measured = {
        (a, b): (share(a, b), share(a, b) / share(a), share(a, b) / share(a) / share(b))
        for a, b in permutations(range(8), 2)
        if share(a, b)
    }
    wanted = {
        pair: pytest.approx(values)
        for pair, values in measured.items()
        if all(value > bar - 1e-9 for value, bar in zip(values, least, strict=True))
    }
    ratings = database.ratings(ROWS)
    found = ratings.rules(min_support=least[0], min_confidence=least[1], min_lift=least[2])
    assert {row[:2]: row[3:] for row in found} == wanted != {}
    lifts = [round(row.lift, 9) for row in found]
    assert lifts == sorted(lifts, reverse=True)


def test_support_is_a_share():
    with sqlsim.load(ROWS) as ratings:
        assert ratings.rules(2) == ratings.rules()[:2]
        with pytest.raises(sqlsim.Error, match="share from 0 to 1"):
            ratings.rules(min_support=5)
