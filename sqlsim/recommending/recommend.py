"""Ranked lists: for a user, for a basket, and for everyone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlsim.bulk.costs import VOTES_A_SECOND
from sqlsim.bulk.routes import repays_kernel
from sqlsim.data.dataset import Dataset
from sqlsim.data.printing import OWNED_ITEMS
from sqlsim.data.snapshot import Snapshot
from sqlsim.errors import Error
from sqlsim.metrics.parameters import count
from sqlsim.progress import progress
from sqlsim.recommending.neighbourhood import Neighbourhood
from sqlsim.results import Recommendation, Rows
from sqlsim.store import catalog, migrations, tables
from sqlsim.store.catalog import Entry

BLOCK_VOTES = 10_000_000


@dataclass(frozen=True)
class Request:
    n: int | None = 10
    exclude: Any = None
    among: Any = None
    repeats: bool = False
    liked: float | None = None

    def context(self, neighbourhood: Neighbourhood, data: Dataset) -> dict[str, Any]:
        liked = neighbourhood.liked if self.liked is None else self.liked
        if not isinstance(liked, int | float | None):
            raise Error(f"liked must be the lowest rating that counts as liking, not {liked!r}.")
        return {
            "n": None if self.n is None else count("n", self.n),
            "k": neighbourhood.k,
            "repeats": self.repeats,
            "liked": liked,
            "tuning": neighbourhood.definition.tuning,
            "stored": bool(neighbourhood.table),
            **neighbourhood.origin.filters(data.source.item, self.exclude, self.among, data),
        }


def recommend(
    neighbourhood: Neighbourhood, user: Any, basket: Any, request: Request
) -> Rows[Recommendation]:
    origin, of = neighbourhood.origin, neighbourhood.definition.of
    if (user is None) == (basket is None):
        raise Error("Give either a user or a basket to recommend for.")
    if basket is not None and of != "items":
        raise Error("A basket has no similar users. Recommend from a similarity with of='items'.")
    data = origin if neighbourhood.table else origin.workplace()
    context = request.context(neighbourhood, data)
    axis, role = ("users", "users") if basket is None else ("items", "basket")
    who = data.one_of(data.source.ids(axis).all_inward([user] if basket is None else basket))
    with data.db.handle:
        rows = data.db.rows(_lists_sql(neighbourhood, data, context | {role: who}))
        item, reason = data.source.item.outward, data.source.ids(of).outward
        if rows or data.rows("known_ids", axis, seeds=who):
            found = [
                Recommendation(
                    item(each),
                    score,
                    tuple(reason(r) for r in because if r is not None),
                    "neighbours",
                )
                for _, each, score, _, *because in rows
            ]
        else:
            popular = data.rows("popular", "items", **context)
            found = [Recommendation(item(each), score, (), "popular") for each, score in popular]
    return Rows(Recommendation._fields, found)


def _lists_sql(neighbourhood: Neighbourhood, data: Dataset, context: dict[str, Any]) -> str:
    of, formula = neighbourhood.definition.of, neighbourhood.definition.formula
    seeds = context.get("basket") or context.get("users")
    wanted = seeds
    if of == "items" and "users" in context:
        seeds = OWNED_ITEMS
        if not neighbourhood.table:
            wanted = f"IN ({data.stage('owned', of, columns='item_id', **context)})"
    lists = neighbourhood.lists(data, wanted)
    return data.sql("recommend", of, None if lists else formula, lists, seeds=seeds, **context)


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
        from sqlsim.recommending import accelerated

        yield accelerated.lists(data, of, users, context)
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
            table = tables.start_afresh(db, name, columns, "recommendations")
            for block in blocks:
                db.insert(table, block)
            return record()
    context = request.context(neighbourhood, origin)
    if not neighbourhood.table:
        context |= {"half": True, "mirrored": True, "tasks": origin.tasks(definition.of)}
    sql = _lists_sql(neighbourhood, origin, context)
    with tables.written_in_place(db, name, sql, columns, "recommendations"):
        return record()
