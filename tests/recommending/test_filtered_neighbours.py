"""A filter on stored neighbours costs a lookup, however short it leaves the list."""

import logging

import pytest

import sqlsim
from tests.cases import random_ratings
from tests.embedding.shops import on_files

ROWS = [row[:2] for row in random_ratings(seed=3, users=12, items=14)]
ITEMS = range(101, 115)


@on_files
def test_short_lists_take_few_queries_and_read_no_ratings(database, caplog):
    ratings = database.ratings(ROWS)
    for model in (ratings.recommender(k=5).build("picks"), ratings.similarity().build("top", k=5)):
        each = [(id, *row) for id in ITEMS for row in model.neighbours(id, 1, among=[103])]
        with caplog.at_level(logging.DEBUG, "sqlsim"):
            caplog.clear()
            assert [row[:4] for row in model.neighbours_many(ITEMS, 1, among=[103])] == each != []
        assert sum("neighbour_id" in message for message in caplog.messages) <= 3
        assert database.table not in caplog.text
    with pytest.raises(sqlsim.UnknownId):
        model.neighbours(999, among=[103])
