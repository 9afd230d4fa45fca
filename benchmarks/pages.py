"""Every call of a stored table, in a shop with 100,000 products in stock.

A call is timed beside the plain query that a person would write for it, and a call with a filter
beside the same one without. `python -m benchmarks pages` gives the middle and the worst of each
kind, and `python -m benchmarks.pages [ENGINE [DATA]]` gives every one.
"""

import json
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import pyarrow.parquet as parquet

from benchmarks import peers
from benchmarks.bench import Bench, Result, connect, race
from benchmarks.report import header, line

ENGINES, SIZES = ("SQLite", "DuckDB", "PostgreSQL"), ("100k", "1M")
PRODUCTS = """CREATE TABLE products (item_id BIGINT PRIMARY KEY, stock INTEGER, family BIGINT);
    INSERT INTO products
    WITH RECURSIVE ids (id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids WHERE id < 334)
    SELECT a.id * 335 + b.id, (a.id + b.id) % 10, a.id * 335 + b.id - b.id % 3 FROM ids a, ids b;
    CREATE TABLE promotions AS SELECT item_id, 2 AS factor FROM products WHERE item_id % 1000 = 7"""
OPTIONS = {
    "among": "SELECT item_id FROM products WHERE stock > 0",
    "exclude": "SELECT item_id FROM products WHERE stock = 0",
    "one_per": "SELECT item_id, family FROM products",
    "boost": "SELECT item_id, factor FROM promotions",
}
FILTERS = ("among", "exclude")
# It gives no reasons, fills no short list, and breaks no ties.
SUM = """SELECT neighbour_id, sum(score) AS total FROM top
    WHERE id IN ({0}) AND neighbour_id NOT IN ({0})
    GROUP BY neighbour_id ORDER BY total DESC LIMIT 10"""
LOOKUP = """SELECT id, neighbour_id, score, overlap FROM top
    WHERE id IN ({}) AND rank <= 10 ORDER BY id, rank"""


@contextmanager
def _opened(bench, engine, data):
    with ExitStack() as stack:
        if engine == "PostgreSQL":
            import psycopg

            from tests.servers import postgres_cluster

            cluster = stack.enter_context(postgres_cluster("fsync=off"))
            db = stack.enter_context(psycopg.connect(cluster.url(), autocommit=True))
            db.execute("CREATE TABLE ratings (user_id BIGINT, item_id BIGINT, rating FLOAT8)")
            peers.copy_in(db, "ratings", parquet.read_table(bench.file(data)))
        else:
            db = stack.enter_context(closing(getattr(bench, engine.lower())(data)))
        if engine != "DuckDB":
            db.execute("CREATE INDEX by_user ON ratings (user_id, item_id, rating)")
            db.execute("CREATE INDEX by_item ON ratings (item_id, user_id, rating)")
        for statement in PRODUCTS.split(";"):
            db.execute(statement)
        if engine == "PostgreSQL":
            db.execute("VACUUM ANALYZE")
        yield db


def _in_python(top, users, items):
    """Each call's name, what makes it from some options, which it takes, and its query by hand."""

    def call(method, *arguments, **named):
        return lambda **options: partial(method, *arguments, **named, **options)

    for who, user in users.items():
        owned = f"SELECT item_id FROM ratings WHERE user_id = {user}"
        yield f"List for {who}", call(top.recommend, user), OPTIONS, SUM.format(owned)
    for cart in (items[:1], items[:5]):
        by_hand = SUM.format(str(cart)[1:-1])
        yield f"List for a cart of {len(cart)}", call(top.recommend, basket=cart), OPTIONS, by_hand
    user = users["the median user"]
    yield "A user with a cart", call(top.recommend, user, basket=items[:5]), OPTIONS, None
    yield "A new visitor", call(top.recommend, -1), OPTIONS, None
    yield "`popular`", call(top.popular), OPTIONS, None
    if top.metric == "recommender":
        yield "`again`", call(top.again, user), OPTIONS, None
        yield "`audience`", call(top.audience, items[0]), (), None
    yield "`neighbours`", call(top.neighbours, items[0]), FILTERS, LOOKUP.format(items[0])
    by_hand = LOOKUP.format(str(items)[1:-1])
    yield "`neighbours_many` of 50", call(top.neighbours_many, items), FILTERS, by_hand


def _in_sql(db, top, engine, user, cart):
    """The same for printed queries, and for macros or functions."""
    basket, macros = json.dumps(cart) if engine == "SQLite" else cart, count()

    def printed(form, values, **options):
        sql = top.sql(form, **options)
        if engine != "PostgreSQL":
            return lambda: db.execute(sql, values).fetchall()
        import psycopg

        return lambda: psycopg.RawCursor(db).execute(sql, [*values.values()]).fetchall()

    def macro(form, arguments, **options):
        top.create_macro(name := f"{top.metric}_{next(macros)}", form, **options)
        return lambda: db.execute(f"SELECT * FROM {name}({arguments})").fetchall()

    page = {"user": user, "basket": basket, "weights": None, "n": 10, "offset": 0, "repeats": False}
    for form, values, arguments in (
        ("recommend", {"user": user, "n": 10}, user),
        ("basket", {"basket": basket, "n": 10}, f"ARRAY{cart}"),
        ("page", page, f"visitor := {user}, basket := ARRAY{cart}"),
    ):
        yield f"Printed `{form}`", partial(printed, form, values), OPTIONS, None
        if engine != "SQLite":
            yield f"Macro `{form}`", partial(macro, form, arguments), OPTIONS, None


def _calls(db, top, engine):
    found = db.execute("SELECT user_id FROM ratings GROUP BY 1 ORDER BY count(*), 1").fetchall()
    places = {"a light user": 0, "the median user": len(found) // 2, "the heaviest": -1}
    users = {who: found[at][0] for who, at in places.items()}
    full = db.execute("SELECT id FROM top WHERE rank = 40 ORDER BY id LIMIT 50").fetchall()
    items = [id for (id,) in full]
    yield from _in_python(top, users, items)
    yield from _in_sql(db, top, engine, users["the median user"], items[:5])


def timings(bench: Bench, engine: str, data: str):
    """Each result, after its kind: an option's name, or nothing for the call itself."""
    with _opened(bench, engine, data) as db:
        ratings = connect(db)
        for name, model in (
            ("recommender", ratings.recommender()),
            ("default", ratings.similarity()),
        ):
            top = model.build("top")
            if engine == "PostgreSQL":
                db.execute("VACUUM ANALYZE")
            for work, make, options, sql in _calls(db, top, engine):
                calls = [make(), *(make(**{each: OPTIONS[each]}) for each in options)]
                calls += [lambda sql=sql: db.execute(sql).fetchall()] if sql else []
                plain, *others = race(*calls, rounds=20, patience=0.04)
                by_hand = ("the plain query", others.pop()) if sql else ()
                yield "", Result(f"{name}: {work}", plain, *by_hand)
                for option, ours in zip(options, others, strict=True):
                    yield option, Result(f"{name}: {work}, `{option}`", ours, "without it", plain)


def pages(bench: Bench):
    for engine in ENGINES:
        found = [
            (kind, result._replace(work=f"{data}, {result.work}"))
            for data in SIZES
            for kind, result in timings(bench, engine, data)
            if kind or "List for" in result.work
        ]
        for kinds in ([""], FILTERS, ["one_per"], ["boost"]):
            results = [result for kind, result in found if kind in kinds]
            results.sort(key=lambda result: result.ours / result.theirs)
            for which, result in (("middle", results[len(results) // 2]), ("worst", results[-1])):
                yield result._replace(work=f"{engine}, {which}: {result.work}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for engine in sys.argv[1:2] or ENGINES:
            for data in sys.argv[2:3] or SIZES:
                print(f"\n{engine}, {data}\n\n{header()}")
                for _, result in timings(Bench(Path(folder), 2), engine, data):
                    print(line(result))
