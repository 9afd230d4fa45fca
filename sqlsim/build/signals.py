"""Tables for the other kinds of event that `load` read, and for attributes from no table."""

from collections.abc import Sequence
from typing import Any

from sqlsim.build.events import create_table
from sqlsim.engines.base import Database
from sqlsim.source.schema import EVIDENCE
from sqlsim.source.signals import attributes_of
from sqlsim.source.source import KEPT, Cell
from sqlsim.store import catalog

ATTRIBUTES = "sqlsim_attributes"
IDS_AT_ONCE = 1_000


def open_evidence(db: Database) -> None:
    if not catalog.object_of(db, EVIDENCE, "table"):
        types = db.columns(db.dialect.quote(catalog.RATINGS))
        columns = {name: types[name] for name in ("user_id", "item_id")}
        columns |= {"kind": db.dialect.text_column(), "rated_at": types["rated_at"]}
        create_table(db, EVIDENCE, "evidence", columns)


def loaded_attributes(db: Database, given: Any) -> str:
    """The query to read them by. A file's are kept, so that the database stands alone."""
    from sqlsim.source.words import read_cells

    found = attributes_of(given, db)
    cells = read_cells(found.file) if found.file else found.cells
    return found.query or keep(db, ATTRIBUTES, cells)


def keep(db: Database, table: str, cells: Sequence[Cell]) -> str:
    """Write cells in place of any that their items had, and give a query of them all."""
    import pyarrow as pa

    with db.transaction():
        if not catalog.object_of(db, table, "table"):
            types = [db.dialect.text_column(long=name != "item_id") for name in KEPT]
            create_table(db, table, catalog.ATTRIBUTES, dict(zip(KEPT, types, strict=True)))
        ids = [*map(db.dialect.literal, {id for id, _, _ in cells})]
        for at in range(0, len(ids), IDS_AT_ONCE):
            db.rows(
                f"DELETE FROM {table} WHERE item_id IN ({', '.join(ids[at : at + IDS_AT_ONCE])})"
            )
        if cells:
            db.insert(table, pa.table([*zip(*cells, strict=True)], KEPT))
    return f"SELECT * FROM {table}"
