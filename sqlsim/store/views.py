"""Views and macros: similarities that any client can query, with no Python."""

from sqlsim.data.dataset import Dataset
from sqlsim.data.printing import macro_sql
from sqlsim.engines.base import MARK
from sqlsim.errors import Error
from sqlsim.metrics import files
from sqlsim.metrics.definition import AXES, Definition, define
from sqlsim.store import catalog, migrations
from sqlsim.store.catalog import Entry


def create_view(data: Dataset, definition: Definition, name: str) -> None:
    _create(data, definition, name, "view", _view_sql(data, definition, name))


def create_macro(data: Dataset, definition: Definition, name: str) -> None:
    sql = macro_sql(data.db.dialect, data.source, definition, name)
    _create(data, definition, name, "macro", sql)


def _create(data: Dataset, definition: Definition, name: str, kind: str, sql: str) -> None:
    db = data.db
    with db.transaction():
        earlier = catalog.replaceable(db, name, kind)
        if earlier and earlier.kind == "table":
            raise Error(f"{name!r} is a stored table. Drop it first, or choose another name.")
        migrations.migrate(db)
        if earlier:
            db.drop(earlier)
        db.rows(sql)
        db.mark(kind, name)
        catalog.record(db, _entry(definition, name, kind))


def drop_ready_views(data: Dataset) -> None:
    ready = {entry.name for entry in catalog.entries(data.db) if entry.kind == "ready view"}
    for relation in data.db.relations():
        if relation.ours and relation.name in ready:
            data.db.drop(relation)


def create_ready_views(data: Dataset) -> None:
    """One view for each metric and axis, such as user_pearson, unless its name is in use."""
    db, has_ratings = data.db, bool(data.source.rating)
    taken = {relation.name.lower() for relation in db.relations()}
    db.rows(f"DELETE FROM {catalog.OBJECTS} WHERE kind = 'ready view'")
    made = []
    for metric in files.catalogue():
        for of in AXES:
            name = f"{of[:-1]}_{metric.name}"
            if name not in taken and (has_ratings or "needs_ratings" not in metric.traits):
                definition = define(metric.name, of, has_ratings, {})
                db.rows(_view_sql(data, definition, name))
                db.mark("view", name)
                made.append(_entry(definition, name, "ready view"))
    if made:
        catalog.record(db, *made)


def _view_sql(data: Dataset, definition: Definition, name: str) -> str:
    select = data.sql("similarity", definition.of, definition.formula)
    return f"CREATE VIEW {data.db.dialect.quote(name)} /* {MARK} */ AS\n{select}"


def _entry(definition: Definition, name: str, kind: str) -> Entry:
    details = {"metric": str(definition), "of": definition.of, "built_at": migrations.now()}
    return Entry(name, kind, details)
