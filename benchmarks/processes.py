"""What only shows in a whole process: start-up, compile time, loading, memory and scale."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb

import sqlsim
from benchmarks.bench import Bench, Result, race

EXAMPLE = Path(__file__).parent.parent / "examples" / "films.csv"


def _run(*command):
    """Python as it usually is, with its bytecode cached."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run([sys.executable, *command], env=environment, check=True, capture_output=True)


def startup(bench: Bench):
    user = EXAMPLE.read_text().splitlines()[1].split(",")[0]
    main = "from sqlsim.cli import main; main()"
    ours, theirs = race(
        partial(_run, "-c", main, "neighbours", EXAMPLE, "--user", user),
        partial(_run, "-c", "import duckdb, sqlalchemy"),
        rounds=10,
    )
    yield Result("`sqlsim neighbours`, whole process", ours, "two imports", theirs, 1 / 1.5)
    with tempfile.TemporaryDirectory() as cache:
        for when in ("the first ever", "the first in a later process"):
            found = bench.alone(data="1M", metric="cosine", norms="whole", cache=cache)
            yield Result(f"Build `cosine`, {when}; 1M", found["seconds"])


def loading(bench: Bench):
    csv = str(bench.folder / "10M.csv")
    duckdb.read_parquet(str(bench.file("10M"))).to_csv(csv)

    def plain(on_disk=False, keyed=False):
        with duckdb.connect(bench.new_file("load.duckdb") if on_disk else ":memory:") as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute("CREATE TABLE ratings AS FROM read_csv(?)", [csv])
            if keyed:
                connection.execute("ALTER TABLE ratings ADD PRIMARY KEY (user_id, item_id)")

    ours, theirs = race(lambda: sqlsim.load(csv).close(), plain)
    yield Result("Load a CSV into memory; 10M", ours, "`CREATE TABLE AS`", theirs, 1 / 3)
    ours, theirs, keyed = race(
        lambda: sqlsim.load(csv, db=bench.new_file("load.duckdb")).close(),
        partial(plain, on_disk=True),
        partial(plain, on_disk=True, keyed=True),
    )
    yield Result("Load a CSV into a file; 10M", ours, "`CREATE TABLE AS`", theirs, 1 / 3)
    yield Result("The same", ours, "that, and its primary key", keyed)


def memory(bench: Bench):
    for metric, parameters in (("cosine", {"norms": "whole"}), ("bm25", {})):
        job = {"data": "10M", "metric": metric, **parameters}
        bench.alone(**job | {"data": "100k", "route": "kernel"})  # compiling takes memory too
        ours, theirs = (bench.alone(**job, peer=peer)["megabytes"] for peer in (None, "similaripy"))
        yield Result(f"Peak memory, `{metric}`; 10M", ours, "similaripy", theirs, 1, "MB")


def scale(bench: Bench):
    for data in ("2.5M", "25M", "one heavy user", "a million strangers"):
        of = "users" if data == "a million strangers" else "items"
        for route in ("kernel", "sql"):
            job = {"metric": "cosine", "norms": "whole", "of": of, "route": route}
            found = bench.alone(data=data, memory_limit="4GB", **job)
            work = f"Build `cosine` of {of}, route `{route}`; {data}"
            yield Result(f"{work}, {found['joined_rows']:,.0f} joined rows", found["seconds"])
            yield Result("Its peak memory", found["megabytes"], unit="MB")


def interrupts(bench: Bench):
    for route in ("kernel", "sql"):
        job = {"data": "10M", "metric": "pearson", "of": "users", "route": route}
        slowest = max(bench.alone(**job, interrupt=after)["seconds"] for after in (0.5, 2, 6))
        yield Result(f"Stop on Ctrl-C, route `{route}`; 10M", slowest, "a limit", 1, 1)
