"""Real servers of the tests' own: PostgreSQL on a Unix socket, and Spark on loopback."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest


class Cluster:
    def __init__(self, folder):
        self.folder = folder

    def url(self, user="postgres"):
        return f"postgresql://{user}@/postgres?host={self.folder}"

    def run(self, program, *arguments):
        # Debian keeps the server's programs off the PATH.
        found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        command = [found[-1] if found else program, "-D", self.folder / "data", *arguments]
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        subprocess.run(command, check=True, user=user, cwd=self.folder, stdout=subprocess.DEVNULL)


@contextmanager
def postgres_cluster(*settings):
    with tempfile.TemporaryDirectory(prefix="sqlsim-pg-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        cluster = Cluster(Path(folder))
        # A language's collation, so that sorting ids by their bytes is put to the test.
        locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        cluster.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N", *locale)
        options = " ".join([f"-k {folder} -h ''", *(f"-c {each}" for each in settings)])
        cluster.run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield cluster
        finally:
            cluster.run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def spark_session(master, **settings):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory(prefix="sqlsim-spark-") as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.sql.warehouse.dir": folder,
            **settings,
        }
        session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()


def spark_status(spark, path):
    """From the session's own status API, which needs spark.ui.enabled."""
    context = spark.sparkContext
    url = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/{path}"
    return json.load(build_opener(ProxyHandler({})).open(url))


@pytest.fixture(scope="session")
def postgres_server():
    with postgres_cluster("fsync=off", "jit=off") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def spark():
    # Tiny tables: compiling and re-planning would take far longer than the work.
    quick = {
        "spark.driver.memory": "3g",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.maxPlanStringLength": "100",
        "spark.sql.ui.explainMode": "simple",
        "spark.sql.ui.retainedExecutions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.constraintPropagation.enabled": "false",
    }
    with spark_session("local[1]", **quick) as session:
        yield session
