"""Ranks within a pair's overlap, against the plain Python reference."""

import numpy as np
import pytest

from sqlsim.models.metric.definition import define
from tests import reference
from tests.kernel.oracle import ratings, search

SPEARMAN = define("spearman", "items", "ratings", {}).formula


@pytest.mark.parametrize(
    "values", [[1, 2], [-1.5, -0.0, 0, 2, 4.5], np.linspace(-1, 1, 500)], ids=len
)
@pytest.mark.parametrize("seed", [0, 1])
def test_any_number_of_ties(values, seed):
    data = ratings(25, 40, 600, values, seed)
    rows = [(row["rater"], row["id"], row["value"]) for row in data.to_pylist()]
    wanted = {
        pair: (pytest.approx(score, abs=1e-12), n)
        for pair, (score, n) in reference.scores(rows, "spearman", "items").items()
    }
    assert len(wanted) > 200

    def pairs(table):
        return {(r["id"], r["neighbour_id"]): (r["score"], r["overlap"]) for r in table.to_pylist()}

    found = search(SPEARMAN, data)
    assert pairs(found.top(None)) == wanted
