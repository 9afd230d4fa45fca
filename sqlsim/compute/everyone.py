"""Ranked lists for every user at once."""

from collections.abc import Iterator

from sqlsim.compute.costs import VOTES_A_SECOND
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.placement import repays_kernel
from sqlsim.compute.recommend import Request, lists_sql
from sqlsim.errors import Error
from sqlsim.progress import progress
from sqlsim.source.snapshot import Snapshot
from sqlsim.store import catalog, migrations, writing
from sqlsim.store.records import Entry

BLOCK_VOTES = 10_000_000


def lists_by_block(
    neighbourhood: Neighbourhood, data: Snapshot, request: Request, users: str | None = None
) -> Iterator[str]:
    """A query for each block of the users who meet a condition, or of all."""
    of, context = neighbourhood.definition.of, request.context(neighbourhood, data)
    lists = neighbourhood.lists(data, None)
    data.create("weights", data.stage("weights", of, tables=lists, **context))
    if context["liked"] is None:
        context["liked"] = data.liked()
    if repays_kernel(data, lambda: len(data.copied) * neighbourhood.k / VOTES_A_SECOND):
        from sqlsim.compute import kernel_votes

        yield kernel_votes.lists(data, of, users, context)
        return
    blocks = data.db.value(
        f"""CREATE OR REPLACE TABLE audience AS
        SELECT id,
            floor(sum(count(*)) OVER (ORDER BY id) * {neighbourhood.k / BLOCK_VOTES}) AS block
        FROM ({data.stage("source", "users")}) WHERE id {users or "IS NOT NULL"} GROUP BY id"""
    ) and data.db.rows("SELECT DISTINCT block FROM audience ORDER BY block")
    with progress("Recommending", len(blocks or ())) as advance:
        for (block,) in blocks or [(0,)]:
            who = f"IN (SELECT id FROM audience WHERE block = {block})"
            weights = f"(FROM weights WHERE id {who})" if of == "users" else "weights"
            tables = {"weights": weights, "links": weights}
            yield data.sql("recommend", of, tables=tables, users=who, **context)
            advance(1)


def recommend_all(neighbourhood: Neighbourhood, name: str, request: Request) -> int:
    """Write everyone's list to a table, and count its rows."""
    origin, definition = neighbourhood.origin, neighbourhood.definition
    db, source = origin.db, origin.source
    catalog.replaceable(db, name, "recommendations")
    if neighbourhood.table and neighbourhood.table.lower() == db.dialect.quote(name).lower():
        raise Error(f"{name!r} holds the neighbours behind these lists. Choose another name.")
    reason = source.ids(definition.of).declared
    columns = {"user_id": source.user.declared, "item_id": source.item.declared}
    columns |= {"score": db.dialect.double, "rank": "INTEGER"}
    columns |= {f"because_{place}": reason for place in (1, 2, 3)}

    def record() -> int:
        rows: int = db.value(f"SELECT count(*) FROM {db.dialect.quote(name)}")
        details = {"metric": str(definition), "of": definition.of, "k": request.n, "rows": rows}
        catalog.record(db, Entry(name, "recommendations", details | {"built_at": migrations.now()}))
        return rows

    if snapshot := origin.copy():
        blocks = [
            snapshot.db.export(sql) for sql in lists_by_block(neighbourhood, snapshot, request)
        ]
        with db.transaction():
            table = writing.start_afresh(db, name, columns, "recommendations")
            for block in blocks:
                db.insert(table, block)
            return record()
    context = request.context(neighbourhood, origin)
    if not neighbourhood.table:
        context |= origin.each_pair_once(definition.of)
    sql = lists_sql(neighbourhood, origin, context)
    with writing.written_in_place(db, name, sql, columns, "recommendations"):
        return record()
