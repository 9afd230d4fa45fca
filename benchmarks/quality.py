"""How good the lists are, and what they cost: python -m benchmarks.quality DATA [SECTION ...].

Each section prints a table of docs/recommender.md. No model is given any setting.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil

import sqlsim
from benchmarks import rivals
from benchmarks.bench import Bench, connect, race
from benchmarks.carts import carts
from benchmarks.held_out import TIMED, by_time, every_fifth, measured
from benchmarks.signals import signals

CUTS = (0.5, 0.6, 0.7, 0.8, 0.9)


def ours(connection, n, metric=False, **columns):
    """Lists from the table `train`, through the public API."""
    ratings = sqlsim.connect(connection, table="train", user="user_id", item="item_id", **columns)
    model = ratings.similarity(of="items") if metric else ratings.recommender()
    model.build("model").recommend_all("listed", n=n)
    return "listed"


def missing(folder):
    yield "nDCG@10, every fifth row", *TIMED, "Gowalla: recall@20", "nDCG@20"
    splits = [every_fifth(folder, data) for data in (*TIMED, "gowalla")]
    models = {"The recommender": ours, "The default similarity": partial(ours, metric=True)}
    for name, model in (models | rivals.MODELS).items():
        ndcgs = [measured(split, model)[1] for split in splits[:-1]]
        yield name, *ndcgs, *measured(splits[-1], model, n=20)


def coming(folder):
    sets = ("online-retail", "movietweetings")
    yield "nDCG@10, by time", *sets
    splits = [by_time(folder, data, 0.9) for data in sets]
    models = {
        "The recommender": partial(ours, time="happened"),
        "The recommender, without the times": ours,
        "Trending": rivals.trending,
        "The default similarity": partial(ours, metric=True),
    }
    for name, model in (models | rivals.MODELS).items():
        yield name, *(measured(split, model)[1] for split in splits)


def cuts(folder):
    yield "nDCG@10 / trending's, cut at", *(f"{cut:.0%}" for cut in CUTS)
    models = partial(ours, time="happened"), rivals.trending
    for data in TIMED:
        splits = (by_time(folder, data, cut) for cut in CUTS)
        yield data, *(" / ".join(f"{measured(s, m)[1]:.3f}" for m in models) for s in splits)


def amounts(folder):
    yield "nDCG@10, used / ignored", "Every fifth row", "Its highest amounts", "By time"
    for data in TIMED:
        used = {"weight" if data == "online-retail" else "rating": "amount"}
        fifth, high = every_fifth(folder, data), every_fifth(folder, data)
        high.execute("DELETE FROM test WHERE amount < (SELECT median(amount) FROM train)")
        trials = (fifth, {}), (high, {}), (by_time(folder, data, 0.9), {"time": "happened"})
        pairs = [
            [measured(split, partial(ours, **time, **each))[1] for each in (used, {})]
            for split, time in trials
        ]
        yield data, *(f"{a:.3f} / {b:.3f}" for a, b in pairs)


def counts(folder):
    """The advice of docs/metrics.md."""
    yield "nDCG@10 on online-retail", "Quantities", "Number of orders"
    splits = [every_fifth(folder, "online-retail", total) for total in ("sum", "count")]

    def lists(label, connection, n):
        options = {"user": "user_id", "item": "item_id", "weight": "amount"}
        similarity = sqlsim.connect(connection, table="train", **options).similarity(label, "items")
        similarity.build("model").recommend_all("listed", n=n)
        return "listed"

    for label in ("default", "default(exponent=0.25)", "bm25", "tfidf"):
        yield label, *(measured(split, partial(lists, label))[1] for split in splits)


def speed(folder):
    yield "Warm build", "sqlsim", "Against", "Theirs", "Theirs / ours"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), psutil.cpu_count(), folder)
        for data, against, rival in (
            ("ml-latest-small", "EASE, by LAPACK's Cholesky", rivals.fit_ease),
            ("1M", "implicit's ALS", rivals.fit_als),
            ("gowalla", "implicit's ALS", rivals.fit_als),
        ):
            connection = bench.duckdb(data)
            matrix = rivals.read(connection, "ratings")[0]
            build = partial(connect(connection, None).recommender().build, "picks")
            mine, theirs = race(build, partial(rival, matrix))
            yield data, f"{mine:.2f} s", against, f"{theirs:.2f} s", f"{theirs / mine:.1f}"


def memory(folder):
    yield "25M ratings", "Build", "Peak memory, the user's table included"
    with tempfile.TemporaryDirectory() as scratch:
        taken = Bench(Path(scratch), psutil.cpu_count()).alone(data="25M", metric="recommender")
    yield "DuckDB", f"{taken['seconds']:.0f} s", f"{taken['megabytes'] / 1000:.1f} GB"


SECTIONS = {
    each.__name__: each
    for each in (missing, coming, cuts, carts, signals, amounts, counts, speed, memory)
}


def main(folder, *names):
    for name in names or SECTIONS:
        for number, row in enumerate(SECTIONS[name](Path(folder))):
            cells = [f"{each:.3f}" if isinstance(each, float) else each or "" for each in row]
            print(f"| {' | '.join(cells)} |", flush=True)
            if not number:
                print("| --- " + "| ---: " * (len(row) - 1) + "|")
        print()


if __name__ == "__main__":
    main(*sys.argv[1:])
