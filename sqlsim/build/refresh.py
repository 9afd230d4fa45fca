"""Keep stored tables equal to fresh ones: take a checksum, and build again if it differs."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from sqlsim.build.jobs import Job, Report
from sqlsim.build.lists import ListJob
from sqlsim.build.tables import ModelJob
from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option, Part
from sqlsim.routes.choosing import for_reading
from sqlsim.source.dataset import Dataset
from sqlsim.store import catalog, privileges, scope
from sqlsim.store.publishing import Overtaken, count
from sqlsim.store.tables import KIND, KINDS, Built, is_of_unknown_source

ATTEMPTS = 3


def refresh_each(db: Database, names: Sequence[str], force: bool) -> Iterator[Report]:
    """Those named, or all. If one fails, the others still get their turn.

    Other tenants' tables are only reported, since an error could undo the caller's transaction,
    and with it the refresh of their own. If no table is the caller's, that is an error.
    """
    failures: list[Part] = []
    left: list[str | None] = []
    for name in names or _refreshable(db):
        try:
            for report in refresh(db, name, force, named=bool(names)):
                left.append(report.left)
                yield report
        except Error as error:
            failures += ["\n" * bool(failures), f"{name}: ", *error.args]
    if failures:
        raise Error(*failures)
    if left and all(left):
        raise Error("\n".join(map(str, left)))


def _refreshable(db: Database) -> list[str]:
    """Every table that a refresh of all should name. Lists go along with their model's table."""
    own = [each for each in catalog.entries(db) if each.kind in KINDS and not each.inherited]
    models = [each.name for each in own if each.kind == KIND]
    # Lists that cannot be refreshed, which `status` says, must not fail a cron job.
    lists = (each for each in own if each.kind != KIND and not is_of_unknown_source(each))
    return models + [each.name for each in lists if each.details.get("table") not in models]


def refresh(db: Database, name: str, force: bool = False, named: bool = True) -> Iterator[Report]:
    """A model's table and then the lists that were made from it, or one table of lists."""
    report = _patiently(db, name, force)
    if named and report.left:
        raise Error(report.left)
    yield report
    for each in catalog.entries(db):
        if str(each.details.get("table") or "").lower() == name.lower() and not each.inherited:
            yield _patiently(db, each.name, force)


def _patiently(db: Database, name: str, force: bool) -> Report:
    for _ in range(ATTEMPTS):
        with suppress(Overtaken):
            entry = catalog.require_own(db, name, *KINDS)
            return _refresh(db, KINDS[entry.kind].of(db, entry), force)
    raise Error(f"Something else keeps rewriting {name!r}. Refresh it when that has finished.")


def _refresh(db: Database, built: Built, force: bool) -> Report:
    job = _job(db, built)
    if reason := _why_left(db, built, job):
        return job.report(built, left=reason)
    exists = catalog.replaceable(db, built.name, built.kind)
    is_sound = exists and job.has_same_layout() and _is_intact(db, built)
    with _reading(job, built) as data:
        inputs = job.inputs(data)
        changed = {name for name in inputs if inputs[name] != built.inputs.get(name)}
        lost = "events" in changed and data.is_empty() and f"ratings in {built.source}"
        lost = lost or ("attributes" in changed and inputs["attributes"] == "None" and "attributes")
        if lost and not force:
            raise Error(
                f"There are no {lost}, as in the middle of a reload, so"
                f" {built.name!r} stays as it is. To empty it, refresh with ",
                Option("force", True),
                ".",
            )
        return job.report(built) if is_sound and inputs == built.inputs else job.run(data)


def is_stale(db: Database, built: Built) -> bool:
    job = _job(db, built)
    if reason := _why_left(db, built, job):
        raise Error(reason)
    if not _is_intact(db, built):
        return True
    with _reading(job, built) as data:
        return job.inputs(data) != built.inputs


def _job(db: Database, built: Any) -> Job[Any]:
    return ModelJob(db, built) if built.kind == KIND else ListJob.again(db, built)


def _reading(job: Job[Any], built: Built) -> AbstractContextManager[Dataset]:
    """A checksum compares only with one that was taken in the same kind of place."""
    return for_reading(job.origin, in_place=built.route == "database")


def _is_intact(db: Database, built: Built) -> bool:
    return not broken_companion(db, built) and count(db, built.name) == built.rows


def broken_companion(db: Database, built: Built) -> str | None:
    """What has happened to a table beside it, which a refresh would mend."""
    for kind, name in built.companions.items():
        if not db.find(name):
            return f"Its table of {kind}, {name}, has been dropped."
        found, written = count(db, name), built.companion_rows.get(kind)
        lost = built.rows and not found if written is None else found != written  # format 4, or 5
        if lost and not privileges.is_limited(db, name):
            return f"Its table of {kind}, {name}, has been {'changed' if found else 'emptied'}."
    return None


def _why_left(db: Database, built: Built, job: Job[Any]) -> str | None:
    """A table is refreshed only from the rows that it was built to see."""
    if reason := scope.refusal(db, built.name, built.scope, job.scope()):
        return reason
    if privileges.is_limited(db, built.name) and count(db, built.name) != built.rows:
        return (
            f"A policy hides some of {built.name!r} from this role, so it stays as it is."
            " Refresh it as a role that sees all of it."
        )
    return None
