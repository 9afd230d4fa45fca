"""Real servers of the tests' own: databases on Unix sockets, and Spark on loopback."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

USER = "nobody" if os.geteuid() == 0 else None  # the servers refuse to run as root
UNSYNCED = ("innodb-flush-log-at-trx-commit=0", "innodb-doublewrite=0", "innodb-file-per-table=0")


class Cluster:
    def __init__(self, folder, programs=None):
        self.folder, self.programs = folder, programs

    def url(self, user="postgres", database="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def run(self, program, *arguments):
        # Debian keeps the server's programs off the PATH.
        found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        found = [self.programs / program] if self.programs else found
        command = [found[-1] if found else program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=USER, cwd=self.folder, stdout=subprocess.DEVNULL)


@contextmanager
def postgres_cluster(*settings, programs=None):
    with tempfile.TemporaryDirectory(prefix="sqlsim-pg-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        cluster = Cluster(Path(folder), programs)
        # A language's collation, so that sorting ids by their bytes is put to the test.
        locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        locale = locale[:1] if programs else locale  # before version 15, ICU cannot be the default
        cluster.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N", *locale)
        options = " ".join([f"-k {folder} -h ''", *(f"-c {each}" for each in settings)])
        cluster.run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield cluster
        finally:
            cluster.run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def pooler(cluster, database):
    """PgBouncer before the cluster. Each transaction gets the next of three server sessions."""
    import psycopg

    with tempfile.TemporaryDirectory(prefix="sqlsim-pool-") as name:
        front = Cluster(folder := Path(name))
        (folder / "pool.ini").write_text(
            f"[databases]\n* = host={cluster.folder} user=postgres\n[pgbouncer]\n"
            f"unix_socket_dir = {folder}\nlisten_port = 5432\nauth_type = any\n"
            "pool_mode = transaction\nserver_round_robin = 1\n"
        )
        if USER:
            shutil.chown(folder, USER)
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with subprocess.Popen([program, "-q", folder / "pool.ini"], user=USER) as process:
            try:
                while not (folder / ".s.PGSQL.5432").exists() and process.poll() is None:
                    time.sleep(0.02)
                sessions = [psycopg.connect(front.url(database=database)) for _ in range(3)]
                for each in sessions:
                    each.execute("SELECT 1")  # which holds a session until the commit
                for each in sessions:
                    each.commit()
                    each.close()
                yield front
            finally:
                process.terminate()


class MySQLServer:
    def __init__(self, folder):
        self.socket = f"{folder}/socket"

    def url(self, database, user="root", driver="pymysql"):
        return f"mysql+{driver}://{user}@/{database}?unix_socket={self.socket}"

    def connect(self, database=None, user="root", driver="pymysql", **options):
        options |= {"database": database} if database else {}
        return import_module(driver).connect(unix_socket=self.socket, user=user, **options)


@contextmanager
def mysql_server_of(make, *settings):
    """MariaDB from Debian's package, or the MySQL whose mysqld is first on the PATH."""
    with tempfile.TemporaryDirectory(prefix="sqlsim-my-") as folder:
        if USER:
            shutil.chown(folder, USER)
        server, own = MySQLServer(folder), ["--no-defaults", f"--datadir={folder}/data"]
        run = {"user": USER, "cwd": folder, "stdout": subprocess.DEVNULL}
        settings = [
            f"--{each}" for each in (*settings, f"tmpdir={folder}", f"log-error={folder}/log")
        ]
        if make == "mariadb":
            program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
            install = ["mariadb-install-db", *own, "--auth-root-authentication-method=normal"]
            # As Debian's own settings have it.
            settings.append("--character-set-server=utf8mb4")
        else:
            program = shutil.which("mysqld")
            assert b"MariaDB" not in subprocess.check_output([program, "--version"])
            install = [program, *own, "--initialize-insecure"]
            settings += ["--skip-log-bin", "--mysqlx=0", "--performance-schema=0"]
        subprocess.run([*install, *settings], check=True, **run)
        command = [program, *own, *settings, "--skip-networking", f"--socket={server.socket}"]
        with subprocess.Popen(command, **run) as process:
            try:
                while not Path(server.socket).exists():
                    assert process.poll() is None, Path(folder, "log").read_text()
                    time.sleep(0.02)
                server.connect().close()  # which waits until it is ready
                yield server
            finally:
                process.kill()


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
def postgres_server(request):
    programs = request.config.getoption("--postgres-bin")
    with postgres_cluster("fsync=off", "jit=off", programs=programs) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def mariadb_server():
    with mysql_server_of("mariadb", *UNSYNCED, "debug-no-sync") as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with mysql_server_of("mysql", *UNSYNCED) as server:
        yield server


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
