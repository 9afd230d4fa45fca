"""`status` notices when something that a stored table or a macro needs has gone."""

import pytest

from tests.cases import TEXTBOOK

LOSSES = {
    "DELETE FROM sqlsim_items_near": "emptied",
    "DELETE FROM sqlsim_items_near WHERE rank = 1": "changed",
    "DROP TABLE sqlsim_items_near": "dropped",
    "DELETE FROM sqlsim_settings_near": "emptied",
}


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_companion_is_shown_and_a_refresh_mends_it(database, loss):
    ratings = database.ratings(TEXTBOOK)
    near = ratings.similarity("cosine").build("near")
    popular = near.popular()
    database.rows(loss)
    [status] = ratings.status()
    assert status.stale
    assert f"has been {LOSSES[loss]}" in status.problem
    near.refresh()
    assert near.popular() == popular
    assert [(each.stale, each.problem) for each in ratings.status()] == [(False, None)]


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_a_macro_that_no_longer_works_is_shown(database):
    def broken():
        return {each.name for each in ratings.status() if each.kind == "macro" and each.problem}

    ratings = database.ratings(TEXTBOOK)
    ratings.similarity("pearson").create_macro("live")
    near = ratings.similarity("cosine").build("near")
    for form in ("neighbours", "recommend", "basket"):
        near.create_macro(f"by_{form}", form)
    assert broken() == set()
    database.rows(f"ALTER TABLE {database.table} RENAME stars TO points")
    assert broken() == {"live", "by_recommend"}
    near.drop()
    assert broken() == {"live", "by_recommend", "by_neighbours", "by_basket"}
