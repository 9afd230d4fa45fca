"""A build that stays in the user's database, as one query."""

from sqlsim.errors import Error
from sqlsim.models.definition import Definition
from sqlsim.source.origin import Origin
from sqlsim.store import catalog, tables, writing
from sqlsim.store.tables import StoredTable


def build_in_place(
    origin: Origin,
    definition: Definition,
    name: str,
    k: int,
    route: str | None,
    refreshing: StoredTable | None,
) -> StoredTable:
    db, of, formula = origin.db, definition.of, definition.formula
    if route not in (None, "database") and not db.copies_out:
        raise Error(f"On {db.dialect.name} the only route is 'database'. Leave route out.")
    origin.refuse_repeats()
    origin.refuse_negatives(formula)
    ids = origin.source.ids(of)
    columns = tables.neighbour_columns(ids, db)
    checksum, liked = origin.checksum(), origin.liked()
    shift = formula.shift_invariant and bool(origin.rows("first_inexact", of, formula))
    lists = origin.sql("top_k", of, formula, k=k, shift=shift, **origin.each_pair_once(of))
    with writing.written_in_place(db, name, lists, columns, "neighbours") as rows:
        if refreshing and db.transactional:  # so that raising undoes the write
            refreshing.require_current(db)
        stored = StoredTable(
            name, origin.spec, definition, k, ids, route, "database", checksum, liked, rows
        )
        catalog.record(db, stored.entry())
    return stored
