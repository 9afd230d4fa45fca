"""What every benchmark needs: ratings in a database, a stopwatch, and a row to report."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow.parquet as parquet

import sqlsim
from benchmarks.shapes import SHAPES, generate

K = 50
LONG_SECONDS = 15  # anything longer is timed once
REAL = {
    "ml-latest-small": "SELECT userId, movieId, rating FROM '{}/ml-latest-small/ratings.csv'",
    "movietweetings": "SELECT #1::BIGINT, #2, #3::DOUBLE FROM read_csv("
    "'{}/movietweetings/ratings.dat', sep = '::', header = false, all_varchar = true)",
    "online-retail": "SELECT customer_id::BIGINT, sku, count(*)::DOUBLE"
    " FROM '{}/online-retail/order_lines.parquet'"
    " WHERE customer_id IS NOT NULL AND quantity > 0 GROUP BY ALL",
}


class Result(NamedTuple):
    """`target` is the least that theirs / ours should be."""

    work: str
    ours: float
    against: str = ""
    theirs: float | None = None
    target: float | None = None
    unit: str = "s"


@dataclass(frozen=True)
class Bench:
    folder: Path  # for generated files
    threads: int
    real_data: Path | None = None

    def file(self, data: str) -> Path:
        """A shape, or some real data, as Parquet."""
        path = self.folder / f"{data}.parquet"
        if data in REAL and not path.exists():
            rows = REAL[data].format(str(self.real_data).replace("'", "''"))
            duckdb.sql(f"FROM ({rows}) AS t (user_id, item_id, rating)").to_parquet(str(path))
        elif not path.exists():
            parquet.write_table(generate(SHAPES[data]), path)
        return path

    def duckdb(self, data: str, text_ids: bool = False, on_disk: bool = False, **config):
        """A plain table `ratings`, with no key or index."""
        path = self.new_file(f"{data}.duckdb") if on_disk else ":memory:"
        connection = duckdb.connect(path, config={"threads": self.threads, **config})
        connection.execute("SET enable_progress_bar = false")
        ids = (
            "'user-' || user_id AS user_id, 'item-' || item_id AS item_id"
            if text_ids
            else "user_id, item_id"
        )
        rows = f"SELECT {ids}, rating FROM read_parquet(?)"
        return connection.execute(f"CREATE TABLE ratings AS {rows}", [str(self.file(data))])

    def sqlite(self, data: str, indexed: bool = False) -> sqlite3.Connection:
        connection = sqlite3.connect(self.new_file(f"{data}.db"), isolation_level=None)
        columns = parquet.read_table(self.file(data)).to_pydict().values()
        with connection:
            connection.execute("BEGIN")
            connection.execute(
                "CREATE TABLE ratings (user_id INTEGER, item_id INTEGER, rating REAL)"
            )
            connection.executemany(
                "INSERT INTO ratings VALUES (?, ?, ?)", zip(*columns, strict=True)
            )
            for key in ("user_id, item_id", "item_id, user_id") if indexed else ():
                connection.execute(f"CREATE INDEX by_{key[:4]} ON ratings ({key}, rating)")
        return connection

    def new_file(self, name: str) -> Path:
        (self.folder / name).unlink(missing_ok=True)
        return self.folder / name

    def alone(self, **job) -> dict[str, float]:
        """One build in a process of its own. benchmarks/alone.py has the choices."""
        self.file(job["data"])
        settings = json.dumps({"folder": str(self.folder), "threads": self.threads, **job})
        command = [sys.executable, "-m", "benchmarks.alone", settings]
        return json.loads(subprocess.check_output(command))


def connect(connection, rating: str | None = "rating"):
    return sqlsim.connect(
        connection, table="ratings", user="user_id", item="item_id", rating=rating
    )


def build(connection, metric, of="items", route=None, rating="rating", **parameters):
    """From the table `ratings` to the table `top`."""
    similarity = connect(connection, rating).similarity(metric, of=of, **parameters)
    return similarity.build("top", k=K, route=route)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(*works: Callable[[], object], rounds: int = 5, patience: float = 3) -> list[float]:
    """The best time of each. They take turns, until each has had two and `patience` seconds."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            if sum(taken) < (patience if len(taken) > 1 else LONG_SECONDS):
                taken.append(seconds(work))
    return [min(taken) for taken in times]
