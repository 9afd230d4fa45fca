"""What an evaluation gives."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlsim.errors import Error, Remark, unknown
from sqlsim.output.display import shown
from sqlsim.results import Rows

if TYPE_CHECKING:
    from sqlsim.evaluation.own import Training
    from sqlsim.output.frame import Frame

Standing = Literal["best", "close", "worse"]
# The columns for a person, who reads each margin beside its measure.
SHOWN = (
    *("predictor", "k", "users", "rmse", "rmse_standing", "mae", "ndcg", "ndcg_standing"),
    *("precision", "recall", "coverage", "novelty"),
)


class Quality(NamedTuple):
    """One row of `Ratings.evaluate`. What does not apply is None."""

    predictor: str  # a label, from which the same model can be made, or a baseline's name
    rmse: float | None = None
    mae: float | None = None
    precision: float | None = None
    recall: float | None = None
    ndcg: float | None = None
    coverage: float | None = None  # the share of the items that is in someone's list
    novelty: float | None = None  # in bits: n means that one user in 2**n has a listed item
    k: int | None = None  # when it was given
    users: int = 0  # on whom the lists were measured or, with no lists, the errors
    ndcg_margin: float | None = None  # the 95% interval reaches this far to each side
    ndcg_standing: Standing | None = None  # "close" if the gap from the best row may be noise
    rmse_margin: float | None = None
    rmse_standing: Standing | None = None


class Round(NamedTuple):
    """How much one fold, or the period after one cut, had to measure."""

    cut: datetime | None  # the last moment of training
    pairs: int  # in the test
    users: int  # of the test, who have training rows too
    new_users: int  # who have none
    new_items: int  # pairs of the former whose item has none
    unseen: int  # pairs whose user or item has none
    repeats: int  # pairs left out of the test, since they are in training
    alone: int  # baskets left out, since they have one item


class Group(NamedTuple):
    """One model's lists, measured on a part of the test."""

    predictor: str
    k: int | None
    group: str  # "light users", "heavy users", "head items" or "tail items"
    users: int
    ndcg: float
    precision: float
    recall: float


class Evaluation(Rows[Quality]):
    """A `Quality` for each model and baseline. Printed, it also says what was measured."""

    split: str = ""  # the one that was used, or "own" for given test rows
    rounds: Rows[Round]
    remarks: tuple[Remark, ...]  # the same in sentences
    groups: Rows[Group]  # light and heavy users, and head and tail items, apart
    new_users: Evaluation | None  # the baselines, on users who have no training rows

    def __init__(self, rows: Iterable[Quality], per_user: Callable[[], Rows[Any]]) -> None:
        super().__init__(Quality._fields, rows)
        self.rounds, self.remarks, self.new_users = Rows(Round._fields), (), None
        self.groups = Rows(Group._fields)
        self._per_user = per_user
        self._parts: list[tuple[Training, Frame]] = []
        self._lists: dict[tuple[str, int | None], list[Frame]] = {}

    def training(self, round: int = 1) -> Training:
        """The rows that the models were trained on, in a fold or before a cut."""
        return self._round(round)[0]

    def test(self, round: int = 1) -> Frame:
        """The rows that were held out: user, item and rating."""
        return self._round(round)[1]

    def _round(self, number: int) -> tuple[Training, Frame]:
        if number not in range(1, len(self._parts) + 1):
            raise unknown("round", number, (str(at + 1) for at in range(len(self._parts))))
        return self._parts[number - 1]

    def lists(self) -> Frame:
        """Every list that was measured: user, item, rank, round, predictor and k.

        >>> ratings.evaluate(split="time").lists().to_pandas()
        """
        import pyarrow as pa

        from sqlsim.output.frame import Frame

        tables = [
            frame.to_arrow()
            .append_column("predictor", pa.repeat(label, len(frame)))
            .append_column("k", pa.repeat(pa.scalar(k, pa.int64()), len(frame)))
            for (label, k), frames in self._lists.items()
            for frame in frames
        ]
        if not tables:
            raise Error("This evaluation measured no lists.")
        return Frame(pa.concat_tables(tables, promote_options="permissive"))

    def _tables(self) -> list[Rows[Any]]:
        """For reading: the measures, then each group's nDCG."""
        ndcg = {each[:3]: each.ndcg for each in self.groups}
        names = list(dict.fromkeys(each.group for each in self.groups))
        rows = [
            (
                row.predictor + f", k={row.k}" * bool(row.k),
                *(ndcg.get((row.predictor, row.k, name)) for name in names),
            )
            for row in self
            if row.ndcg is not None
        ]
        return [self.table(), Rows(("ndcg of", *names), rows)][: 1 + bool(names)]

    def per_user(self) -> Rows[Any]:
        """Each user's measures, for each row and round.

        >>> ratings.evaluate(split="time").per_user().to_pandas()
        """
        return self._per_user()

    def table(self) -> Rows[tuple[Any, ...]]:
        """For reading: each margin beside its measure, and no empty column."""

        def cell(row: Quality, name: str) -> Any:
            value, margin = getattr(row, name), getattr(row, f"{name}_margin", None)
            return value if margin is None else f"{shown(value)} ±{margin:.4f}"

        names = [name for name in SHOWN if any(getattr(row, name) is not None for row in self)]
        return Rows(names, (tuple(cell(row, name) for name in names) for row in self))

    def __str__(self) -> str:
        return "\n\n".join(filter(None, (*map(str, self._tables()), "\n".join(self.remarks))))

    def _repr_html_(self) -> str:
        remarks = (f"<p>{html.escape(each)}</p>" for each in self.remarks)
        return "".join((*(table._repr_html_() for table in self._tables()), *remarks))
