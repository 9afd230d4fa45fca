"""What Spark's tasks are given. The same SQL runs in DuckDB, where it is quick to check."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from sqlsim.build.likeness import numbered
from sqlsim.build.solvers import shares
from sqlsim.engines.duck import DuckDB
from sqlsim.models.learned.learner import Learner, Problem, links_from_sums
from sqlsim.models.learned.settings import Settings

ITEMS, TASKS, CANDIDATES = 60, 6, 4
SETTINGS = Settings(candidates=CANDIDATES, emphasis=0.3).completed("weights", False)
PROBLEM = Problem(ITEMS, None, SETTINGS)


def shared_out(users):
    """A learner with all the pairs, and each task's two tables."""
    random = np.random.default_rng(users)
    user, item = np.nonzero(random.random((users, ITEMS)) < 0.2)
    pairs = {"user_number": user, "voter_number": item, "rating": random.integers(1, 9, len(user))}
    pairs = pa.table(pairs | {"kinds": random.integers(1, 4, len(user))})
    target, rank = np.divmod(np.arange(ITEMS * CANDIDATES), CANDIDATES)
    near = {"id": target, "neighbour_id": (target + 1 + 7 * rank) % ITEMS, "rank": rank + 1}
    nearest = pa.table(near | {"overlap": rank})
    learner, db = Learner.of(PROBLEM, pairs, nearest, native=False), DuckDB.private()
    for name, rows in {"pairs": pairs, "nearest": nearest, "trends": learner.items()}.items():
        db.register(name, rows)
    data = numbered(db, "pairs").having(kind="weights")
    both = list(map(db.export, shares(data, PROBLEM, TASKS, "pairs", "nearest", "trends")))
    db.close()
    return learner, [[rows.filter(pc.field("task") == n) for rows in both] for n in range(TASKS)]


def scores(links):
    return {(row["voter_number"], row["item_number"]): row["score"] for row in links.to_pylist()}


def test_the_tasks_together_learn_what_one_process_does():
    learner, tasks = shared_out(200)
    found = scores(pa.concat_tables(links_from_sums(PROBLEM, *rows) for rows in tasks))
    assert len(found) > ITEMS
    assert found == pytest.approx(scores(learner.links()), abs=1e-12)


def test_a_task_is_given_no_more_at_ten_times_the_users():
    few, many = ([sum(map(len, rows)) for rows in shared_out(n)[1]] for n in (300, 3000))
    assert few == many
    triangle = (CANDIDATES + 1) * (CANDIDATES + 2) // 2
    assert 0 < max(many) <= ITEMS // TASKS * (CANDIDATES + triangle)
