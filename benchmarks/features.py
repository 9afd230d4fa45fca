"""Each feature of a real shop, as Python, as printed SQL and as a command.

Python is a call on objects that are already open, and a command is a new process. The user is the
one with the most orders. `python -m benchmarks.features DATA [sqlite]` runs it on either engine.
"""

import shlex
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

import sqlsim
from benchmarks.bench import Bench, race
from benchmarks.processes import run
from benchmarks.report import header, line

ORDERS = """SELECT customer_id AS user_id, sku AS item_id, quantity, ordered_at::TEXT AS ordered_at
    FROM '{0}/online-retail/order_lines.parquet' WHERE customer_id IS NOT NULL AND quantity > 0"""
PRODUCTS = """SELECT sku, mode(description) AS title FROM '{0}/online-retail/order_lines.parquet'
    GROUP BY sku"""
USER, CART = 14911, ["85123A", "22423", "47566"]
STOCK = "SELECT sku FROM products WHERE sku NOT LIKE '%9'"
FAMILIES = "SELECT sku, substr(sku, 1, 5) FROM products"
BOOSTS = "SELECT sku, 2 FROM products WHERE title LIKE '%HEART%'"
SOURCE = "--table orders --user-column user_id --item-column item_id"
SOURCE += " --weight-column quantity --time-column ordered_at"
PICKS = f"--stored picks --user {USER}"
BASKET = " ".join(f"--basket {each}" for each in CART)


class Timings(NamedTuple):
    work: str
    python: float | None
    sql: float | None
    command: float | None

    titles = "Work", "Python", "SQL", "Command"


def _features(db, data):
    """Each one's name, its call, its form of SQL with values and options, and its command."""
    named = {"user": "user_id", "item": "item_id", "weight": "quantity", "time": "ordered_at"}
    shop = sqlsim.connect(db, "orders", **named)
    described = sqlsim.connect(db, "orders", **named, attributes="products")
    picks, call = shop.recommender().build("picks"), partial
    cart = str(CART).replace("'", '"') if isinstance(db, sqlite3.Connection) else CART

    def printed(model, form, options=None, **values):
        sql = model.sql(form, **options or {})
        return lambda: db.execute(sql, values).fetchall()

    def afresh(**source):
        return lambda: sqlsim.connect(db, "orders", **named, **source).recommender().build("new")

    yield "Build the recommender", afresh(), None, f"build DB new -m recommender {SOURCE}"
    command = f"build DB new -m recommender {SOURCE} --attributes products"
    yield "The same, with titles as attributes", afresh(attributes="products"), None, command
    yield "A refresh with nothing to do", picks.refresh, None, "refresh DB picks"
    asked = {"user": USER, "n": 10}
    sql = printed(picks, "recommend", **asked)
    yield "A user's list", call(picks.recommend, USER), sql, f"recommend DB {PICKS}"
    options = {"among": STOCK, "one_per": FAMILIES, "boost": BOOSTS}
    sql = printed(picks, "recommend", options, **asked)
    flags = shlex.join(["--among-query", STOCK, "--one-per", FAMILIES, "--boost", BOOSTS])
    work = "The same, with `among`, `one_per` and `boost`"
    yield work, call(picks.recommend, USER, **options), sql, f"recommend DB {PICKS} {flags}"
    sql = printed(picks, "page", **asked, basket=cart, weights=None, offset=0, repeats=False)
    command = f"recommend DB {PICKS} {BASKET}"
    yield "A user with a cart", call(picks.recommend, USER, basket=CART), sql, command
    sql, command = printed(picks, "recommend", user=None, n=10), "popular DB --stored picks"
    yield "`popular`", picks.popular, sql, command
    sql = printed(picks, "again", **asked, offset=0)
    yield "`again`", call(picks.again, USER), sql, f"again DB {PICKS}"
    sql = printed(picks, "audience", item=CART[0], n=10, repeats=False)
    command = f"audience DB --stored picks --item {CART[0]}"
    yield "`audience`", call(picks.audience, CART[0]), sql, command
    few = f"SELECT {USER} UNION SELECT 12347"
    sql, command = (
        printed(picks, "recommend_all", {"users": few}, n=10),
        "recommend DB --stored picks --all",
    )
    work, two = "`recommend_all`, two users", call(picks.recommend_all, users=few)
    yield work, two, sql, f"{command} --users '{few}'"
    sql, everyone = printed(picks, "recommend_all", n=10), call(picks.recommend_all, "lists")
    yield "`recommend_all`, everyone", everyone, sql, f"{command} --into lists"
    everyone = call(picks.recommend_all, "lists", one_per=FAMILIES, boost=BOOSTS)
    flags = shlex.join(["--one-per", FAMILIES, "--boost", BOOSTS])
    yield "The same, with `one_per` and `boost`", everyone, None, f"{command} --into lists {flags}"
    alike, command = (
        described.similarity(by="attributes"),
        f"neighbours DB --item {CART[0]} {SOURCE}",
    )
    by_words = f"{command} --attributes products --by attributes"
    yield "Live neighbours by attributes", call(alike.neighbours, CART[0]), None, by_words
    follows = shop.similarity("follows")
    sql = printed(follows, "neighbours", id=CART[0], k=10)
    yield "Live `follows`", call(follows.neighbours, CART[0]), sql, f"{command} -m follows"
    yield "`rules`, the best 20", call(shop.rules, 20), None, f"rules DB -n 20 {SOURCE}"
    films = sqlsim.load(file := data / "ml-latest-small" / "ratings.csv")
    yield "The same, on ml-latest-small", call(films.rules, 20), None, f"rules '{file}' -n 20"
    work, command = "`evaluate` the recommender by time", f"evaluate DB -m recommender {SOURCE}"
    yield work, call(shop.evaluate, "recommender"), None, command
    events = data / "taobao" / "train.parquet"
    kinds = sqlsim.load(events, event="event", goal="buy").recommender()
    work, command = "Learn from three kinds of event; taobao", f"recommend '{events}' --user 1"
    yield work, call(kinds.build, "picks"), None, f"{command} --event-column event --goal buy"


def _shop(bench, engine):
    """A file of orders and products, and what opens it."""
    tables = {
        "orders": ORDERS.format(bench.real_data),
        "products": PRODUCTS.format(bench.real_data),
    }
    if engine == "duckdb":
        with duckdb.connect(file := bench.new_file("shop.duckdb")) as db:
            for name, rows in tables.items():
                db.execute(f"CREATE TABLE {name} AS {rows}")
        return file, partial(duckdb.connect, file)
    with closing(bench.sqlite_of(duckdb.sql(tables["orders"]).to_arrow_table(), "orders")) as db:
        db.execute("CREATE TABLE products (sku TEXT PRIMARY KEY, title TEXT)")
        db.executemany(
            "INSERT INTO products VALUES (?, ?)", duckdb.sql(tables["products"]).fetchall()
        )
        db.execute("CREATE INDEX by_user ON orders (user_id, item_id, quantity, ordered_at)")
        db.execute("CREATE INDEX by_item ON orders (item_id, user_id, quantity, ordered_at)")
    return (file := bench.folder / "orders.db"), partial(
        sqlite3.connect, file, isolation_level=None
    )


def features(bench: Bench, engine: str = "duckdb"):
    def best(work):
        return work and race(work, rounds=5, patience=0.5)[0]

    if not bench.real_data:
        return
    file, opened = _shop(bench, engine)
    with closing(opened()) as db:  # a DuckDB file has to be closed for the commands
        found = [
            (Timings(work, best(python), best(sql), None), command)
            for work, python, sql, command in _features(db, bench.real_data)
        ]
    for timings, command in found:
        words = [file if word == "DB" else word for word in shlex.split(command)]
        yield timings._replace(command=best(partial(run, "-m", "sqlsim", *words)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(header(Timings))
        for result in features(Bench(Path(folder), 2, Path(sys.argv[1])), *sys.argv[2:]):
            print(line(result))
