"""On private local servers: python -m benchmarks.servers [postgres|mariadb|spark|spark_tasks]."""

import os
import sys
import tempfile
import tracemalloc
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as parquet
from scipy import sparse

import sqlsim
from benchmarks import peers
from benchmarks.bench import K, build, race, seconds
from benchmarks.shapes import SHAPES, Shape, generate
from sqlsim.build.solvers import _without_nulls
from sqlsim.engines.spark import Spark
from tests.servers import mysql_server_of, postgres_cluster, spark_session, spark_status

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


def mariadb():
    def script(server):
        """Fetch, similaripy's cosine, and an indexed table."""
        cursor = server.cursor()
        cursor.execute("SELECT item_id, user_id, rating FROM ratings")
        rows = np.fromiter(cursor, "i4, i4, f4")
        matrix = sparse.csr_matrix((rows["f2"], (rows["f0"], rows["f1"])))
        top = peers.similaripy(matrix, "cosine", os.cpu_count()).tocoo()
        found = zip(top.row.tolist(), top.col.tolist(), top.data.tolist(), strict=True)
        cursor.execute("CREATE OR REPLACE TABLE peer_top (id INT, neighbour_id INT, score DOUBLE)")
        cursor.executemany("INSERT INTO peer_top VALUES (%s, %s, %s)", list(found))
        cursor.execute("CREATE INDEX by_id ON peer_top (id)")

    with mysql_server_of("mariadb", "innodb-buffer-pool-size=512M") as private:
        with closing(private.connect()) as server:
            server.cursor().execute("CREATE DATABASE shop")
        with sqlsim.load(generate(SHAPES["1M"]), db=private.url("shop")) as ratings:
            ratings.recommender().build("picks")
            user = ratings.most_rated("users", 3_000)[-1]  # of middling size
        for driver in ("pymysql", "MySQLdb"):
            with closing(private.connect("shop", driver=driver, autocommit=True)) as server:
                ours, theirs = race(partial(build, server, "cosine"), partial(script, server))
                print(
                    f"MariaDB by {driver}: build {ours:.2f} s, similaripy's script {theirs:.2f} s"
                )
                picks = sqlsim.connect(server).stored("picks")
                for name, visitor in (("user", {"user": user}), ("basket", {"basket": [1, 2, 3]})):
                    [best] = race(partial(picks.recommend, **visitor))
                    print(f"MariaDB by {driver}: stored list for a {name} {best * 1000:.1f} ms")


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


def spark_tasks():
    """The most memory that each kind of the recommender's tasks takes, as the users grow."""
    mapped = Spark.mapped

    def watched(db, work, *arguments):
        def run(*inputs):
            tracemalloc.start()  # which sees NumPy's arrays
            rows, (_, peak) = work(*inputs), tracemalloc.get_traced_memory()
            tracemalloc.stop()
            with log.open("a") as file:
                print(kind, peak + sum(each.nbytes for each in inputs), file=file)
            return rows

        kind = work.args[0].func.__name__ if work.func is _without_nulls else work.func.__name__
        return mapped(db, run, *arguments)

    with (
        tempfile.TemporaryDirectory() as folder,
        spark_session("local[*]", **{"spark.driver.memory": "8g"}) as session,
        patch.object(Spark, "mapped", watched),
    ):
        for users in (20_000, 200_000):
            file, log = Path(folder, f"{users}.parquet"), Path(folder, f"{users}.log")
            parquet.write_table(generate(Shape(users, 1_000, 10 * users, 2, 0.8, 1.2)), file)
            session.read.parquet(str(file)).createOrReplaceTempView("ratings")
            taken, peaks = seconds(partial(build, session, "recommender", rating=None)), {}
            for kind, size in map(str.split, log.read_text().splitlines()):
                peaks[kind] = max(peaks.get(kind, 0), round(int(size) / 1e6))
            print(f"Spark, {users:,} users: {taken:.0f} s. Each task's most MB: {peaks}")


if __name__ == "__main__":
    for run in (postgres, mariadb, spark, spark_tasks):
        if run.__name__ in (sys.argv[1:] or [run.__name__]):
            run()
