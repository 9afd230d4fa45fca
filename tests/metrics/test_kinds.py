"""Ratings say how good, weights how much, and bare pairs only that they exist."""

import pytest

import sqlsim
from sqlsim.models.metric.definition import define


@pytest.mark.parametrize(("kind", "has"), [("weights", "only weights"), ("pairs", "none")])
def test_a_metric_that_needs_ratings_names_those_that_fit(kind, has):
    with pytest.raises(sqlsim.Error, match=f"needs ratings, and this data has {has}.*bm25"):
        define("pearson", "items", kind, {})


@pytest.mark.parametrize(
    ("kind", "norms"), [("ratings", "overlap"), ("weights", "whole"), ("pairs", "whole")]
)
def test_cosines_own_choice_of_norms(kind, norms):
    chosen, named = (define("cosine", "items", kind, given) for given in ({}, {"norms": norms}))
    assert chosen.formula == named.formula


def test_one_bulk_order_does_not_decide_the_default_for_weights():
    rows = [(user, item, 1) for user in range(5) for item in ("tea", "cup")]
    rows += [(user, item, 1) for user in (5, 6, 7) for item in ("tea", "bolt")]
    rows += [(8, "tea", 5000), (8, "bolt", 5000)]
    score = sqlsim.load([row[:2] for row in rows]).similarity().between("cup", "tea")
    weighted = sqlsim.load(rows, weight=True)
    assert weighted.similarity().between("cup", "tea") == pytest.approx(score)
    assert weighted.similarity(exponent=1).between("cup", "tea") < score / 100
