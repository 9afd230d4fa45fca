"""Divide ratings into training and test rows. Training rows go to a snapshot of their own, so
nothing from a test row can reach a mean, a bias or a score."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlsim.errors import Error, unknown
from sqlsim.models.parameters import count
from sqlsim.reading import Options
from sqlsim.source.kept import copied
from sqlsim.source.place import Place
from sqlsim.store.ratings_table import Incoming

if TYPE_CHECKING:
    from sqlsim.source.copy import Copy

KINDS = ("kfold", "time")


@dataclass(frozen=True)
class Split:
    split: str = "kfold"
    folds: int = 5
    seed: int = 0
    test_share: float = 0.2  # of a time split
    test: object = None  # the held-out ratings themselves, in any form that load takes

    def __post_init__(self) -> None:
        if self.split not in KINDS:
            raise unknown("split", self.split, KINDS)
        if count("folds", self.folds) < 2:
            raise Error("folds must be 2 or more, to leave some rows for training.")
        if not (isinstance(self.test_share, float) and 0 < self.test_share < 1):
            raise Error(f"test_share must be between 0 and 1, not {self.test_share!r}.")
        if not isinstance(self.seed, int) or self.seed < 0:
            raise Error(f"seed must be a whole number from 0, not {self.seed!r}.")

    @property
    def rounds(self) -> int:
        return self.folds if self.split == "kfold" and self.test is None else 1


def divide(here: Place, split: Split) -> Iterator[Copy]:
    """For each round, a copy of the training rows, which has a view `test` too."""
    from sqlsim.source.copy import Copy

    with copied(here) as everything:
        if not everything:
            raise Error(
                "Evaluation copies the ratings into this process, which these cannot be. Load a"
                " sample of them, with ids of one type."
            )
        timed = here.schema.time and everything.has_rows(where="rated_at IS NOT NULL")
        if split.split == "time" and not timed:
            raise Error("A time split needs a time column. Name one, or use split='kfold'.")
        _assign_folds(everything, split)
        for fold in range(split.rounds):
            training = f"(FROM folds WHERE fold IS DISTINCT FROM {fold})"
            test = f"SELECT id AS user_id, rater AS item_id, rating FROM folds WHERE fold = {fold}"
            with closing(Copy(everything.having(relation=training, carries_time=False))) as train:
                train.db.register("test", everything.db.export(test))
                if not (train.db.rows("FROM test LIMIT 1") and train.copied):
                    raise Error(
                        "This split leaves no training rows or no test rows. Choose another."
                    )
                yield train


def _assign_folds(data: Copy, split: Split) -> None:
    import numpy as np
    import pyarrow as pa

    count = data.create("folds", f"{data.sql('stages/merged')} ORDER BY id, rater")
    if split.test is not None:
        held_out = Incoming(split.test, Options(), None, data.db)
        if data.schema.rating and not held_out.staged.has_rating:
            raise Error("The test rows have no ratings. Give them as (user, item, rating).")
        data.create("held_out", "FROM folds LIMIT 0")
        data.db.rows(
            "INSERT INTO held_out (id, rater, rating)"
            f" SELECT user_id, item_id, rating FROM ({held_out.sql()})"
        )
        data.create(
            "folds",
            "SELECT *, NULL AS fold FROM folds ANTI JOIN held_out USING (id, rater)"
            " UNION ALL SELECT *, 0 FROM held_out",
        )
    elif split.split == "time":
        cut = f"SELECT quantile_disc(rated_at, {1 - split.test_share}) FROM folds"
        data.create(
            "folds", f"SELECT *, CASE WHEN rated_at > ({cut}) THEN 0 END AS fold FROM folds"
        )
    else:
        drawn = np.random.default_rng(split.seed).permutation(count) % split.folds
        data.db.register("drawn", pa.table({"fold": drawn}))
        data.create("folds", "FROM folds POSITIONAL JOIN drawn")
