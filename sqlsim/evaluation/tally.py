"""From each user's measures to the rows of an evaluation, with how sure they are."""

from collections import defaultdict
from math import sqrt
from statistics import NormalDist, fmean
from typing import Any

import pyarrow as pa

from sqlsim.engines.duck import DuckDB
from sqlsim.evaluation.quality import Evaluation, Quality, Standing
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.renderer import render
from sqlsim.results import Rows
from sqlsim.source.ids import Ids

Key = tuple[str, int | None]  # a row's label and k
NO_RESULTS = pa.schema(
    dict.fromkeys(("entrant", "turn", "relevant", "hits", "ratings"), pa.int64())
    | dict.fromkeys(("precision", "recall", "ndcg", "novelty", "squared", "absolute"), pa.float64())
    | {"user_id": pa.null()}
).empty_table()
MEANS = ("rmse", "mae", "precision", "recall", "ndcg", "novelty", "users")
ROUNDING = 1e-12  # a gap no larger is between models that agree


def query(name: str, **values: object) -> str:
    return render(f"evaluate.{name}", DUCKDB, **values)


class Tally:
    def __init__(self) -> None:
        self._entrants: dict[Key, int] = {}
        self._results = [NO_RESULTS]
        self._coverages: dict[Key, list[float]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._entrants)

    def enter(self, key: Key) -> int:
        """Rows come in the order in which they are entered."""
        return self._entrants.setdefault(key, len(self._entrants))

    def add(self, key: Key, turn: int, users: pa.Table, coverage: float | None = None) -> None:
        for name, number in {"entrant": self.enter(key), "turn": turn}.items():
            users = users.append_column(name, pa.repeat(number, len(users)))
        self._results.append(users)
        if users and coverage is not None:
            self._coverages[key].append(coverage)

    def evaluation(self, db: DuckDB, ids: Ids) -> Evaluation:
        db.register("results", pa.concat_tables(self._results, promote_options="permissive"))
        means = {at: dict(zip(MEANS, rest, strict=True)) for at, *rest in db.rows(query("means"))}
        lists, errors = _noise(db, "ndcg", "1", "DESC"), _noise(db, "squared", "ratings", "ASC")
        rows = []
        for key, at in self._entrants.items():
            found: dict[str, Any] = means.get(at, {})
            if coverages := self._coverages[key]:
                found["coverage"] = fmean(coverages)
                found["ndcg_margin"], found["ndcg_standing"] = lists[at]
            if at in errors:
                margin, found["rmse_standing"] = errors[at]
                # That is the margin of the mean square, and its root moves at this slope.
                found["rmse_margin"] = margin and margin / (2 * found["rmse"])
            rows.append(Quality(key[0], k=key[1], **found))
        return Evaluation(rows, _PerUser(db.export(query("per_user")), [*self._entrants], ids))


class _PerUser:
    """Kept as columns, since few callers want a Python row for each user."""

    def __init__(self, table: pa.Table, keys: list[Key], ids: Ids) -> None:
        self._table, self._keys, self._ids = table, keys, ids

    def __call__(self) -> Rows[tuple[Any, ...]]:
        columns = ("predictor", "k", "round", "user", *self._table.column_names[3:])
        found = zip(*self._table.to_pydict().values(), strict=True)
        keys, outward = self._keys, self._ids.outward
        return Rows(
            columns, ((*keys[at], turn, outward(id), *rest) for at, turn, id, *rest in found)
        )


def _noise(
    db: DuckDB, amount: str, weight: str, order: str
) -> dict[int, tuple[float | None, Standing]]:
    """Each row's margin of error, and how it stands to the best, by a paired t-test."""
    judged: dict[int, tuple[float | None, Standing]] = {}
    found = db.rows(query("noise", amount=amount, weight=weight, order=order))
    for at, users, error, is_best, gap, error_of_gap in found:
        reach = student_t(users - 1) if users > 1 else None
        is_worse = reach and gap > reach * error_of_gap + ROUNDING
        judged[at] = (
            reach and reach * error,
            "best" if is_best else "worse" if is_worse else "close",
        )
    return judged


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
