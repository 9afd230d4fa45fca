"""What happens after a build: lookups, live queries and recommendations."""

import itertools
from contextlib import closing
from functools import partial

from benchmarks import by_hand, peers
from benchmarks.bench import Bench, Result, build, connect, race, seconds


def recommendations(bench: Bench):
    with bench.duckdb("1M") as connection:
        top = build(connection, "cosine", norms="whole")
        ours, theirs = race(
            partial(top.recommend_all, "lists", 10, liked=0),
            partial(peers.recommend_all, connection, 10, bench.threads),
        )
        yield Result("Recommend for everyone; 1M", ours, "implicit", theirs)


def _each(work, ids):
    return lambda: [work(each) for each in ids]


def _rows(connection, sql, id):
    return connection.execute(sql, {"id": id}).fetchall()


def lookups(bench: Bench):
    sql = "SELECT neighbour_id, score, overlap FROM top WHERE id = $id ORDER BY rank LIMIT 10"
    for where, opened in (
        ("SQLite, 1M", partial(bench.sqlite, "1M")),
        ("DuckDB, 1M", partial(bench.duckdb, "1M")),
        ("DuckDB, sparse", partial(bench.duckdb, "sparse")),
    ):
        with closing(opened()) as connection:
            top = build(connection, "cosine", norms="whole")
            full = connection.execute("SELECT id FROM top WHERE rank = 10 ORDER BY score LIMIT 300")
            ids = [each for (each,) in full.fetchall()]
            times = race(_each(top.neighbours, ids), _each(partial(_rows, connection, sql), ids))
            ours, theirs = (each / len(ids) for each in times)
            yield Result(f"One stored lookup; {where}", ours, "the bare driver", theirs)


def live(bench: Bench, *metrics: str):
    """Without a unique key, a query by hand has to merge repeats too, to give the same answers."""
    ids = range(1, 3700, 900)
    for engine, opened in (
        ("DuckDB", bench.duckdb),
        ("SQLite", partial(bench.sqlite, indexed=True)),
    ):
        with closing(opened("1M")) as connection:
            for key in ("no key", "unique key"):
                if key == "unique key":
                    connection.execute("CREATE UNIQUE INDEX pair ON ratings (user_id, item_id)")
                written = by_hand.neighbours(merging=key == "no key")
                for metric in metrics or [each for each in written if each != "pearson"]:
                    items = connect(connection).similarity(metric)
                    hands = [partial(_rows, connection, sql) for sql in written[metric]]
                    for hand in hands:
                        by_hand.check(items.neighbours(1), hand(1))
                    works = (_each(work, ids) for work in (items.neighbours, *hands))
                    ours, *theirs = (each / len(ids) for each in race(*works, patience=0.2))
                    work = f"`{metric}`; {engine}, {key}"
                    yield Result(work, ours, "a query by hand", min(theirs))


def live_defaults(bench: Bench):
    with closing(bench.sqlite("1M", indexed=True)) as connection:
        for verb, arguments in (("neighbours", 1), ("predict", 2), ("recommend", 1)):
            ask, ids = getattr(connect(connection).similarity(), verb), itertools.count(1)
            first, *later = (seconds(partial(ask, *[next(ids)] * arguments)) for _ in range(10))
            yield Result(f"Live default `{verb}`, first call; SQLite, 1M", first)
            yield Result(f"Live default `{verb}`, later calls", sum(later) / len(later))
