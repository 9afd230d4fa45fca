"""The form `page` takes all that Python's `recommend` does, and gives the same rows."""

import json

import pytest

import sqlsim
from tests.embedding.shops import on_duckdb
from tests.recommending.test_boosts import FAMILIES, PROMOTED, promote
from tests.recommending.test_full_pages import on_servers_too, timed_shop
from tests.recommending.test_pages import ROWS

IN_CATEGORY = """SELECT sku FROM products
    WHERE stock >= CAST(:fewest AS DECIMAL) AND coalesce(products.family, ':none') <> :hidden"""
USUAL = {"user": None, "basket": None, "weights": None, "n": 4, "offset": 0, "repeats": False}
REQUESTS = [
    {"user": 5},
    {"user": 5, "repeats": True, "offset": 3, "fewest": 0},
    {"basket": ["s01", "s07"], "weights": [0.25, 4.0], "hidden": "q"},
    {"user": 10, "basket": ["s02", "s03"], "weights": [2.0], "n": 30},
    {"user": 99, "basket": []},
]


def run(database, sql, values):
    engine = type(database).__name__
    if engine == "Postgres":
        import psycopg

        return psycopg.RawCursor(database.connection).execute(sql, [*values.values()]).fetchall()
    if engine in ("MariaDB", "MySQL"):
        return list(database.printed(sql, values))
    if engine == "SQLite":
        values = {k: json.dumps(v) if isinstance(v, list) else v for k, v in values.items()}
    return database.connection.execute(sql, values).fetchall()


def in_python(picks, user, basket, weights, n, offset, repeats, **filters):
    weighted = basket and dict(zip(basket, [*(weights or []), 1, 1], strict=False))
    found = picks.recommend(user, n, basket=weighted, offset=offset, repeats=repeats, **filters)
    return [
        (item, pytest.approx(score), basis, rank, *(*because, None, None, None)[:3])
        for rank, (item, score, because, basis) in enumerate(found, offset + 1)
    ]


@on_servers_too
@pytest.mark.parametrize("more", [{}, {"one_per": FAMILIES, "boost": PROMOTED}])
def test_printed_pages_and_macros_are_pythons(database, more):
    picks, *_ = timed_shop(database)
    promote(database, [("s20", 50.0), ("s00", 0.1)])
    sql = picks.sql("page", among=IN_CATEGORY, **more)
    if has_macros := type(database).__name__ in ("DuckDB", "Postgres"):
        picks.create_macro("shop_page", "page", among=IN_CATEGORY, **more)
    for request in REQUESTS:
        values = USUAL | {"fewest": 1, "hidden": "p"} | request
        among = (IN_CATEGORY, values)
        right = in_python(picks, *[*values.values()][:6], among=among, **more)
        assert run(database, sql, values) == right != []
        if has_macros:
            names = {"user": "visitor", "offset": "skip"}
            given = ", ".join(
                f"{names.get(name, name)} := {'ARRAY' * isinstance(value, list)}{value!r}"
                for name, value in values.items()
                if value not in (None, [])
            )
            assert database.rows(f"SELECT * FROM shop_page({given})") == right


@on_servers_too
@pytest.mark.parametrize("of", ["items", "users"])
def test_a_similaritys_page_and_a_filter_that_reads_the_user(database, of):
    top = database.ratings(ROWS).similarity("cooccurrence", of=of).build("top")
    hidden = "SELECT 'B' WHERE :user = 1"
    for user, exclude in ((1, ["B"]), (5, []), (99, [])):
        values = USUAL | {"user": user}
        right = in_python(top, **values, exclude=exclude)
        given = {k: v for k, v in values.items() if of == "items" or k not in ("basket", "weights")}
        assert run(database, top.sql("page", exclude=hidden), given) == right != []


@pytest.mark.parametrize("engine", ["postgres"])
def test_a_functions_argument_may_have_the_name_of_a_column(database):
    picks, *_ = timed_shop(database)
    picks.create_macro("kin", among="SELECT sku FROM products WHERE family = :family")
    found = database.rows("SELECT item_id FROM kin(99, 30, family := 'p')")
    assert sorted(found) == sorted(database.rows("SELECT sku FROM products WHERE family = 'p'"))


@on_duckdb
def test_a_parameter_that_would_be_misread_is_refused(database):
    picks, *_ = timed_shop(database)
    among = "SELECT sku FROM products WHERE family = :family"
    with pytest.raises(sqlsim.Error, match="names 'family'"):
        picks.create_macro("kin", among=among)
    with pytest.raises(sqlsim.Error, match="Give :family a value"):
        picks.sql("dbt_lists", among=among)
