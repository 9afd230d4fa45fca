"""Every call of a stored table, beside the plain query that a person would write for it.

`python -m benchmarks pages` gives the middle and the worst of them, and
`python -m benchmarks.pages [ENGINE [DATA]]` gives each.
"""

import json
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import pyarrow.parquet as parquet

from benchmarks import peers
from benchmarks.bench import Bench, Result, connect, race
from benchmarks.report import HEADER, line

ENGINES, SIZES = ("SQLite", "DuckDB", "PostgreSQL"), ("100k", "10M")
IN_STOCK = "SELECT item_id FROM products WHERE stock > 0"
# It gives no reasons, fills no short list, and breaks no ties.
SUM = """SELECT neighbour_id, sum(score) AS total FROM top
    WHERE id IN ({owned}) AND neighbour_id NOT IN ({owned}){also}
    GROUP BY neighbour_id ORDER BY total DESC LIMIT 10"""
LOOKUP = """SELECT id, neighbour_id, score, overlap FROM top
    WHERE id IN ({ids}){also} AND rank <= {depth} ORDER BY id, rank LIMIT {most}"""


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
        db.execute("CREATE TABLE products (item_id BIGINT PRIMARY KEY, stock INTEGER)")
        db.execute("INSERT INTO products SELECT DISTINCT item_id, item_id % 3 FROM ratings")
        if engine == "PostgreSQL":
            db.execute("VACUUM ANALYZE")
        yield db


def _calls(db, top):
    """Each call's name, itself, and its query by hand."""
    users = db.execute("SELECT user_id FROM ratings GROUP BY 1 ORDER BY count(*), 1").fetchall()
    full = db.execute("SELECT id FROM top WHERE rank = 40 ORDER BY id LIMIT 50").fetchall()
    items = [id for (id,) in full]
    for among, named in ((None, ""), (IN_STOCK, ", in stock")):
        also = f" AND neighbour_id IN ({among})" if among else ""
        for who, at in (
            ("a light user", 0),
            ("the median user", len(users) // 2),
            ("the heaviest", -1),
        ):
            owned = f"SELECT item_id FROM ratings WHERE user_id = {users[at][0]}"
            call = partial(top.recommend, users[at][0], among=among)
            yield f"List for {who}{named}", call, SUM.format(owned=owned, also=also)
        for size in (1, 5):
            call = partial(top.recommend, basket=items[:size], among=among)
            owned = json.dumps(items[:size])[1:-1]
            yield f"List for a cart of {size}{named}", call, SUM.format(owned=owned, also=also)
        yield f"A new visitor{named}", partial(top.recommend, -1, among=among), None
        yield f"`popular`{named}", partial(top.popular, among=among), None
        lookup = partial(LOOKUP.format, also=also, depth=30 if among else 10)
        call = partial(top.neighbours, items[0], among=among)
        yield f"`neighbours`{named}", call, lookup(ids=items[0], most=10)
        call = partial(top.neighbours_many, items, among=among)
        yield f"`neighbours_many` of 50{named}", call, lookup(ids=str(items)[1:-1], most=1500)
    yield "`between`", partial(top.between, *items[:2], complete=False), None


def timings(bench: Bench, engine: str, data: str):
    with _opened(bench, engine, data) as db:
        ratings = connect(db)
        for name, model in (
            ("recommender", ratings.recommender()),
            ("default", ratings.similarity()),
        ):
            for work, call, sql in _calls(db, model.build("top")):
                by_hand = [lambda sql=sql: db.execute(sql).fetchall()] if sql else []
                ours, *theirs = race(call, *by_hand, rounds=30, patience=0.15)
                yield name, Result(work, ours, "the plain query" * bool(sql), *theirs)


def pages(bench: Bench):
    for engine in ENGINES:
        for data in SIZES:
            found = [
                each for each in timings(bench, engine, data) if each[1].work.startswith("List")
            ]
            for model in ("recommender", "default"):
                lists = [result for name, result in found if name == model]
                lists.sort(key=lambda result: result.ours / result.theirs)
                for which, result in (("middle", lists[len(lists) // 2]), ("worst", lists[-1])):
                    asked = result.work.removeprefix("List for ")
                    yield result._replace(work=f"{engine}, {data}, {model}; {which}: {asked}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for engine in sys.argv[1:2] or ENGINES:
            for data in sys.argv[2:3] or SIZES:
                print(f"\n{engine}, {data}\n\n{HEADER}")
                for model, result in timings(Bench(Path(folder), 2), engine, data):
                    print(line(result._replace(work=f"{model}: {result.work}")))
