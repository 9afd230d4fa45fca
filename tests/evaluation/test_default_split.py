"""With no split named, the data decides, and the models never do."""

import pytest

import sqlsim
from tests.evaluation.shoppers import bare, day, purchases

EVENTS = purchases()


def test_a_models_score_does_not_depend_on_its_company():
    ratings = sqlsim.load(bare(EVENTS))
    alone, beside = ratings.evaluate(), ratings.evaluate([None, "recommender"])
    assert alone[0].ndcg == beside[0].ndcg == ratings.evaluate(split="time")[0].ndcg
    assert (alone.split, alone.remarks[0]) == ("time", "Split by time.")
    assert ratings.evaluate(folds=2).split == "kfold"


@pytest.mark.parametrize("models", [None, "recommender"])
def test_it_is_random_when_too_few_users_span_the_cut(models):
    visits = [(user, (user + at) % 9, 1, day(user)) for user in range(40) for at in range(4)]
    result = sqlsim.load(bare([*visits, (0, 8, 1, day(50))])).evaluate(models)
    assert (result.split, len(result.rounds)) == ("kfold", 5)
    assert "too few users span a cut by time: 1." in str(result)


def test_it_is_random_with_no_times():
    result = sqlsim.load([row[:2] for row in EVENTS]).evaluate()
    assert result.remarks[0] == "Split at random, as there are no times."
