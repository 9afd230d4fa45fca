"""The table that opens the performance page: one race for each claim."""

from functools import partial

from benchmarks import builds, processes, rivals, serving
from benchmarks.bench import Bench, Result, connect, race


def summary(bench: Bench):
    processes.run("-m", "sqlsim", "compile")
    for data in (*bench.real, "1M", "sparse", "10M"):
        with bench.duckdb(data) as connection:
            yield builds.against_peers(bench, connection, data, f"Build in a process; {data}")
    for result in processes.commands(bench, *bench.real, "1M"):
        yield result._replace(work=f"Build as a command; {result.work}")
    yield from builds.postgres(bench)
    for data in ("1M", *(each for each in bench.real if each == "gowalla")):
        with bench.duckdb(data) as connection:
            build = partial(connect(connection, None).recommender().build, "picks")
            ours, theirs = race(
                build, partial(rivals.fit_als, rivals.read(connection, "ratings")[0])
            )
            yield Result(f"Build the recommender; {data}", ours, "implicit's ALS", theirs)
    yield from serving.recommendations(bench)
    for result in serving.live(bench, "pearson"):
        yield result._replace(work=f"Live {result.work}")
    yield processes.first_run(bench)
