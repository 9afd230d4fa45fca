"""What only shows in a whole process: start-up, compile time, loading, memory and scale."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb

import sqlsim
from benchmarks.bench import Bench, K, Result, check_agreement, race, seconds

EXAMPLE = Path(__file__).parent.parent / "examples" / "films.csv"
SCRIPT = Path(__file__).with_name("peer_script.py")
WITHOUT_NUMBA = "import sys; sys.modules['numba'] = None"


def run(*command, **settings):
    """Python as it usually is, with its bytecode cached."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *map(str, command)]
    subprocess.run(command, env=environment | settings, check=True, capture_output=True)


def _build_command(bench, data):
    """And its file. The command takes all cores, whatever --threads says."""
    bench.duckdb(data, on_disk=True).close()
    file = bench.folder / f"{data}.duckdb"
    options = "-k", K, "--table", "ratings", "--metric", "cosine", "--norms", "whole"
    return partial(run, "-m", "sqlsim", "build", file, "top", *options), file


def commands(bench: Bench, *sets: str):
    peers = ("similaripy", "sparse_dot_topn")  # implicit takes longer than either just to import
    for data in sets or ["10M"]:
        command, file = _build_command(bench, data)
        scripts = (partial(run, SCRIPT, file, peer, os.cpu_count()) for peer in peers)
        ours, *theirs = race(command, *scripts, patience=1.5)
        with duckdb.connect(file) as connection:
            check_agreement(connection)
        yield Result(data, ours, peers[theirs.index(min(theirs))], min(theirs))


def startup(bench: Bench):
    user = EXAMPLE.read_text().splitlines()[1].split(",")[0]
    [ours] = race(partial(run, "-m", "sqlsim", "neighbours", EXAMPLE, "--user", user))
    yield Result("`sqlsim neighbours` on a small CSV file", ours)


def first_run(bench: Bench) -> Result:
    """Each with an empty cache, as in a container that starts afresh."""
    arguments = "recommend", str(bench.file("100k")), "--user", "1"

    def afresh(prelude):
        with tempfile.TemporaryDirectory() as cache:
            command = f"{prelude}; from sqlsim.__main__ import main; main()"
            run("-c", command, *arguments, SQLSIM_CACHE_DIR=cache)

    ours, theirs = race(partial(afresh, "pass"), partial(afresh, WITHOUT_NUMBA), rounds=2)
    return Result("The first `sqlsim recommend`; 100k", ours, "itself, without Numba", theirs)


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
    yield Result("Load a CSV into memory; 10M", ours, "`CREATE TABLE AS`", theirs)
    ours = seconds(lambda: sqlsim.load(csv, db=bench.new_file("load.duckdb")).close())
    theirs = seconds(partial(plain, on_disk=True, keyed=True))
    yield Result("Load a CSV into a file; 10M", ours, "that, and a primary key", theirs)


def memory(bench: Bench):
    job = {"data": "10M", "metric": "cosine", "norms": "whole"}
    bench.alone(**job)  # compiling takes memory too
    ours, theirs = (bench.alone(**job, peer=peer)["megabytes"] for peer in (None, "similaripy"))
    yield Result("Peak memory of a build; 10M", ours, "similaripy", theirs, "MB")


def scale(bench: Bench):
    for data in ("2.5M", "25M", "one heavy user", "a million strangers"):
        of = "users" if data == "a million strangers" else "items"
        for route in ("kernel", "sql"):
            job = {"metric": "cosine", "norms": "whole", "of": of, "route": route}
            found = bench.alone(data=data, memory_limit="4GB", **job)
            work = f"Of {of}, route `{route}`; {data}"
            yield Result(f"{work}, {found['joined_rows']:,.0f} joined rows", found["seconds"])
            yield Result("Its peak memory", found["megabytes"], unit="MB")
    for route in ("kernel", "sql"):
        job = {"data": "10M", "metric": "pearson", "of": "users", "route": route}
        slowest = max(bench.alone(**job, interrupt=after)["seconds"] for after in (0.5, 2, 6))
        yield Result(f"Stop on Ctrl-C, route `{route}`; 10M", slowest)


def wide(bench: Bench):
    """The recommender, on catalogues where most items have few users, and on a large dense one."""
    for data in ("a tenth of wide", "half of wide", "wide", "25M"):
        found = bench.alone(data=data, metric="recommender", rating=None)
        yield Result(f"Build the recommender; {data}", found["seconds"])
        yield Result("Its peak memory", found["megabytes"], unit="MB")
