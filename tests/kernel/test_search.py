"""Each way of joining gives what DuckDB gives."""

import signal
import threading
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from sqlsim.kernel import halved
from sqlsim.kernel.matrix import Repeats
from sqlsim.kernel.threads import Task, run
from sqlsim.models.metric.definition import define
from tests.kernel.oracle import assert_same, expected, ratings, search

STARS = [0, -0.0, 0.5, 1, 2, 3, 4.5, 5]
VALUES = {
    "stars": STARS,
    "tenths": [0.1, 0.7, 0.7, 0.7, -0.3, 2.9],
    "plays": [1, 2, 3, 4097, 16_777_217, 1e9 + 1, 1e9 + 2],
}
WAYS = {
    "tiles": {"TILE_COST": 1e-9, "CROWDED": 0},
    "tail": {"TILE_COST": 1e9, "CROWDED": 0},
    "both": {"CROWDED": 0},
    "rowwise": {"MEMORY": 0},
}


def formula(metric, **parameters):
    return define(metric, "items", "ratings", parameters).formula


@pytest.fixture
def each_way(monkeypatch):
    def ways():
        for settings in WAYS.values():
            with monkeypatch.context() as patch:
                for name, value in settings.items():
                    patch.setattr(halved, name, value)
                yield

    return ways


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize(
    ("metric", "parameters"),
    [
        ("pearson", {}),
        ("cosine", {"norms": "whole", "shrinkage": 5}),
        ("msd", {"min_overlap": 3}),
        ("tversky", {"alpha": 0.3}),
        ("rp3beta", {"beta": 0.6}),
    ],
)
def test_the_best_k(metric, parameters, values, each_way):
    data, chosen = ratings(150, 60, 2500, VALUES[values]), formula(metric, **parameters)
    wanted = expected(chosen, data, 7)
    assert len(wanted) > 500
    for _ in each_way():
        assert_same(search(chosen, data).top(7), wanted)


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_k_and_thread_count(seed, each_way):
    random = np.random.default_rng(seed)
    entities, raters, k = (int(2 ** random.uniform(0, top)) for top in (9, 8, 7))
    data = ratings(entities, raters, int(random.integers(3, 3000)), STARS, seed)
    chosen = formula(["cooccurrence", "manhattan", "confidence", "loglikelihood"][seed % 4])
    wanted = expected(chosen, data, k)
    for _ in each_way():
        assert_same(search(chosen, data, threads=1 + seed % 5).top(k), wanted)


def test_scores_that_agree_to_twelve_decimals_are_tied(each_way):
    noisy = replace(formula("jaccard"), steps=(("score", "0.5 - n * 1e-15"),))
    data = ratings(200, 40, 3000, STARS)
    for _ in each_way():
        assert_same(search(noisy, data).top(3), expected(noisy, data, 3))


def test_a_coarse_sort_key_is_obeyed(each_way):
    coarse = replace(formula("cosine", norms="whole"), sort_key="floor(score * 3.1)")
    data = ratings(200, 40, 3000, STARS)
    for _ in each_way():
        assert_same(search(coarse, data).top(3), expected(coarse, data, 3))


def test_sums_too_large_for_four_bytes_stay_exact(each_way):
    data = ratings(40, 3000, 100_000, [127.5, 128, 126.5])
    wanted = expected(formula("bm25"), data, 5)
    assert pc.max(wanted["score"]).as_py() > 2**24
    for _ in each_way():
        assert_same(search(formula("bm25"), data).top(5), wanted)


@pytest.mark.parametrize(
    ("metric", "values", "size"), [("rp3beta", "stars", 6000), ("pearson", "tenths", 9000)]
)
def test_some_entities(metric, values, size):
    data, chosen = ratings(900, 12, size, VALUES[values]), formula(metric)
    some = pa.array([*data["id"].to_pylist()[:40], 10**6])
    everything, found = expected(chosen, data), search(chosen, data)
    theirs = everything.filter(pc.field("id").isin(some))
    assert pc.max(theirs["rank"]).as_py() > 700
    assert_same(found.top(None, of=some), theirs)
    assert_same(found.top(4, of=some), theirs.filter(pc.field("rank") <= 4))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (pa.string(), lambda i: ["0", "00", "É", "a", "Z", ""][i % 6] + str(i // 6)),
        (pa.large_string(), str),
        (pa.int64(), lambda i: (i - 30) * 2**57),
        (pa.uint64(), lambda i: 2**64 - 1 - i),
        (pa.int32(), lambda i: i * 7),
        (pa.int8(), lambda i: i),
    ],
)
def test_ids_keep_their_type_and_break_ties(kind, name):
    data = ratings(60, 20, 500, STARS)
    for place, column in enumerate(["id", "rater"]):
        chunks = [list(map(name, chunk.to_pylist())) for chunk in data[column].chunks]
        data = data.set_column(place, column, pa.chunked_array(chunks, kind))
    found = search(formula("cooccurrence"), data).top(5)
    assert found["id"].type == found["neighbour_id"].type == kind
    assert_same(found, expected(formula("cooccurrence"), data, 5))


@pytest.mark.parametrize("kind", [pa.int64(), pa.string()])
@pytest.mark.parametrize("rows", [0, 1])
def test_nothing_to_pair(kind, rows):
    ids = pa.chunked_array([[1]] * rows, pa.int64()).cast(kind)
    data = pa.table({"id": ids, "rater": ids, "value": ids.cast(pa.float64())})
    found = search(formula("pearson"), data)
    assert found.top(5).column_names == ["id", "neighbour_id", "score", "overlap", "rank"]
    assert len(found.top(5)) == 0


def test_a_repeated_pair_is_noticed():
    data = ratings(50, 20, 400, STARS)
    with pytest.raises(Repeats):
        search(formula("jaccard"), pa.concat_tables([data, data.slice(17, 1)]))


def test_progress_adds_up_to_one(each_way):
    data = ratings(400, 100, 20_000, STARS)
    for _ in each_way():
        shares = []
        search(formula("jaccard"), data).top(5, progress=shares.append)
        assert len(shares) > 2
        assert min(shares) > 0
        assert sum(shares) == pytest.approx(1)


def test_an_interrupt_abandons_the_remaining_tasks():
    started, never = [], threading.Event()
    tasks = [Task(lambda: (started.append(1), never.wait(0.01)))] * 1000
    with pytest.raises(KeyboardInterrupt):
        run(2, tasks, lambda _: signal.raise_signal(signal.SIGINT))
    assert len(started) < 1000
    assert not [each for each in threading.enumerate() if each.name.startswith("sqlsim_")]
