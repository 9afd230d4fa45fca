"""Divide the timeline into rounds. Training rows go to a copy of their own, so nothing from a test
row can reach a mean, a bias or a score."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from math import ceil
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlsim.build.loading import Incoming
from sqlsim.errors import Error, Option
from sqlsim.evaluation.quality import Round
from sqlsim.evaluation.timeline import dates_of
from sqlsim.evaluation.trial import Trial
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.renderer import render
from sqlsim.reading import Options
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import Filters
from sqlsim.source.snapshot import Snapshot
from sqlsim.source.words import Words

ENOUGH_USERS = 50  # on both sides of a cut. A tenth of all the users is enough too


class Division(NamedTuple):
    """Both copies have a view `test`."""

    training: Snapshot
    asking: Snapshot  # what is known of those who get lists: the training rows, or part of a basket
    extent: Round


def query(name: str, **values: object) -> str:
    return render(f"split.{name}", DUCKDB, **values)


def settled(data: Snapshot, timeline: Dataset, trial: Trial) -> tuple[Trial, int | None]:
    """With the split that the data allows, whatever the models. Also how many users span the cut,
    if they are too few."""
    if trial.split == "items" and trial.among is None:
        items = [id for (id,) in data.db.rows("SELECT DISTINCT rater FROM timeline ORDER BY 1 ASC")]
        new = Random(int(trial.seed)).sample(items, ceil(len(items) * trial.test_share))
        return replace(trial, among=new), None
    if not trial.is_open:
        return trial, None
    at_random = replace(trial, split="kfold")
    if not timeline.schema.time:
        return at_random, None
    cut = min(_cuts(data, trial), default=None)
    [(users, spanning)] = data.db.rows(query("spanning", cut=cut))
    return (trial, None) if spanning >= min(ENOUGH_USERS, users / 10) else (at_random, spanning)


def divisions(data: Snapshot, timeline: Dataset, trial: Trial) -> Iterator[Division]:
    if trial.needs_time and not timeline.schema.time:
        at_random = Option("split", "kfold")
        raise Error("A split by time needs a time column. Name one, or use ", at_random, ".")
    for cut, divided in _rounds(data, timeline, trial):
        data.db.rows(f"CREATE OR REPLACE VIEW divided AS {divided}")
        data.create("held_out", query("held_out", kind=timeline.schema.kind))
        if trial.among is not None:
            among, _ = Filters.of(data, "items", trial.among, None).on(data)
            data.db.rows(f"DELETE FROM held_out WHERE (item_id IN ({among})) IS NOT TRUE")
        data.create("test", "FROM held_out" + " WHERE NOT is_repeat" * (not trial.repeats))
        [counts], test = data.db.rows(query("extent")), data.db.export("FROM test")
        with ExitStack() as stack:
            training = asking = stack.enter_context(
                _copy(_until(timeline, trial, cut), "training", data.described)
            )
            if not (training.copied and test):
                raise _nothing_left(data, trial, "test" if training.copied else "training", cut)
            if trial.split == "basket":
                bare: dict[str, object] = {
                    "kind": "pairs",
                    "rating": None,
                    "time": None,
                    "max_per_user": None,
                }
                bare |= {"carries_evidence": False}
                asking = stack.enter_context(_copy(timeline.having(**bare, unique=True), "given"))
            for copy in (training, asking):
                copy.db.register("test", test)
            yield Division(training, asking, Round(cut, *counts))


def _until(timeline: Dataset, trial: Trial, cut: datetime | None) -> Dataset:
    """With only the other kinds of event that were known before the test."""
    if not (evidence := timeline.schema.evidence):
        return timeline
    known = query(
        "known", evidence=evidence, split=trial.split, cut=cut, timed=timeline.schema.time
    )
    return timeline.having(evidence=f"({known})")


def _copy(timeline: Dataset, part: str, words: Words | None = None) -> closing[Snapshot]:
    states = timeline.having(relation=f"(FROM divided WHERE part = '{part}')")
    if states.schema.kind == "weights" and states.schema.time:
        states = states.having(relation=f"({states.sql('split.training')})")
    return closing(Snapshot(states, words=words))


def _rounds(
    data: Snapshot, timeline: Dataset, trial: Trial
) -> Iterator[tuple[datetime | None, str]]:
    """Each round's cut, and a query of the timeline with each row's `part`."""
    kind, file = timeline.schema.kind, str(trial.split)
    if trial.split in ("kfold", "basket"):
        _draw(data, trial)
    if trial.split == "own":
        _read_test(data, kind, trial.test)
        yield None, query(file)
    elif trial.split == "items":
        yield None, query(file, new=Filters.of(data, "items", trial.among, None).on(data)[0])
    elif trial.split == "latest":
        yield None, query(file, repeats=trial.repeats)
    elif trial.split == "kfold":
        yield from ((None, query(file, folds=trial.folds, fold=at)) for at in range(trial.folds))
    elif not timeline.schema.time:
        yield None, query(file, kind=kind, cut=None, share=float(trial.test_share))
    else:
        cuts = dates_of(data.db, trial.at) or _cuts(data, trial)
        if not cuts:
            raise _nothing_left(data, trial, "test", None)
        for cut, until in zip(cuts, [*cuts[1:], "infinity"], strict=True):
            period = {"cut": f"TIMESTAMP '{cut}'", "until": f"TIMESTAMP '{until}'"}
            yield cut, query(file, kind=kind, **period)


def _cuts(data: Snapshot, trial: Trial) -> list[datetime]:
    shares = [round(1 - float(trial.test_share) * left, 12) for left in range(trial.cuts, 0, -1)]
    key = "id" if trial.split == "basket" else "id, rater"
    found = data.db.rows(query("cuts", shares=shares, key=key))
    return sorted({cut for (cut,) in found})


def _draw(data: Snapshot, trial: Trial) -> None:
    """Number the pairs, and any baskets, in an order that depends only on the seed and the ids."""
    random = np.random.default_rng(trial.seed)
    draws = {"draw": "id, rater"} | ({"user_draw": "id"} if trial.split == "basket" else {})
    for name, key in draws.items():
        count = data.create("keys", f"SELECT DISTINCT {key} FROM timeline ORDER BY {key}")
        data.db.register("drawn", pa.table({name: random.permutation(count)}))
        data.create(
            "timeline", f"FROM timeline JOIN (FROM keys POSITIONAL JOIN drawn) USING ({key})"
        )


def _read_test(data: Snapshot, kind: str, rows: object) -> None:
    try:
        given = Incoming(rows, Options(weight=kind == "weights" or None), None, data.db)
    except Error as error:
        shape = {"ratings": ", rating", "weights": ", weight", "pairs": ""}[kind]
        how = f"The test rows are read with no options, as (user, item{shape}) and any time. "
        raise Error(how, *error.args) from error
    if kind == "ratings" and not given.staged.has_rating:
        raise Error("The test rows have no ratings. Give them as (user, item, rating).")
    data.create("own_test", "FROM timeline LIMIT 0")  # which gives the ids the ratings' own types
    data.db.rows(f"INSERT INTO own_test {query('own_test', merged=given.sql(), kind=kind)}")


def _nothing_left(data: Snapshot, trial: Trial, part: str, cut: datetime | None) -> Error:
    problem = f"This split leaves no {part} rows."
    if part == "test" and (cut or trial.split == "own") and data.db.rows("FROM held_out LIMIT 1"):
        again = Option("repeats", True)
        return Error(f"{problem} Users had all of them before. Count those with ", again, ".")
    if part == "test" and trial.among is not None:
        return Error(f"{problem} Check the ids in ", Option("among"), ", or choose another split.")
    if part == "test" and trial.split == "basket":
        return Error(f"{problem} It needs baskets of two items or more, after any cut.")
    if not cut:
        return Error(f"{problem} Choose another.")
    [(first, last)] = data.db.rows("SELECT min(rated_at), max(rated_at) FROM timeline")
    span = f"The cut is {cut}, and the times run from {first} to {last}."
    return Error(f"{problem} {span} Choose another with ", Option("at="), ".")
