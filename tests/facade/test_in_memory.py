"""The database that `load` makes when it is given none."""

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import right_list


def test_ratings_in_memory_stay_one_to_a_pair():
    with sqlsim.load([*TEXTBOOK, (1, 101, 1.0)]) as ratings:
        ratings.similarity("pearson").create_view("near")
        with pytest.raises(sqlsim.Error, match="does not fit"):
            ratings.add([("someone", 101, 2.0)])
        for rating in (2.0, 0.7):
            assert ratings.add([(1, 101, rating), (1, 104, 4.0)]).loaded == 2
        rows = [row for row in TEXTBOOK if row[:2] != (1, 101)] + [(1, 101, 0.7), (1, 104, 4.0)]
        assert ratings.inspect().rows == len(rows)
        users = ratings.similarity("pearson", of="users")
        assert users.neighbours(1) == right_list(rows, "pearson", "users", 1)
