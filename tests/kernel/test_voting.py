"""Lists from votes, worked by hand."""

import pyarrow as pa

from sqlsim.kernel.voting import Ballot, recommend


def table(*rows):
    return pa.table(list(zip(*rows, strict=True)), [str(at) for at in range(len(rows[0]))])


def test_a_bonus_lifts_only_the_items_that_have_votes():
    owned = table((1, "tea", 2.0))
    links = table(("tea", "cup", 1.0), ("tea", "pot", 0.5), ("ink", "pen", 9.0))
    bonus = table(("pot", 1.5), ("pen", 7.0), ("new", 8.0))
    found = recommend(Ballot(owned, links, owned, bonus), 5, "score", 1, lambda _: None)
    assert found.select(["item_id", "score"]).to_pydict() == {
        "item_id": ["pot", "cup"],
        "score": [2.5, 2.0],
    }
