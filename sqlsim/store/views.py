"""Views and macros: similarities that any client can query, with no Python."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models import metric_files
from sqlsim.models.definition import AXES, Definition, define
from sqlsim.query.standalone import macro_sql
from sqlsim.source.dataset import Dataset
from sqlsim.store import catalog, migrations
from sqlsim.store.records import OBJECTS, Entry


def create_view(data: Dataset, definition: Definition, name: str) -> None:
    data.refuse_as_target(name)
    with _replacing(data.db, _entry(definition, name, "view")):
        _create_view(data, definition, name)


def create_macro(data: Dataset, definition: Definition, name: str) -> None:
    sql = macro_sql(data.db.dialect, data.source, definition, name)
    with _replacing(data.db, _entry(definition, name, "macro")):
        data.db.rows(sql)
        data.db.mark("macro", name)


@contextmanager
def _replacing(db: Database, entry: Entry) -> Iterator[None]:
    name = entry.name
    with db.transaction():
        earlier = catalog.replaceable(db, name, entry.kind)
        if earlier and earlier.kind == "table":
            raise Error(f"{name!r} is a stored table. Drop it first, or choose another name.")
        migrations.migrate(db)
        if earlier:
            db.drop(earlier)
        yield
        catalog.record(db, entry)


def drop_ready_views(data: Dataset) -> None:
    ready = {entry.name for entry in catalog.entries(data.db) if entry.kind == "ready view"}
    for relation in data.db.relations():
        if relation.ours and relation.name in ready:
            data.db.drop(relation)


def create_ready_views(data: Dataset) -> None:
    """One view for each metric and axis, such as user_pearson, unless its name is in use."""
    db, has_ratings = data.db, bool(data.source.rating)
    taken = {relation.name.lower() for relation in db.relations()}
    db.rows(f"DELETE FROM {OBJECTS} WHERE kind = 'ready view'")
    made = []
    for metric in metric_files.catalogue():
        for of in AXES:
            name = f"{of[:-1]}_{metric.name}"
            if name not in taken and (has_ratings or "needs_ratings" not in metric.traits):
                definition = define(metric.name, of, "ratings" if has_ratings else "pairs", {})
                _create_view(data, definition, name)
                made.append(_entry(definition, name, "ready view"))
    if made:
        catalog.record(db, *made)


def _create_view(data: Dataset, definition: Definition, name: str) -> None:
    select = data.sql("similarity", definition.of, definition.formula)
    data.db.create_view(name, select, _entry(definition, name, "view").note())


def _entry(definition: Definition, name: str, kind: str) -> Entry:
    details = {"metric": str(definition), "of": definition.of, "built_at": migrations.now()}
    return Entry(name, kind, details)
