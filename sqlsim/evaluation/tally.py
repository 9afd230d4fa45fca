"""From each user's measures to the rows of an evaluation, with how sure they are."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import sqrt
from statistics import NormalDist
from typing import Any

import pyarrow as pa

from sqlsim.engines.duck import DuckDB
from sqlsim.evaluation.quality import Evaluation, Group, Quality, Standing
from sqlsim.output.frame import Frame
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.renderer import render
from sqlsim.results import Rows
from sqlsim.source.ids import Ids

Key = tuple[str, int | None]  # a row's label and k
COUNTS = ("entrant", "turn", "relevant", "hits", "ratings")
MEASURES = ("precision", "recall", "ndcg", "novelty", "coverage", "squared", "absolute")
NO_RESULTS = pa.schema(
    dict.fromkeys(COUNTS, pa.int64())
    | dict.fromkeys(MEASURES, pa.float64())
    | {"user_id": pa.null(), "part": pa.string()}
).empty_table()
ROUNDING = 1e-12  # a gap no larger is between models that agree


def query(name: str, **values: object) -> str:
    return render(f"evaluate.{name}", DUCKDB, **values)


class Tally:
    def __init__(self) -> None:
        self._entrants: dict[Key, int] = {}
        self._results = [NO_RESULTS]
        self.lists: dict[Key, list[Frame]] = defaultdict(list)  # one for each round

    def __bool__(self) -> bool:
        return bool(self._entrants)

    def enter(self, key: Key) -> int:
        """Rows come in the order in which they are entered."""
        return self._entrants.setdefault(key, len(self._entrants))

    def add(self, key: Key, turn: int, users: pa.Table) -> None:
        for name, number in {"entrant": self.enter(key), "turn": turn}.items():
            users = users.append_column(name, pa.repeat(number, len(users)))
        self._results.append(users)

    def evaluation(self, db: DuckDB, ids: Ids) -> Evaluation:
        db.register("group_results", pa.concat_tables(self._results, promote_options="permissive"))
        db.rows(
            "CREATE OR REPLACE VIEW results AS FROM group_results WHERE ifnull(part = 'all', true)"
        )
        means = {row.pop("entrant"): row for row in db.export(query("means")).to_pylist()}
        for at, margin, standing in _noise(db, "ndcg", "1", "DESC"):
            means[at] |= {"ndcg_margin": margin, "ndcg_standing": standing}
        for at, margin, standing in _noise(db, "squared", "ratings", "ASC"):
            # That is the margin of the mean square, and its root moves at this slope.
            margin = margin and margin / (2 * means[at]["rmse"])
            means[at] |= {"rmse_margin": margin, "rmse_standing": standing}
        keys = list(self._entrants)
        rows = (Quality(label, k=k, **means.get(at, {})) for at, (label, k) in enumerate(keys))
        result = Evaluation(rows, partial(_per_user, db.export(query("per_user")), keys, ids))
        result.groups += (Group(*keys[at], *rest) for at, *rest in db.rows(query("group_means")))
        result._lists = dict(self.lists)
        return result


def _per_user(table: pa.Table, keys: list[Key], ids: Ids) -> Rows[tuple[Any, ...]]:
    """Kept as columns until now, since few callers want a Python row for each user."""
    found = zip(*table.to_pydict().values(), strict=True)
    rows = ((*keys[at], turn, ids.outward(id), *rest) for at, turn, id, *rest in found)
    return Rows(("predictor", "k", "round", "user", *table.column_names[3:]), rows)


def _noise(
    db: DuckDB, amount: str, weight: str, order: str
) -> Iterator[tuple[int, float | None, Standing]]:
    """Each row's margin of error, and how it stands to the best, by a paired t-test."""
    found = db.rows(query("noise", amount=amount, weight=weight, order=order))
    for at, users, error, is_best, gap, error_of_gap in found:
        reach = student_t(users - 1) if users > 1 else None
        is_worse = reach and gap > reach * error_of_gap + ROUNDING
        yield at, reach and reach * error, "best" if is_best else "worse" if is_worse else "close"


def student_t(freedom: int) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    if freedom < 3:
        return (12.7062047, 0.95 * sqrt(2 / (1 - 0.95**2)))[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    series = (  # Cornish and Fisher's, in powers of 1 / freedom
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return float(sum(term / freedom**power for power, term in enumerate(series)))
