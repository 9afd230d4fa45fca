"""`exclude` and `among` apply before the limit, live and stored."""

import random

import pandas
import pyarrow
import pytest

import sqlsim
from tests.cases import random_ratings
from tests.embedding.shops import on_files, right_list

pytestmark = on_files
ROWS = random_ratings(seed=3, users=12, items=14)
ITEMS = range(101, 115)


@pytest.fixture
def similarities(blank):
    blank.create(rows=ROWS)
    stock = [(sku, sku % 2) for sku in ITEMS]
    blank.create("products (sku INT, stock INT)", [*stock, (None, 1)])
    live = blank.ratings().similarity("euclidean")
    return live, live.build("top", k=3)


def test_random_filters_match_filtering_the_whole_list(similarities):
    rng = random.Random(1)
    for _ in range(12):
        id, k = rng.choice(ITEMS), rng.choice([1, 3, 5, None])
        exclude = rng.sample(ITEMS, rng.randint(0, 6))
        among = rng.choice([None, rng.sample(ITEMS, rng.randint(0, 12))])
        allowed = set(ITEMS if among is None else among) - set(exclude)
        expected = [row for row in right_list(ROWS, "euclidean", "items", id) if row[0] in allowed]
        live, top = similarities
        assert live.neighbours(id, k, exclude=iter(exclude), among=among) == expected[:k]
        filters = {"exclude": exclude, "among": among}
        assert top.neighbours(id, k, **filters, complete=True) == expected[:k]
        held = [row for row in right_list(ROWS, "euclidean", "items", id)[:3] if row[0] in allowed]
        assert top.neighbours(id, k, **filters) == held[:k]
        assert [row[1:4] for row in top.neighbours_many([id], k, **filters)] == held[:k]


def test_among_takes_a_query_that_follows_the_stock(blank, similarities):
    in_stock = "SELECT sku FROM products WHERE stock > 0;"
    everything = right_list(ROWS, "euclidean", "items", 101)
    for similarity, known in zip(similarities, (everything, everything[:3]), strict=True):
        odd = [row for row in known if row[0] % 2]
        assert similarity.neighbours(101, 4, among=in_stock) == odd[:4]
        assert all(each.item % 2 for each in similarity.recommend(basket=[101], among=in_stock))
    blank.rows("UPDATE products SET stock = 0")
    assert [each.neighbours(101, among=in_stock) for each in similarities] == [[], []]


def test_ids_that_cannot_exist_do_not_disturb_a_filter(similarities):
    first, second = right_list(ROWS, "euclidean", "items", 101, k=2)
    for similarity in similarities:
        assert similarity.neighbours(101, 1, exclude=[None, "gone", first[0]]) == [second]
        assert similarity.neighbours(101, among=[None, "gone", str(second[0])]) == [second]


def test_ids_may_be_a_drivers_rows_or_a_column(blank, similarities):
    rows = blank.rows("SELECT sku FROM products WHERE sku < 104")
    expected = [row for row in right_list(ROWS, "euclidean", "items", 101) if row[0] < 104]
    assert expected
    for among in (rows, {102, 103}, pandas.Series([102, 103]), pyarrow.array([102, 103])):
        assert similarities[0].neighbours(101, among=among) == expected
        assert similarities[1].neighbours(101, among=among, complete=True) == expected


def test_a_filter_that_would_be_misread_is_refused(similarities):
    for filters, message in (
        ({"among": "SELECT id FROM products"}, r"\bid\b"),  # id is a column of ours only
        ({"among": "SELECT * FROM products"}, "one column of ids, not sku, stock"),
        ({"among": "102"}, "put them in a list"),
        ({"among": pandas.DataFrame({"sku": [102]})}, "DataFrame is not an id"),
        ({"exclude": similarities[0].neighbours(101)}, "Neighbour is not an id"),
        ({"exclude": "SELECT * FROM products"}, "exclude must give one column"),
    ):
        for similarity in similarities:
            with pytest.raises(sqlsim.Error, match=message):
                similarity.neighbours(101, **filters)
