"""Builds in a process that is already warm, against the libraries that do the same job."""

from contextlib import closing
from functools import partial

import pyarrow.parquet as parquet

from benchmarks import peers, rivals
from benchmarks.bench import Bench, Result, build, check_agreement, connect, race, seconds

PARAMETERS = {"cosine": {"norms": "whole"}}  # as the peers have it


def against_peers(bench, connection, data, where, metric="cosine"):
    peer = peers.fastest(bench, data, metric)
    ours, theirs = race(
        partial(build, connection, metric, **PARAMETERS.get(metric, {})),
        partial(peers.build, connection, peer, metric, bench.threads),
    )
    check_agreement(connection)
    return Result(where, ours, peer.__name__, theirs)


def text_ids(bench: Bench):
    for shape in ("1M", "10M", "sparse"):
        with bench.duckdb(shape, text_ids=True) as connection:
            yield against_peers(bench, connection, shape, f"{shape}, text ids")


def metrics(bench: Bench):
    with bench.duckdb("1M") as connection:
        for metric in ("jaccard", "bm25", "rp3beta"):
            yield against_peers(bench, connection, "1M", f"`{metric}`; 1M", metric)
        for metric in ("pearson", "pearson_baseline"):
            yield Result(f"`{metric}`; 1M", *race(partial(build, connection, metric)))
    for shape in ("1M", "10M"):
        with bench.duckdb(shape) as connection:
            for rating, kind in (("rating", "with"), (None, "without")):
                [ours] = race(partial(build, connection, None, rating=rating), patience=1)
                yield Result(f"The default, {kind} ratings; {shape}", ours)


def sqlite(bench: Bench):
    for shape in ("1M", "10M"):
        for ids in ("integer", "text"):
            with closing(bench.sqlite(shape, text_ids=ids == "text")) as connection:
                yield against_peers(bench, connection, shape, f"{shape}, {ids} ids")


def postgres(bench: Bench):
    """A table that is there already is refilled in place, which is another job."""
    import psycopg

    from tests.servers import postgres_cluster

    def afresh(db):
        connect(db).drop("top")
        return seconds(partial(build, db, "cosine", **PARAMETERS["cosine"]))

    for data in ("1M", *(each for each in bench.real if each == "online-retail")):
        with postgres_cluster() as cluster, psycopg.connect(cluster.url(), autocommit=True) as db:
            rows = parquet.read_table(bench.file(data))
            items = "BIGINT" if rows["item_id"].type == "int64" else "TEXT"
            db.execute(f"CREATE TABLE ratings (user_id BIGINT, item_id {items}, rating FLOAT8)")
            peers.copy_in(db, "ratings", rows)
            db.execute("VACUUM ANALYZE ratings")
            build(db, "cosine", **PARAMETERS["cosine"])
            again = against_peers(bench, db, data, f"Build again in PostgreSQL; {data}")
            first = min(afresh(db) for _ in range(4))
            yield again._replace(work=f"Build in PostgreSQL; {data}", ours=first)
            yield again


def classics(bench: Bench):
    """Surprise takes most of a minute for each fold, so its first stands for all five."""
    import surprise

    with bench.duckdb("1M") as connection:
        frame = connection.sql("FROM ratings").df()
        data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(1, 5)))
        options = {"name": "pearson", "user_based": False}
        model = surprise.KNNBasic(sim_options=options, verbose=False)
        theirs = seconds(partial(model.fit, data.build_full_trainset()))
        for route in ("kernel", "sql"):
            [ours] = race(partial(build, connection, "pearson", route=route))
            yield Result(f"Build `pearson`, route `{route}`; 1M", ours, "Surprise's fit", theirs)
        [ours] = race(partial(connect(connection).evaluate, only="ratings"))
    train, test = next(surprise.model_selection.KFold(5, random_state=0).split(data))
    model = surprise.KNNBaseline(sim_options=options | {"name": "pearson_baseline"}, verbose=False)
    theirs = 5 * seconds(lambda: model.fit(train).test(test))
    yield Result("Evaluate ratings, five folds; 1M", ours, "Surprise's KNNBaseline", theirs)
    with bench.duckdb("100k") as connection:
        grid = connection.sql("FROM ratings").df().pivot(index="user_id", columns="item_id")
        ours, theirs = race(partial(build, connection, "spearman"), partial(grid.corr, "spearman"))
        yield Result("Build `spearman`; 100k", ours, "pandas `corr`", theirs)
    for data in {"ml-latest-small"} & {*bench.real}:
        with bench.duckdb(data) as connection:
            [ours] = race(partial(build, connection, "recommender", rating=None))
            theirs = seconds(partial(rivals.fit_ease, rivals.read(connection, "ratings")[0]))
            yield Result(f"Build the recommender; {data}", ours, "EASE's fit", theirs)
