"""Ratings that are no numbers, or awkward ones, never give a wrong score."""

import math

import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK
from tests.embedding.shops import check, near, on_files

pytestmark = on_files
UNUSABLE = [math.inf, -math.inf, 1.1e100, -1e300, 9e-101, 5e-324]


def test_unusable_ratings_are_left_out_and_counted_on_every_route(shop):
    bad = [None, math.nan, *UNUSABLE] + ["five", "", "4 stars", b"4"] * (shop.engine == "sqlite")
    # Some repeat a good pair, and some are all that a pair has.
    shop.insert("reviews", [(1, 101 + at % 7, rating) for at, rating in enumerate(bad)])
    for source in ({}, {"table": None, "query": "SELECT * FROM reviews"}):
        ratings = shop.ratings(**source)
        assert ratings.inspect().left_out == len(bad)
        check(ratings, TEXTBOOK, "adjusted_cosine", "users")
    ratings.similarity("pearson", of="users").create_view("live")
    assert shop.rows("SELECT score FROM live WHERE id = 1 AND neighbour_id = 5") == [
        (near(0.944911182523068),)
    ]


def test_load_and_add_refuse_them(blank, ratings):
    write = ratings.add if blank.engine == "sqlite" else sqlsim.load  # both read in one way
    for rating in (*UNUSABLE, "five"):
        with pytest.raises(sqlsim.Error, match="rating"):
            write([(9, 101, 1.0), (9, 102, rating)])
    assert ratings.add([(1, 101, 5.0), (9, 102, math.nan), (9, 103, None)]).left_out == 2
    for rating in (None, math.nan, *UNUSABLE, "five"):
        with pytest.raises(Exception, match=r"(?i)constraint|convert"):
            blank.insert("ratings", [(9, 101, rating, None)])
    assert ratings.inspect().rows == len(TEXTBOOK)


def test_a_sum_of_repeats_that_leaves_the_range_is_refused_by_load(blank):
    for db in (None, blank.connection):
        with pytest.raises(sqlsim.Error):
            sqlsim.load([(1, 1, 1e100), (1, 1, 1e100)], db=db, duplicates="sum")
    assert blank.names() == set()


@pytest.mark.parametrize(
    "scaled",
    [lambda r: r * 2e99, lambda r: r * 1e-100, lambda r: 2**30 + r / 2**10],
    ids=["huge", "tiny", "nearly equal"],
)
def test_a_correlation_is_the_same_at_any_scale(blank, scaled):
    blank.create(rows=[(user, item, min(scaled(r), 1e100)) for user, item, r in TEXTBOOK])
    for metric in ("pearson", "adjusted_cosine"):
        users = blank.ratings().similarity(metric, of="users")
        scores = reference.scores(TEXTBOOK, metric, "users")
        expected = {pair: (near(score), n) for pair, (score, n) in scores.items()}
        found = [
            blank.rows(users.sql()),
            [(id, *row) for id in range(1, 6) for row in users.neighbours(id)],
        ]
        for route in (None, "database"):
            users.build("top", route=route)
            found.append(blank.rows("SELECT id, neighbour_id, score, overlap FROM top"))
        for rows in found:
            assert {(a, b): (score, n) for a, b, score, n in rows} == expected
