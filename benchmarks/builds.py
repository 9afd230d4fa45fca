"""Whole builds, against the libraries that do the same job."""

import math
from contextlib import closing
from functools import partial

from benchmarks import peers
from benchmarks.bench import REAL, Bench, Result, build, connect, race, seconds

WHOLE_NORM = {"cosine": {"norms": "whole"}, "jaccard": {}, "bm25": {}, "rp3beta": {}}


def _against_peers(bench, connection, where, metrics=WHOLE_NORM, target=None):
    for metric in metrics:
        rivals = peers.PEERS[metric]
        ours, *theirs = race(
            partial(build, connection, metric, **WHOLE_NORM[metric]),
            *(partial(peers.build, connection, peer, metric, bench.threads) for peer in rivals),
        )
        _check_agreement(connection)
        fastest = rivals[theirs.index(min(theirs))].__name__
        yield Result(f"Build `{metric}`; {where}", ours, fastest, min(theirs), target)


def _check_agreement(connection):
    """A race means nothing unless both sides did the same job."""
    best = "SELECT sum(best) FROM (SELECT max(score) AS best FROM {} GROUP BY id)"
    ours, theirs = (connection.execute(best.format(t)).fetchone()[0] for t in ("top", "peer_top"))
    if not math.isclose(ours, theirs, rel_tol=1e-4):
        raise AssertionError(f"The best scores total {ours} here and {theirs} in the peer's table.")


def _warm_up(bench):
    with bench.duckdb("100k") as connection:
        for metric, parameters in WHOLE_NORM.items():
            build(connection, metric, route="kernel", **parameters)
            for peer in peers.PEERS[metric]:
                peers.build(connection, peer, metric, bench.threads)


def builds(bench: Bench):
    _warm_up(bench)
    for shape, target in (("1M", 2), ("10M", 2), ("sparse", 1.5)):
        for ids in ("integer", "text"):
            with bench.duckdb(shape, text_ids=ids == "text") as connection:
                yield from _against_peers(bench, connection, f"{shape}, {ids} ids", target=target)


def files(bench: Bench):
    _warm_up(bench)
    for shape, target in (("1M", 2), ("sparse", 1.5)):
        with bench.duckdb(shape, on_disk=True) as connection:
            yield from _against_peers(
                bench, connection, f"{shape}, DuckDB file", ["cosine"], target
            )
    with closing(bench.sqlite("1M")) as connection:
        yield from _against_peers(bench, connection, "1M, SQLite file", ["cosine"], 1)


def real(bench: Bench):
    _warm_up(bench)
    for data in REAL if bench.real_data else ():
        with bench.duckdb(data) as connection:
            yield from _against_peers(bench, connection, data)


def defaults(bench: Bench):
    _warm_up(bench)
    for shape in ("1M", "10M"):
        with bench.duckdb(shape) as connection:
            for rating, kind in (("rating", "with"), (None, "without")):
                [ours] = race(partial(build, connection, None, rating=rating))
                yield Result(f"Build the default, {kind} ratings; {shape}", ours)


def _surprise_data(connection):
    import surprise

    frame = connection.sql("FROM ratings").df()
    return surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(1, 5)))


def surprise(bench: Bench):
    from surprise import KNNBasic

    _warm_up(bench)
    with bench.duckdb("1M") as connection:
        trainset = _surprise_data(connection).build_full_trainset()
        for of in ("items", "users"):
            for metric in ("pearson", "msd", "pearson_baseline", "cosine"):
                options = {"name": metric, "user_based": of == "users"}
                fit = partial(KNNBasic(sim_options=options, verbose=False).fit, trainset)
                ours, theirs = race(partial(build, connection, metric, of), fit)
                yield Result(f"Build `{metric}` of {of}; 1M", ours, "Surprise's fit", theirs, 30)
                if (metric, of) == ("pearson", "items"):
                    plain = bench.alone(data="1M", metric=metric, route="sql")
                    yield Result(
                        "The same by plain SQL", plain["seconds"], "Surprise's fit", theirs, 2
                    )
                    yield Result("Its peak memory", plain["megabytes"], "a limit", 1000, 1, "MB")


def spearman(bench: Bench):
    with bench.duckdb("100k") as connection:
        grid = connection.sql("FROM ratings").df().pivot(index="user_id", columns="item_id")
        ours, theirs = race(partial(build, connection, "spearman"), partial(grid.corr, "spearman"))
        yield Result("Build `spearman`; 100k", ours, "pandas `corr`", theirs, 5)


def evaluation(bench: Bench):
    """Surprise takes minutes for each fold, so its first stands for all five."""
    from surprise import KNNBaseline
    from surprise.model_selection import KFold

    _warm_up(bench)
    with bench.duckdb("1M") as connection:
        [ours] = race(partial(connect(connection).evaluate, only="ratings"))
        train, test = next(KFold(5, random_state=0).split(_surprise_data(connection)))
    options = {"name": "pearson_baseline", "user_based": False}
    theirs = 5 * seconds(
        lambda: KNNBaseline(sim_options=options, verbose=False).fit(train).test(test)
    )
    yield Result("Evaluate ratings, five folds; 1M", ours, "Surprise's KNNBaseline", theirs, 5)
