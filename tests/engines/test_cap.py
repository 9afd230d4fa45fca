"""max_per_user keeps the same ratings on every engine and route."""

import pytest

from tests import reference
from tests.cases import random_ratings
from tests.metrics.test_conformance import all_pairs, build, check_live, expected_pairs

ROWS = random_ratings(seed=5)
TIMED = [(*row, at * 7 % 5) for at, row in enumerate(ROWS)]


def capped(rows, most):
    """The latest, then the highest, then the lowest item id."""
    ordered = sorted(rows, key=lambda row: (-sum(row[3:]), -row[2], row[1]))
    users = {row[0] for row in rows}
    return [row[:3] for user in users for row in [r for r in ordered if r[0] == user][:most]]


@pytest.mark.parametrize(
    ("rows", "of"), [(ROWS, "users"), (TIMED, "items")], ids=["plain", "timed"]
)
def test_only_the_kept_ratings_count(database, rows, of):
    kept = capped(rows, 4)
    ratings = database.ratings(rows, max_per_user=4)
    assert ratings.inspect().over_cap == len(rows) - len(kept) > 0
    similarity = ratings.similarity("cosine", of=of, norms="whole")
    pairs = expected_pairs(kept, "cosine", of, {"norms": "whole"})
    assert all_pairs(database.rows(similarity.sql())) == pairs
    check_live(similarity, reference.neighbours(kept, "cosine", of, norms="whole"), min(pairs)[0])
    for route in database.routes:
        assert all_pairs([row[:4] for row in build(database, similarity, 99, route)]) == pairs


def test_an_item_past_the_cap_is_still_seen(database):
    rows = [(1, "A"), (1, "B"), (1, "Z"), (2, "A"), (2, "Z"), (3, "A"), (3, "C")]
    items = database.ratings(rows, max_per_user=2).similarity()
    for similarity in (items, items.build("best")):
        assert [each.item for each in similarity.recommend(1)] == ["C"]
