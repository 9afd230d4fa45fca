"""Fit a model, then write its tables in one short transaction."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from sqlsim.build.fitting import fit
from sqlsim.engines.base import Database
from sqlsim.kernel.readiness import CompilerLost
from sqlsim.models.model import Fit, Model, Result
from sqlsim.query.plans import ListPlan
from sqlsim.routes.choosing import check_route, for_many
from sqlsim.routes.database import Route
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.outsized import outsized_hints
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.records import Entry
from sqlsim.store.scope import scope_of
from sqlsim.store.tables import KIND, StoredTable, written


@dataclass(frozen=True)
class Report:
    """What a build or a refresh did."""

    name: str
    route: str  # kernel, sql or database
    rows: int  # in the table
    rows_written: int
    rebuilt: bool  # False when a refresh found nothing to do
    changed: int | None  # 0 when a refresh found nothing to do, and otherwise None
    seconds: float
    model: str  # its label, with any settings that it chose
    declined: str | None = None  # why the kernel did not do the work, where it might have
    left: str | None = None  # why a refresh left it alone, as another tenant's
    hints: tuple[str, ...] = ()  # on users who are best left out


@dataclass(frozen=True)
class Job:
    source: Source
    model: Model
    name: str
    k: int
    route: str | None
    started: float
    replacing: StoredTable | None = None


def build(
    db: Database, source: Source, model: Model, name: str, k: int, route: str | None
) -> Report:
    job = Job(source, model, name, k, route, time.perf_counter())
    origin = locate(db, source, model.reads_time)
    check_route(origin, route)
    refuse_as_target(origin, name)
    catalog.replaceable(db, name, KIND)  # before the work, and again when writing
    return run(job, origin, origin)


def run(job: Job, origin: Dataset, rows: Dataset) -> Report:
    """`rows` is `here`, or a copy that has been made of it."""
    with suppress(CompilerLost):  # nothing is written yet, and the next try takes plain SQL
        return _attempt(job, origin, rows)
    return _attempt(job, origin, rows)


def _attempt(job: Job, origin: Dataset, rows: Dataset) -> Report:
    db, name, schema = origin.db, job.name, origin.schema
    names = {kind: catalog.companion(name, kind) for kind in catalog.COMPANIONS}
    ids = schema.ids(job.model.of).declared
    of_lists = {"id": ids, "neighbour_id": ids, "score": db.dialect.double}
    of_lists |= {"overlap": "INTEGER", "rank": "INTEGER"}
    scope = scope_of(db, job.source)
    with ExitStack() as stack:
        route = stack.enter_context(for_many(rows, job.model.of, job.model.formula, job.route))
        checksum = route.data.checksum
        fitted = stack.enter_context(fit(route, job.model, job.k))
        if isinstance(fitted.items, str):  # which must not be worked out under the write lock
            items = stack.enter_context(db.computed(fitted.items))
            fitted = fitted._replace(items=f"SELECT * FROM {items}")
        companions = _companions(origin, route, fitted)
        count = stack.enter_context(written(db, name, fitted.links, of_lists, KIND, job.replacing))
        sizes = {
            kind: stack.enter_context(written(db, names[kind], content, columns, kind))
            for kind, (content, columns) in companions.items()
        }
        stored = StoredTable(
            name, job.source, fitted.model, job.k, schema, names, fitted.liked,
            job.route, route.name, checksum, count, sizes, scope,
        )  # fmt: skip
        entries = (Entry(each, kind, {}) for kind, each in names.items())
        catalog.record(db, stored.entry(), *entries)
    seconds, label = time.perf_counter() - job.started, str(fitted.model)
    report = Report(name, route.name, count, count, True, None, seconds, label, route.declined)
    return replace(report, hints=outsized_hints(fitted.outsized, origin))


def _companions(
    origin: Dataset, route: Route, fitted: Fit
) -> dict[str, tuple[Result, dict[str, str]]]:
    """The rows and the columns of each."""
    double, voting = origin.db.dialect.double, fitted.model.voting
    of_items = {"item_id": origin.schema.item.declared, "score": double, "rank": "INTEGER"}
    of_items |= {"bonus": double, "rise": double} if voting.fills else {}
    of_settings = {"format": "INTEGER"} | dict.fromkeys([*dict(voting.settings), "liked"], double)
    plan = ListPlan(voting=voting, liked=fitted.liked)
    settings = route.result([route.data.sql("settings", plan)])
    return {catalog.ITEMS: (fitted.items, of_items), catalog.SETTINGS: (settings, of_settings)}
