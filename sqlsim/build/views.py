"""Views and macros: similarities that any client can query, with no Python."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error
from sqlsim.models.metric import metric_files
from sqlsim.models.metric.definition import AXES, define
from sqlsim.models.model import Model
from sqlsim.serve.printing import Printer
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset
from sqlsim.store import catalog, migrations, privileges, publishing
from sqlsim.store.records import OBJECTS, Entry


def create_view(data: Dataset, model: Model, name: str) -> None:
    refuse_as_target(data, name)
    with _replacing(data.db, _entry(model, name, "view")) as new:
        _create_view(data, model, new)


def create_macro(db: Database, model: Model, name: str, statement: str) -> None:
    with _replacing(db, _entry(model, name, "macro")):
        db.rows(statement)
        db.mark("macro", name)


@contextmanager
def _replacing(db: Database, entry: Entry) -> Iterator[str]:
    name = entry.name
    with db.transaction():
        earlier = catalog.replaceable(db, name, entry.kind)
        if earlier and earlier.kind == "table":
            raise Error(f"{name!r} is a stored table. Drop it first, or choose another name.")
        with privileges.kept(db, name), publishing.in_place_of(db, [earlier], entry) as [new]:
            yield new


def ready_views(db: Database) -> list[Relation]:
    ready = {entry.name for entry in catalog.entries(db) if entry.kind == "ready view"}
    return [each for each in catalog.own_relations(db) if each.ours and each.name in ready]


def create_ready_views(data: Dataset) -> None:
    """One view for each metric and axis, such as user_pearson, unless its name is in use."""
    db, kind = data.db, data.schema.kind
    taken = {relation.name.lower() for relation in catalog.own_relations(db)}
    db.rows(f"DELETE FROM {OBJECTS} WHERE kind = 'ready view'")
    metrics = ["default", *(each.name for each in metric_files.catalogue() if each.fits(kind))]
    made = []
    for metric in metrics:
        for of in AXES:
            if (name := f"{of[:-1]}_{metric}") not in taken:
                model = define(metric, of, kind, {})
                _create_view(data, model, name)
                made.append(_entry(model, name, "ready view"))
    if made:
        catalog.record(db, *made)


def _create_view(data: Dataset, model: Model, name: str) -> None:
    printer = Printer(data.db.dialect, data.schema, model)
    data.db.create_view(name, printer.sql("pairs"), _entry(model, name, "view").note())


def _entry(model: Model, name: str, kind: str) -> Entry:
    return Entry(name, kind, {"metric": str(model), "of": model.of, "built_at": migrations.now()})
