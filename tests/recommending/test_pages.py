"""What a shop's pages ask of a stored similarity: carts, paging, families and filters."""

import json

import pytest

import sqlsim
from tests.embedding.shops import on_duckdb, on_files, on_sqlite
from tests.recommending.test_recommend import baskets, items_of

# By cooccurrence, A votes 3 for B, 2 for C and 1 for D, and E votes 1 for F.
ROWS = baskets("A", "AB", "AB", "AB", "AC", "AC", "AD", "EF")
PRODUCTS = [("A", 1, None), ("B", 0, "bag"), ("C", 4, "bag"), ("D", 9, None), (None, 1, "bag")]


@pytest.fixture
def top(database):
    stored = database.ratings(ROWS).similarity("cooccurrence").build("top")
    text = database.types.get("TEXT", "TEXT")
    database.rows(f"CREATE TABLE products (sku {text}, stock INT, family {text})")
    database.insert("products", PRODUCTS)
    return stored


def scores(found):
    return [each[:2] for each in found]


def test_a_user_and_their_cart_vote_together(top):
    assert scores(top.recommend(1, basket=["E", "B", "A"])) == [("C", 2), ("D", 1), ("F", 1)]
    assert scores(top.recommend(99, basket=["E"])) == [("F", 1)]


def test_a_basket_may_carry_weights(top):
    found = top.recommend(basket={"A": 0.5, "E": 4, "D": 0})
    assert [each[:3] for each in found] == [("F", 4, ("E",)), ("B", 1.5, ("A",)), ("C", 1, ("A",))]
    with pytest.raises(sqlsim.Error, match="weight in a basket"):
        top.recommend(basket={"A": -1})


def test_pages_follow_each_other(top):
    assert [items_of(top.recommend(1, 2, offset=at)) for at in (0, 2, 4)] == [["B", "C"], ["D"], []]
    assert scores(top.popular(2, offset=1)) == [("B", 3), ("C", 2)]


def test_one_item_of_each_family(top):
    for one_per in ("SELECT sku, family FROM products", {"B": 1, "C": 1, "D": None}):
        assert items_of(top.recommend(1, 2, one_per=one_per)) == ["B", "D"]
    in_stock = "SELECT sku FROM products WHERE stock > 0"
    assert items_of(top.recommend(1, among=in_stock, one_per=one_per)) == ["C", "D"]
    assert items_of(top.popular(3, one_per=one_per)) == ["A", "B", "D"]


def test_exclude_takes_a_query_whose_nulls_hide_nothing(top):
    bags = "SELECT sku FROM products WHERE family = 'bag'"
    assert items_of(top.recommend(1, exclude=bags)) == ["D"]
    assert [each.id for each in top.neighbours("A", exclude=bags)] == ["D"]


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
@pytest.mark.parametrize(
    ("where", "values"),
    [
        ("stock > ? AND family = ?", (0, "bag")),
        ("stock > %s AND family LIKE 'b%%' AND family = %s", [0, "bag"]),
        ("family = $2 AND stock > $1", (0, "bag")),
        ("stock>:least AND family = :kind AND sku <> ':kind?'", {"least": 0, "kind": "bag"}),
        ("stock - %(n)s > 4 AND sku <> %(x)s AND stock < 9", {"n": -1, "x": "' OR 1 --"}),
    ],
)
def test_a_filter_takes_parameters_in_any_drivers_style(top, where, values):
    among = (f"SELECT sku FROM products WHERE {where}", values)
    assert items_of(top.recommend(1, among=among)) == ["C"]
    assert [each.id for each in top.neighbours("A", among=among)] == ["C"]


@on_sqlite
def test_parameters_that_do_not_match_are_named(top):
    for values, message in (((), "1 has no value"), ((1, 2), "more values"), ([[1]], "one value")):
        with pytest.raises(sqlsim.Error, match=message):
            top.recommend(1, among=("SELECT sku FROM products WHERE stock > ?", values))


@on_sqlite
def test_strangers_and_unknown_ids_read_no_ratings(database):
    def steps(crowd):
        rows = ROWS + [(100 + at, f"x{at % 9}") for at in range(crowd)]
        ratings = database.ratings([(*row, 1 + at % 5) for at, row in enumerate(rows)])
        database.connection.executescript("\n".join(ratings.inspect().missing_indexes))
        top, ticks = ratings.similarity().build("top", k=2), []
        database.connection.set_progress_handler(lambda: ticks.append(1), 50)
        assert top.recommend(99) == top.recommend(basket=[]) == top.popular() != []
        with pytest.raises(sqlsim.UnknownId):
            top.neighbours("unheard of")
        assert top.neighbours("A", among=["F"], complete=False) == []
        assert top.between("A", "F", complete=False) is None
        database.connection.set_progress_handler(None, 0)
        return len(ticks)

    assert steps(9000) < 1.2 * steps(900)


@on_files
def test_many_lists_with_a_filter_are_those_of_each_id(top):
    ids, among = ["A", "E", "B"], ["A", "D", "F"]
    each = [(id, *row) for id in ids for row in top.neighbours(id, 1, among=among)]
    assert [row[:4] for row in top.neighbours_many(ids, 1, among=among)] == each != []


def printed_list(database, sql, who, n):
    name = "basket" if isinstance(who, list) else "user"
    engine = type(database).__name__
    if engine == "Postgres":
        import psycopg

        cursor = psycopg.RawCursor(database.connection).execute(sql, [who, n])
    elif engine in ("MariaDB", "MySQL"):
        cursor = database.printed(sql, {name: who, "n": n})
    elif engine == "Spark":
        return [
            (r.item_id, r.score)
            for r in database.connection.sql(sql, {name: who, "n": n}).collect()
        ]
    else:
        value = json.dumps(who) if (engine, name) == ("SQLite", "basket") else who
        cursor = database.connection.execute(sql, {name: value, "n": n})
    names = [column[0] for column in cursor.description]
    rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
    return [(row["item_id"], pytest.approx(row["score"])) for row in rows]


def assert_printed_as_python(database, top, users, carts, **filters):
    for user in users:
        printed = printed_list(database, top.sql("recommend", **filters), user, 3)
        assert printed == scores(top.recommend(user, 3, **filters))
    for cart in carts:
        printed = printed_list(database, top.sql("basket", **filters), cart, 3)
        assert printed == scores(top.recommend(basket=cart, n=3, **filters))


@pytest.mark.parametrize("filters", [{}, {"among": "SELECT sku FROM products WHERE stock > 0"}])
def test_printed_lists_are_pythons(database, top, filters):
    assert_printed_as_python(database, top, [1, 8, 99], [["A", "E", "A"], ["new"]], **filters)


@on_files
def test_a_printed_list_has_one_place_for_a_filter(database, top):
    lines = top.sql("basket").splitlines()
    [at] = [at for at, line in enumerate(lines) if "Your own filter" in line]
    lines[at] = lines[at].partition("such as")[2]
    assert printed_list(database, "\n".join(lines), ["A"], 5) == [("C", 2), ("D", 1)]
    assert lines[0] == "-- cooccurrence, comparing items"


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_macros_of_lists(database, top):
    top.create_macro("for_user", "recommend", among="SELECT sku FROM products WHERE stock > 0")
    top.create_macro("for_cart", "basket")
    assert database.rows("SELECT item_id, score FROM for_user(1)") == [("C", 2), ("D", 1)]
    assert database.rows("SELECT item_id FROM for_cart(ARRAY['A', 'B'], n := 1)") == [("C",)]


@on_duckdb
def test_dbt_models_are_tables_made_from_the_named_source(database, top):
    import jinja2

    for form, columns, right in (
        ("dbt", "id, neighbour_id", ("A", "B")),
        ("dbt_lists", "user_id, item_id", (1, "B")),
    ):
        settings, models = {}, []
        sql = jinja2.Template(top.sql(form, k=1), undefined=jinja2.StrictUndefined).render(
            config=lambda settings=settings, **given: settings.update(given) or "",
            ref=lambda name, models=models: models.append(name) or name,
            var=lambda name, default: default,
        )
        assert (settings, models) == ({"materialized": "table"}, [database.table])
        assert database.rows(f"SELECT {columns} FROM ({sql}) ORDER BY ALL LIMIT 1") == [right]


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
def test_tables_of_lists_follow_their_model_and_their_filter(database, top):
    def lists():
        return database.rows("SELECT item_id FROM lists WHERE user_id = 1 ORDER BY rank")

    def stale():
        return {each.name for each in ratings.status() if each.stale}

    ratings = sqlsim.connect(database.connection)
    top.recommend_all("lists", among=("SELECT sku FROM products WHERE stock > ?", [0]))
    assert (lists(), stale()) == ([("C",), ("D",)], set())
    database.insert(database.table, [(1, "C")])
    assert stale() == {"top", "lists"}
    top.refresh()
    assert (lists(), stale()) == ([("D",)], set())
    database.rows("UPDATE products SET stock = 1")
    assert stale() == {"lists"}
    assert [(each.name, each.rebuilt) for each in ratings.refresh()] == [
        ("top", False),
        ("lists", True),
    ]
    assert (lists(), stale()) == ([("B",), ("D",)], set())


@on_files
def test_lists_of_a_live_similarity_are_refreshed_too(database):
    ratings = database.ratings(ROWS)
    ratings.similarity("cooccurrence").recommend_all("lists", n=1, exclude=["B"])
    database.insert(database.table, [(1, "C")])
    assert [each.name for each in sqlsim.connect(database.connection).refresh()] == ["lists"]
    assert database.rows("SELECT item_id FROM lists WHERE user_id = 1") == [("D",)]
