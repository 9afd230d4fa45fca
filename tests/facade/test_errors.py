"""A wrong name gets an error that repeats it and offers the near ones."""

import pytest

import sqlsim
from tests.embedding.shops import on_files


@on_files
def test_a_wrong_name_is_named_with_its_near_choices(shop):
    shop.create("films (viewer TEXT, film TEXT)", [("Ann", "007"), ("Ann", "Up"), ("Bob", "Up")])
    ratings = shop.ratings()
    films = shop.ratings("films", user="viewer", item="film", rating=None)
    items = ratings.similarity("pearson")
    top = items.build("similar_items")
    folder = shop.path.parent
    (folder / "ratings.csv").write_text("1,2,3\n")
    mistakes = [
        (lambda: ratings.similarity("person"), "person", "'pearson'"),
        (lambda: ratings.similarity("pearson", shrinkge=1), "shrinkge", "'shrinkage'"),
        (lambda: ratings.similarity("cosine", norms="all"), "all", "whole"),
        (lambda: ratings.similarity(of="user"), "user", "'users'"),
        (lambda: films.similarity("pearson"), "pearson", "jaccard"),
        (lambda: items.neighbours(108), "108", "107"),
        (lambda: items.neighbours("Up"), "Up", "ids are numbers. To ask by title"),
        (lambda: items.between(101, 100), "100", "101"),
        (lambda: top.neighbours(108), "108", "107"),
        (lambda: top.between(101, 108), "108", "107"),
        (lambda: films.similarity().neighbours("7"), "'7'", "'007'"),
        (lambda: films.similarity(of="users").neighbours("bob"), "bob", "'Bob'"),
        (lambda: items.neighbours(101, k=0), "0", "from 1"),
        (lambda: items.sql("neighbors"), "neighbors", "'neighbours'"),
        (lambda: items.build("top", route="sqll"), "sqll", "'sql'"),
        (lambda: shop.ratings("review"), "review", "'reviews'"),
        (lambda: shop.ratings(rating="star"), "star", "'stars'"),
        (lambda: shop.ratings(item="customer_id"), "customer_id", "two columns"),
        (lambda: shop.ratings(None, query="SELECT sku FROM reviews"), "customer_id", "sku"),
        (lambda: shop.ratings(duplicates="lastest"), "lastest", "'latest'"),
        (lambda: ratings.stored("similar_item"), "similar_item", "'similar_items'"),
        (lambda: ratings.drop("similar_item"), "similar_item", "'similar_items'"),
        (lambda: sqlsim.connect(folder / f"shoop.{shop.engine}"), "shoop", shop.path.name),
        (lambda: sqlsim.load(folder / "rating.csv"), "rating.csv", "ratings.csv"),
        (lambda: sqlsim.load([(1, 2)], seperator=";"), "seperator", "'separator'"),
        (lambda: sqlsim.load([(1, 2)], db=folder / "none" / "a.db"), "none", "Create it"),
    ]
    for mistake, wrong, offered in mistakes:
        with pytest.raises(sqlsim.Error) as raised:
            mistake()
        assert wrong in str(raised.value)
        assert offered in str(raised.value)
    assert not list(folder.glob("shoop*"))


@on_files
def test_an_id_with_ratings_and_no_neighbours_is_no_error(shop):
    shop.insert("reviews", [(9, 999, 3.0), (9, 998, None)])
    items = shop.ratings().similarity("cosine")
    for similarity in (items, items.build("top")):
        assert (similarity.neighbours(999), similarity.between(999, 101)) == ([], None)
        with pytest.raises(sqlsim.UnknownId):
            similarity.neighbours(998)


@on_files
def test_with_no_table_named_the_error_lists_them(shop):
    with pytest.raises(sqlsim.Error, match=r"Name the table.*reviews"):
        sqlsim.connect(shop.connection)
