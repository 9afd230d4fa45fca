"""Ids come back as they went in, and join to the application's tables."""

from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import check, near, on_files, on_sqlite, right_list

UUIDS = [UUID(int=n * 0x24924924924924924924924924924924 + n) for n in range(7)]
TEXTS = ["007", "7", "7.0", "a", "A", "a ", ""]


def with_items(ids):
    return [(user, ids[item - 101], rating) for user, item, rating in TEXTBOOK]


@pytest.mark.parametrize(
    ("engine", "declared", "ids"),
    [
        ("sqlite", "BIGINT", [2**63 - n for n in range(1, 7)] + [-(2**63)]),
        ("sqlite", "TEXT COLLATE NOCASE", TEXTS),
        ("sqlite", "", TEXTS),
        ("sqlite", "BLOB", [each.bytes for each in UUIDS]),
        ("duckdb", "BIGINT", [2**31 - n for n in range(1, 7)] + [-(2**31)]),
        ("duckdb", "BIGINT", [2**31 - n for n in range(6)] + [2**32 + 2**31 - 1]),
        ("duckdb", "UBIGINT", [2**64 - n for n in range(1, 7)] + [0]),
        ("duckdb", "VARCHAR COLLATE NOCASE", TEXTS),
        ("duckdb", "ENUM('g', 'f', 'e', 'd', 'c', 'b', 'a')", list("abcdefg")),
        ("duckdb", "UUID", UUIDS),
        ("duckdb", "DECIMAL(10,2)", [Decimal(n) / 4 for n in range(7)]),
    ],
)
def test_ids_keep_their_type_and_value(blank, declared, ids):
    rows = with_items(ids)
    blank.rows(f"CREATE TABLE reviews (customer_id INT, sku {declared}, stars DOUBLE)")
    blank.insert("reviews", rows)
    ratings = blank.ratings()
    check(ratings, rows)
    top = ratings.stored("checked")
    assert {type(each.id) for each in top.neighbours(ids[0])} == {type(ids[0])}
    assert {each.id for each in top.neighbours(ids[0], exclude=[ids[1]])} == set(ids[2:])
    assert {each.item for each in top.recommend(1)} <= set(ids[3:])
    joined = "SELECT count(DISTINCT neighbour_id) FROM checked JOIN reviews ON neighbour_id = sku"
    assert blank.rows(joined) == [(7,)]

    # User 1 rated items 101 to 103, which are 104's voters.
    votes = {id: score for id, score, _ in top.neighbours(ids[3])}
    weights = [votes[id] for id in ids[:3]]
    predicted = top.predict(1, ids[3], method="weighted_mean").rating
    assert predicted == near(np.average([5, 3, 2.5], weights=weights))

    blank.rows("DELETE FROM reviews WHERE customer_id = 3")
    top.refresh()
    left = [row for row in rows if row[0] != 3]
    assert top.neighbours(ids[0]) == right_list(left, "euclidean", "items", ids[0])


@on_sqlite
@pytest.mark.parametrize(
    ("declared", "ids"),
    [
        ("", [1, "1", 2, "two", 2.5, b"1", 2**60 + 1]),
        ("", ["a", "b", "c", b"a", b"b", b"c", "d"]),
        ("", [1, 2, 3, 4, 5, 6.5, 2**60 + 1]),
        ("INTEGER", [1, 2, "85123A", 4, "POST", 6.5, 7]),
        ("TEXT", ["a", "b", "c", b"a", b"b", b"c", "d"]),
    ],
)
def test_a_sqlite_column_of_mixed_types(blank, declared, ids):
    blank.create(f"reviews (customer_id INT, sku {declared}, stars DOUBLE)", with_items(ids))
    live = blank.ratings().similarity("euclidean")
    for similarity in (live, live.build("top")):
        for at, id in enumerate(ids):
            expected = right_list(TEXTBOOK, "euclidean", "items", 101 + at)
            found = {each.id: each[1:] for each in similarity.neighbours(id)}
            assert found == {ids[other - 101]: (score, n) for other, score, n in expected}
    assert blank.rows("SELECT count(*) FROM top WHERE id NOT IN (SELECT sku FROM reviews)") == [
        (0,)
    ]
    assert len(live.neighbours(np.array(ids, object)[0], among=ids[1:3])) == 2


@on_sqlite
def test_numpy_ids_in_a_column_of_no_one_type(blank):
    blank.create("reviews (customer_id, sku, stars)", [*TEXTBOOK, (9, "gift", 1)])
    items = blank.ratings().similarity("cosine")
    assert [each.id for each in items.neighbours(np.int64(101), among=np.array([103]))] == [103]


@on_files
def test_an_id_from_a_url_or_an_array_finds_its_integer(shop):
    items = shop.ratings().similarity("cosine")
    expected = right_list(TEXTBOOK, "cosine", "items", 101)
    for similarity in (items, items.build("top")):
        for id in ("101", 101.0, np.int32(101)):
            assert similarity.neighbours(id) == expected
        for id in ("abc", 101.5, 10**50, None, True, float("nan"), [101], "1 OR 1=1"):
            with pytest.raises(sqlsim.UnknownId):
                similarity.neighbours(id)


@on_sqlite
def test_a_uuid_finds_the_bytes_or_hex_digits_that_a_framework_keeps(blank):
    for table, kept in (("in_bytes", lambda id: id.bytes), ("in_hex", lambda id: id.hex)):
        declared = "BLOB" if table == "in_bytes" else "char(32)"
        rows = with_items([kept(each) for each in UUIDS])
        blank.create(f"{table} (customer_id INT, sku {declared}, stars DOUBLE)", rows)
        live = blank.ratings(table).similarity("cosine")
        for similarity in (live, live.build("top")):
            found = similarity.neighbours(UUIDS[0], exclude=UUIDS[2:])
            assert [each.id for each in found] == [kept(UUIDS[1])]
