"""Items compared by the words that describe them."""

import sqlite3

import duckdb
import pytest
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

import sqlsim
from tests import reference

PRODUCTS = {1: "Red teapot, large", 2: "BLUE TEAPOT", 3: "red mug", 4: "spoon", 9: "large teapot"}
WORDS = [(word, id) for id in PRODUCTS for word in PRODUCTS[id].lower().replace(",", "").split()]
SALES = [(1, 1), (1, 4), (2, 2), (3, 5)]


def shop(database):
    database.table = "products"
    database.create(["sku BIGINT", f"title {database.types.get('TEXT', 'TEXT')}"], False)
    database.insert("products", PRODUCTS.items())
    return database.ratings(SALES, attributes="products")


def scored(neighbours):
    return [(each.id, pytest.approx(each.score), each.overlap) for each in neighbours]


@pytest.mark.parametrize(
    ("metric", "same"), [(None, ("tfidf", {"smooth": True})), ("jaccard", ("jaccard", {}))]
)
def test_live_and_stored_neighbours_are_those_of_the_words(database, metric, same):
    alike = shop(database).similarity(metric, by="attributes")
    expected = reference.neighbours(WORDS, same[0], "items", **same[1])
    for model in alike, *(alike.build(database.name(), route=each) for each in database.routes):
        assert scored(model.neighbours(9)) == expected[9]
        assert [each.item for each in model.recommend(2)] == [9, 1]
    assert alike.neighbours(4) == alike.neighbours(5) == []
    with pytest.raises(sqlsim.UnknownId):
        alike.neighbours(6)


def test_a_refresh_notices_a_new_product_but_not_a_reload(database):
    stored = shop(database).similarity(by="attributes").build("alike")
    assert not stored.refresh().rebuilt
    database.insert("products", [(10, "Spoon")])
    assert stored.refresh().rebuilt
    assert database.rows("SELECT neighbour_id FROM alike WHERE id = 10") == [(4,)]
    database.rows("DELETE FROM products" if len(database.routes) > 1 else "TRUNCATE TABLE products")
    with pytest.raises(sqlsim.Error, match="no attributes"):
        stored.refresh()


def test_what_cannot_work_says_why(database):
    ratings = shop(database)
    with pytest.raises(sqlsim.Error, match="Build a table"):
        ratings.similarity(by="attributes").create_view("alike")
    for metric, of in ("pearson", "items"), ("follows", "items"), (None, "users"):
        with pytest.raises(sqlsim.Error, match="by their words"):
            ratings.similarity(metric, of, by="attributes")
    with pytest.raises(sqlsim.Error, match="attributes="):
        database.ratings(SALES).similarity(by="attributes")
    with pytest.raises(sqlsim.Error, match="first column"):
        backwards = "SELECT title, sku FROM products"
        database.ratings(SALES, attributes=backwards).similarity(by="attributes").neighbours(1)


def unsold(attributes):
    connection = duckdb.connect()
    connection.execute("CREATE TABLE ratings (user_id INTEGER, item_id INTEGER)")
    return sqlsim.connect(connection, attributes=attributes)


@pytest.mark.parametrize(
    "text",
    [
        "id,tag1,tag2\n1,Sci-Fi,Drama\n2,sci-fi,Lo-Fi\n",
        "id,tags\n1,Sci-Fi|Drama\n2,sci-fi; Lo-Fi\n",
        "1,Sci-Fi\n1,Drama\n2,sci-fi\n2,Lo-Fi\n",
    ],
)
def test_a_file_in_any_shape_is_remembered_and_needs_no_events(tmp_path, text):
    (file := tmp_path / "products.csv").write_text(text)
    stored = unsold(file).similarity("jaccard", by="attributes").build("alike")
    assert stored.between(1, 2) == pytest.approx(1 / 3)
    file.write_text(text + "3,drama\n")
    assert stored.refresh().rebuilt
    assert stored.between(3, 1, complete=False) == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    ("a", "b", "shared"),
    [
        ("Große STRASSE", "straße", ["strasse"]),
        ("ЧАЙНИК красный", "чайник", ["чайник"]),
        ("cafe\N{COMBINING ACUTE ACCENT}", "CAFÉ cafe", ["café"]),
        ("लाल चाय", "चाय लील", ["चाय"]),
        ("C++ AB-12.5 (new).", ["c", "ab-12.5", "ab", "new"], ["ab-12.5", "new"]),
        ("红色茶壶", "红色杯子", []),
    ],
)
def test_words(a, b, shared):
    working = unsold({1: a, 2: b}).similarity(by="attributes").explain(1, 2)
    assert [each.rater for each in working.shared] == shared


def test_a_model_gives_its_key_and_its_text():
    class Base(DeclarativeBase):
        pass

    class Product(Base):
        __tablename__ = "products"
        title: Mapped[str]
        stock: Mapped[int]
        id: Mapped[int] = mapped_column(primary_key=True)

    connection = sqlite3.connect(":memory:")
    connection.executescript("""CREATE TABLE ratings (user_id INTEGER, item_id INTEGER);
        CREATE TABLE products (title, stock, id);
        INSERT INTO products VALUES ('mug', 5, 1), ('mug', 6, 2), ('tea', 5, 3)""")
    alike = sqlsim.connect(connection, attributes=Product).similarity(by="attributes")
    assert alike.neighbours(1) == [(2, 1, 1)]


def test_numbers_match_only_in_their_own_column():
    rows = [{"id": 1, "brand": 7, "aisle": 8}, {"id": 2, "brand": 8, "aisle": 7}]
    alike = unsold([*rows, {"id": 3, "brand": 7.0, "aisle": None}]).similarity(by="attributes")
    assert [each.id for each in alike.neighbours(1)] == [3]
