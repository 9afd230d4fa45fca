"""A weight says how much: nothing is disliked, and repeats add up."""

import pytest

import sqlsim
from tests.embedding.shops import right_list
from tests.recommending.test_recommend import items_of

QUANTITIES = [("a", "X", 1), ("a", "Y", 2), ("b", "X", 4), ("b", "Y", 1), ("c", "X", 3)]
QUANTITIES += [("c", "Y", 2), ("d", "X", 1)]


def weighted(database, rows):
    database.ratings(rows)
    columns = {"user": "who", "item": "what", "weight": "stars"}
    return sqlsim.connect(database.connection, database.table, **columns)


def test_a_small_quantity_is_no_dislike(database):
    live = weighted(database, QUANTITIES).similarity()
    assert items_of(live.recommend("d")) == items_of(live.build("top").recommend("d")) == ["Y"]


def test_repeats_add_up_and_a_return_takes_its_purchase_away(database):
    lines = [*QUANTITIES, ("a", "X", 2), ("d", "Y", 5), ("d", "Y", -5), ("e", "Y", -1)]
    totals = [("a", "X", 3), *QUANTITIES[1:]]
    live = weighted(database, lines).similarity("bm25")
    right = right_list(totals, "bm25", "items", "X")
    assert live.neighbours("X") == right
    for route in database.routes:
        assert live.build("top", route=route).neighbours("X") == right


def test_loaded_weights_stay_weights_and_add_up(tmp_path):
    sqlsim.load(QUANTITIES, db=tmp_path / "plays.db", weight=True).close()
    with sqlsim.connect(tmp_path / "plays.db") as ratings:
        ratings.add([("a", "X", 2)])
        assert not ratings.has_ratings
        totals = [("a", "X", 3), *QUANTITIES[1:]]
        right = right_list(totals, "cosine", "items", "X", norms="whole")
        assert ratings.similarity("cosine").neighbours("X") == right
        with pytest.raises(sqlsim.Error, match="only weights"):
            ratings.similarity("pearson")


@pytest.mark.parametrize("engine", ["sqlite"])
def test_summing_bare_pairs_counts_them(database):
    rows = [(1, "X"), (1, "X"), (1, "X"), (1, "Y")]
    for ratings in (sqlsim.load(rows, duplicates="sum"), database.ratings(rows, duplicates="sum")):
        assert ratings.similarity("cosine").explain("X", "Y").shared == [(1, 3, 1, 3, 1)]


def test_ratings_that_are_all_1_never_pass_for_perfect_matches():
    pairs = [(1, "A"), (1, "B"), (2, "A"), (2, "B"), (3, "A"), (3, "C"), (4, "C"), (5, "C")]
    with pytest.raises(sqlsim.Error, match="rating=False"):
        sqlsim.load([(*pair, 1) for pair in pairs]).similarity("cosine")


def test_a_column_is_a_rating_or_a_weight(database):
    with pytest.raises(sqlsim.Error, match="not both"):
        database.ratings(QUANTITIES, weight="stars")
