"""The learner's items are numbered by a catalogue, in which one may have no pairs."""

import numpy as np
import pyarrow as pa
import pytest

from sqlsim.models.learned.learner import Learner, Problem
from sqlsim.models.learned.settings import Settings
from tests.learned.shoppers import EXACT, ease

ITEMS, UNSOLD = 9, 2


def test_a_target_needs_no_pairs():
    has = (np.random.default_rng(0).random((40, ITEMS)) < 0.4).astype(int)
    has[:, UNSOLD] = 0
    users, voters = np.nonzero(has)
    overlaps = has.T @ has * (1 - np.eye(ITEMS, dtype=int))
    ids, near = np.nonzero(overlaps)
    nearest = {"id": ids, "neighbour_id": near, "overlap": overlaps[ids, near], "rank": near + 1}
    settings = Settings(**EXACT, penalty=3, damping=0)
    learner = Learner.of(
        Problem(ITEMS, None, settings),
        pa.table({"user_number": users, "voter_number": voters}),
        pa.table(nearest),
        native=False,
    )

    weights = np.zeros((ITEMS, ITEMS))
    for link in learner.links().to_pylist():
        weights[link["voter_number"], link["item_number"]] = link["score"]
    assert weights == pytest.approx(ease(has, 3).clip(0), abs=1e-11)
    counts = has.sum(axis=0)
    assert learner.items()["trend"].to_pylist() == pytest.approx(counts / counts.max())
