"""A live correlation first tries sums that are exact only for stars."""

import statistics

import pytest


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_few_awkward_ratings_among_stars_lose_no_accuracy(database, seed):
    items = {1: [1, 2, 4], 2: [1e9 + 1, 1e9 + 3, 1e9 + 2], 3: [5, 3, 2.5], 4: [0.7] * 3}
    rows = [(user, item, float(r)) for item in items for user, r in enumerate(items[item])]
    found = database.ratings(rows).similarity("pearson").neighbours(seed, 1)
    scores = {it: statistics.correlation(items[seed], items[it]) for it in {1, 2, 3} - {seed}}
    best = max(scores, key=scores.get)
    assert [tuple(each) for each in found] == [(best, pytest.approx(scores[best]), 3)]
