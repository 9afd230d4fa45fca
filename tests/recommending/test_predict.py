import random

import pytest

import sqlsim
from tests.cases import TEXTBOOK

SURPRISE = {
    "weighted_mean": "KNNBasic",
    "mean_centred": "KNNWithMeans",
    "z_score": "KNNWithZScore",
    "baseline": "KNNBaseline",
}


def tie_free(seed):
    rng = random.Random(seed)
    cells = [(user, 100 + item) for user in range(14) for item in range(12)]
    rng.shuffle(cells)
    return [(*cell, round(rng.uniform(1, 5), 4)) for cell in cells[:130]], cells[130:]


def test_the_textbook_prediction(database):
    users = database.ratings(TEXTBOOK).similarity("pearson", of="users")
    for similarity in (users, users.build("best", k=2)):
        prediction = similarity.predict(1, 104, k=2, method="weighted_mean")
        assert prediction == (pytest.approx(4.257081, abs=1e-6), 2, "neighbours", 1, 104)


@pytest.mark.parametrize("of", ["users", "items"])
@pytest.mark.parametrize("method", SURPRISE)
def test_predictions_equal_surprise(database, method, of):
    surprise = pytest.importorskip("surprise")
    pandas = pytest.importorskip("pandas")
    rows, pairs = tie_free(method)
    frame = surprise.Dataset.load_from_df(pandas.DataFrame(rows), surprise.Reader())
    options = {"name": "pearson", "user_based": of == "users", "min_support": 3}
    peer = getattr(surprise, SURPRISE[method])(k=3, sim_options=options, verbose=False)
    peer.fit(frame.build_full_trainset())

    similarity = database.ratings(rows).similarity("pearson", of=of, min_overlap=3)
    ours = similarity.predict_many(pairs, k=3, method=method, scale=(1, 5))
    assert [(each.user, each.item) for each in ours] == pairs
    assert sum(each.support == 3 for each in ours) > len(pairs) / 2
    for prediction in ours:
        theirs = peer.predict(prediction.user, prediction.item)
        assert prediction.support == theirs.details.get("actual_k", 0)
        if prediction.support:
            assert prediction.rating == pytest.approx(theirs.est, abs=1e-9)


def test_neighbours_who_disagree_do_not_vote(database):
    opposed = [(user, item, 4 - item) for user in (2, 3) for item in (1, 2, 3)]
    rows = [(1, 1, 1), (1, 2, 2), (1, 3, 3), *opposed, (2, 9, 5), (3, 9, 5)]
    users = database.ratings(rows).similarity("pearson", of="users")
    prediction = users.predict(1, 9, method="weighted_mean")
    assert (prediction.support, prediction.basis) == (0, "baseline")
    assert prediction.rating < 4


def test_new_ids_get_the_baseline(database):
    items = database.ratings(TEXTBOOK).similarity(of="items")
    both, user, item, again = items.predict_many([("nobody", 999), (99, 107), (2, 999), (99, 107)])
    assert {each.basis for each in (both, user, item)} == {"baseline"}
    assert both.rating == pytest.approx(75 / 21)
    assert user.rating > both.rating > item.rating  # 107 is rated high, and user 2 rates low
    assert again == user
    assert items.predict_many([]) == []


def test_a_prediction_stays_on_the_scale(database):
    rows = [(1, 1, 4), (1, 2, 5), (2, 1, 1), (2, 2, 2), (2, 3, 5)]
    users = database.ratings(rows).similarity("pearson", of="users")
    assert users.predict(1, 3, method="mean_centred").rating == 5
    unclipped = users.predict(1, 3, method="mean_centred", scale=(0, 10))
    assert unclipped.rating == pytest.approx(4.5 + 5 - 8 / 3)


def test_a_stored_table_picks_neighbours_before_looking_at_the_item(database):
    users = database.ratings(TEXTBOOK).similarity("pearson", of="users")
    assert users.predict(1, 105, k=1, method="weighted_mean").rating == 3.5  # from user 5
    assert users.build("best", k=1).predict(1, 105).basis == "baseline"  # user 4 lacks it


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda s: s.predict(1, 104, method="zscore"), "z_score"),
        (lambda s: s.predict(1, 104, k=0), "k must"),
        (lambda s: s.predict(1, 104, scale=(5, 1)), "scale"),
        (lambda s: s.predict_many([1, 104]), "tuples"),
    ],
)
def test_a_mistake_is_named(call, named):
    with pytest.raises(sqlsim.Error, match=named):
        call(sqlsim.load(TEXTBOOK).similarity())


def test_purchases_have_no_ratings_to_predict():
    with pytest.raises(sqlsim.Error, match="recommend"):
        sqlsim.load([(1, 1), (1, 2)]).similarity().predict(1, 2)
