"""What is particular to a cluster: temporary views, Parquet, skew, executors and refusals."""

import subprocess
import sys
from collections import Counter

import duckdb
import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK
from tests.servers import spark_session, spark_status

pytestmark = pytest.mark.parametrize("engine", ["spark"])


def test_a_data_frame_is_read_through_a_temporary_view(database):
    spark = database.connection
    rows = ", ".join(map(str, TEXTBOOK))
    spark.sql(f"VALUES {rows}").toDF("userId", "movieId", "rating").createTempView("frame")
    ratings = sqlsim.connect(spark, table="frame")
    users = ratings.similarity("pearson", of="users")
    users.create_view("near")
    users.build("best", k=2)
    assert database.rows("SELECT score FROM near WHERE id = 1 AND neighbour_id = 4") == [(1,)]
    assert [(each.name, each.stale) for each in ratings.status()] == [
        ("best", False),
        ("near", None),
    ]
    assert ratings.uninstall() == ["best", "near"]
    assert [name for _, name, _ in database.rows("SHOW TABLES")] == ["frame"]
    spark.catalog.dropTempView("frame")


def test_the_executors_write_parquet(database, tmp_path):
    users = database.ratings(TEXTBOOK).similarity("pearson", of="users")
    users.export(tmp_path / "best.parquet", k=1)
    written = duckdb.read_parquet(f"{tmp_path}/best.parquet/*.parquet").filter("id = 1").fetchall()
    assert written == [(1, 4, 1.0, 2, 1)]


def test_ids_are_never_taken_for_variables(database):
    items = database.ratings([(1, "a"), (1, "b")]).similarity("jaccard")
    database.rows(f"INSERT INTO {database.table} SELECT 1, concat('$', '{{spark.master}}')")
    assert [each.id for each in items.neighbours("a", among=["${spark.master}"])] == [
        "${spark.master}"
    ]


def test_what_spark_cannot_do_is_refused(database):
    ratings = database.ratings(TEXTBOOK)
    for refused, named in (
        (lambda: sqlsim.load(TEXTBOOK, db=database.connection), "Read the file with Spark"),
        (lambda: ratings.add([(1, 104, 4)]), "only changes ratings that it loaded"),
        (lambda: ratings.evaluate(), "Load a sample"),
        (lambda: ratings.similarity().create_macro("near"), "no table macros"),
        (lambda: ratings.similarity().build(database.table), "not made by sqlsim"),
        (lambda: ratings.similarity().build("best", route="kernel"), "database"),
    ):
        with pytest.raises(sqlsim.Error, match=named):
            refused()


def test_beyond_one_tasks_room_the_trend_comes_from_some_of_the_users(database, monkeypatch):
    monkeypatch.setattr("sqlsim.build.solvers.MOST_PAIRS_HELD", 30)
    rows = [(user, item) for user in range(12) for item in range(6) if item <= user % 5 + 1]
    picks = database.ratings(rows).recommender().build("picks")
    sampled = Counter(item for user, item in rows if user % 2 == 0)  # 45 pairs need two tasks' room
    trends = dict(database.rows("SELECT item_id, score FROM sqlsim_items_picks"))
    assert trends == pytest.approx({item: users / 6 for item, users in sampled.items()})
    with sqlsim.load(rows) as whole:  # the weights still rest on everyone
        wanted = whole.recommender().build("picks").neighbours(2)
    assert picks.neighbours(2) == [pytest.approx(tuple(each)) for each in wanted] != []


def test_two_executors_share_one_very_active_user(engine):
    """In a process of its own, since a process has one Spark."""
    subprocess.run([sys.executable, "-m", __name__], check=True, timeout=600)


def build_on_two_executors():
    rows = [(0, item, 1.0 + item % 5) for item in range(1500)]
    rows += [
        (user, user * at % 40, 1.0 + (user + at) % 5) for user in range(1, 30) for at in range(6)
    ]
    settings = {"spark.ui.enabled": "true", "spark.default.parallelism": "4"}
    settings |= {"spark.scheduler.minRegisteredResourcesRatio": "1"}
    with spark_session("local-cluster[2, 1, 1024]", **settings) as spark:
        spark.sql(f"CREATE TABLE ratings USING parquet AS VALUES {str(rows)[1:-1]}")
        ratings = sqlsim.connect(spark, "ratings", user="col1", item="col2", rating="col3")
        top = ratings.similarity("cooccurrence").build("best", k=3)
        wanted = reference.neighbours([r for r in rows if r[1] < 40], "cooccurrence", "items", k=3)
        assert top.neighbours(6, k=3) == wanted[6]

        # The stage that joins is the one that writes a row for each of the million pairs.
        join = next(
            stage
            for stage in sorted(
                spark_status(spark, "stages?status=complete"), key=lambda stage: stage["stageId"]
            )
            if stage["shuffleWriteRecords"] > 1_000_000
        )
        tasks = spark_status(spark, f"stages/{join['stageId']}/0/taskList")
        pairs = [task["taskMetrics"]["shuffleWriteMetrics"]["recordsWritten"] for task in tasks]
        assert max(pairs) < 0.7 * sum(pairs), pairs
        assert len({task["executorId"] for task in tasks}) == 2


if __name__ == "__main__":
    build_on_two_executors()
