"""PostgreSQL and Spark, on private local servers: python -m benchmarks.servers [postgres|spark]."""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow.parquet as parquet

import sqlsim
from benchmarks.bench import K, build, race, seconds
from benchmarks.shapes import SHAPES, generate
from tests.servers import postgres_cluster, spark_session, spark_status

BY_HAND = f"""
    CREATE TABLE by_hand USING parquet AS
    SELECT * FROM (
        SELECT *, row_number() OVER (
            PARTITION BY id ORDER BY score DESC, overlap DESC, neighbour_id
        ) AS rank
        FROM (
            SELECT a.item_id AS id, b.item_id AS neighbour_id, count(*) AS overlap,
                try_divide(
                    count(*) * sum(a.rating * b.rating) - sum(a.rating) * sum(b.rating),
                    sqrt(count(*) * sum(a.rating * a.rating) - sum(a.rating) * sum(a.rating))
                    * sqrt(count(*) * sum(b.rating * b.rating) - sum(b.rating) * sum(b.rating))
                ) AS score
            FROM ratings AS a JOIN ratings AS b ON a.user_id = b.user_id AND a.item_id <> b.item_id
            GROUP BY a.item_id, b.item_id
        ) WHERE score IS NOT NULL
    ) WHERE rank <= {K}"""


def postgres():
    import psycopg
    import surprise

    ratings = generate(SHAPES["1M"])
    trainset = surprise.Dataset.load_from_df(ratings.to_pandas(), surprise.Reader())
    peer = surprise.KNNBasic(sim_options={"name": "pearson", "user_based": False}, verbose=False)
    with postgres_cluster() as cluster, psycopg.connect(cluster.url(), autocommit=True) as server:
        sqlsim.load(ratings, db=server)
        server.execute("VACUUM ratings")
        ours, theirs = race(
            partial(build, server, "pearson"),
            partial(peer.fit, trainset.build_full_trainset()),
            patience=10,
        )
        print(f"PostgreSQL build {ours:.2f} s, Surprise's fit {theirs:.1f} s: {theirs / ours:.1f}x")
        connected = sqlsim.connect(server)
        [(item,)] = server.execute("SELECT item_id FROM ratings LIMIT 1")
        for name, similarity in (
            ("live", connected.similarity("pearson")),
            ("stored", connected.stored("top")),
        ):
            [best] = race(partial(similarity.neighbours, item))
            print(f"PostgreSQL {name} neighbours {best * 1000:.2f} ms")


def spark():
    def shuffled():
        stages = spark_status(session, "stages")
        return sum(stage["shuffleWriteBytes"] for stage in stages) / 1e6

    def use(shape):
        file = Path(folder, f"{shape.ratings}.parquet")
        parquet.write_table(generate(shape), file)
        session.read.parquet(str(file)).createOrReplaceTempView("ratings")
        return sqlsim.connect(session, "ratings").inspect().joined_rows["items"]

    settings = {"spark.ui.enabled": "true", "spark.driver.memory": "8g"}
    with tempfile.TemporaryDirectory() as folder, spark_session("local[*]", **settings) as session:
        # More users of the same catalogue, which is how a service grows.
        for scale in (0.25, 1, 2):
            shape = replace(SHAPES["1M"], users=int(6_000 * scale), ratings=int(1e6 * scale))
            joined, before = use(shape), shuffled()
            ours = seconds(partial(build, session, "pearson"))
            print(
                f"Spark, {shape.ratings:,} ratings, {joined:,} joined rows: {ours:.0f} s,"
                f" {shuffled() - before:.0f} MB shuffled"
            )
            if scale == 1:
                theirs = seconds(partial(session.sql, BY_HAND))
                print(f"Spark by hand {theirs:.0f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    for run in (postgres, spark):
        if run.__name__ in (sys.argv[1:] or [run.__name__]):
            run()
