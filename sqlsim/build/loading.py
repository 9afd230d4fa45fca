"""The ratings table that `load` makes: fill it, add to it and remove from it."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from sqlsim.build import events, signals, views
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Advice, Error, Option, unknown
from sqlsim.models.metric.metric_files import Kind
from sqlsim.query.kinds import among_kinds, each_kind
from sqlsim.query.renderer import render
from sqlsim.reading import Options, Staged, discard, read
from sqlsim.source.checks import refuse_repeats
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.events import EVENTS, log_in
from sqlsim.source.ids import Ids, kind_of
from sqlsim.source.outsized import find_outsized, outsized_hints
from sqlsim.source.schema import EVIDENCE
from sqlsim.source.source import Source
from sqlsim.store import catalog, migrations, privileges
from sqlsim.store.catalog import RATINGS
from sqlsim.store.loaded import IF_EXISTS, loaded_source, source_of
from sqlsim.store.migrations import RatingsTable
from sqlsim.store.publishing import in_place_of
from sqlsim.store.records import Entry

ADD_KEY = f"ALTER TABLE {RATINGS} ADD PRIMARY KEY (user_id, item_id)"
# Pairs with several occasions. With no time, each row is one, unless it is a rating that replaces.
RECURRING = """SELECT user_id, item_id FROM staged GROUP BY ALL
    HAVING min(coalesce(rated_at, '-infinity')) < max(rated_at)
        OR ({is_taking} AND count(*) - count(rated_at) > 1)"""
MANY_ROWS = 1_000_000  # from which a quicker search for repeats is worth importing Arrow


@dataclass(frozen=True)
class LoadReport:
    """What `load` or `add` read."""

    columns: dict[str, str]  # the column used for each of user, item, rating and time
    read: int
    left_out: int  # for an empty user, item or rating
    merged: int  # repeats of a pair
    loaded: int
    already_there: int = 0  # loaded pairs that the table had a rating for
    hints: tuple[str, ...] = ()  # on what may have been misread
    unused: tuple[str, ...] = ()  # the other columns
    evidence: int = 0  # rows of other kinds than the goal's


class Incoming:
    """Ratings that have been read and merged, in a private DuckDB, but not yet written."""

    def __init__(
        self, source: object, options: Options, duplicates: str | None, db: DuckDB
    ) -> None:
        self.db = db
        with db.driver() as connection:
            self.staged: Staged = read(source, connection, options)
        staged = self.staged
        kind: Kind = "weights" if staged.is_weight else "ratings" if staged.has_rating else "pairs"
        named = replace(source_of(kind), table="staged", duplicates=duplicates)
        named = named if staged.has_time else replace(named, time=None)
        self.kind, self.rule = named.kind, named.rule
        data = locate(db, named, with_time=True)
        self.user, self.item = data.schema.user, data.schema.item
        self.loaded = usable = staged.read - staged.left_out - staged.evidence
        pairs = "SELECT user_id, item_id FROM staged"
        if usable < MANY_ROWS or db.may_repeat(pairs):
            self.loaded = db.value(f"SELECT count(*) FROM (SELECT DISTINCT * FROM ({pairs}))")
        self.rows = data.having(clean=True, unique=self.loaded == usable)
        refuse_repeats(self.rows)
        self._recurring = RECURRING.format(is_taking=self.kind != "ratings")
        self.recurs = bool(not self.rows.schema.unique and db.rows(f"{self._recurring} LIMIT 1"))

    def require_goal(self, goal: Any) -> None:
        """Rows that are added later need not have every kind."""
        if goal is not None and not self.staged.goal:
            raise Error("Name the column of kinds with ", Option("event="), ".")
        for each in each_kind(goal):
            among_kinds(each, [*self.staged.kinds])

    def outsized_hints(self) -> tuple[str, ...]:
        pairs = self.rows.having(kind="pairs", rating=None, time=None)  # which merge the quickest
        return outsized_hints(find_outsized(pairs), pairs, self.staged.columns.get("user", ""))

    def sql(self) -> str:
        return self.rows.sql("load.incoming")

    def discard(self) -> None:
        with self.db.driver() as connection:
            discard(connection)

    def report(self, already_there: int = 0) -> LoadReport:
        staged = self.staged
        merged = staged.read - staged.left_out - staged.evidence - self.loaded
        return LoadReport(
            staged.columns,
            staged.read,
            staged.left_out,
            merged,
            self.loaded,
            already_there,
            staged.hints,
            staged.unused,
            staged.evidence,
        )

    def copy_to(self, db: Database, table: str) -> None:
        self._copy(self.sql(), db, table)

    def evidence_to(self, db: Database) -> None:
        if self.staged.goal:
            signals.open_evidence(db)
            self._copy("FROM staged_evidence", db, EVIDENCE)

    def log_to(self, db: Database, table: str, rule: str, only_recurring: bool) -> None:
        """Copy the rows as they were read, with the rule by which they merge."""
        recurring = f"(FROM staged SEMI JOIN ({self._recurring}) USING (user_id, item_id))"
        rows = self.rows.having(relation=recurring) if only_recurring else self.rows
        self._copy(rows.sql("load.logged", rule=rule), db, table)

    def _copy(self, sql: str, db: Database, table: str) -> None:
        if db is self.db:
            db.rows(f"INSERT INTO {table} {sql}")
            return
        as_text = "strftime(rated_at, '%Y-%m-%d %H:%M:%S.%f')" if db.dialect.loose_types else None
        time = f"regexp_replace({as_text}, '\\.0+$', '')" if as_text else "rated_at"
        rows = f"SELECT * REPLACE ({time} AS rated_at) FROM ({sql}) ORDER BY 1 ASC, 2 ASC"
        db.insert(table, self.db.export(rows))


def write(
    db: Database, incoming: Incoming, if_exists: str, ready_views: bool, attributes: Any = None
) -> LoadReport:
    if not db.copies_out:
        raise Error(
            "sqlsim does not load into Spark. Read the file with Spark, then connect to it."
        )
    db.require_writable()
    if if_exists not in IF_EXISTS:
        raise unknown("choice", if_exists, IF_EXISTS, " for ", Option("if_exists"))
    with db.transaction(), privileges.kept(db):
        existing = catalog.object_of(db, RATINGS, RATINGS)
        if existing and not (existing.ours and existing.kind == "table"):
            raise Error(
                f"This database has a {existing.kind} {existing.name!r} that sqlsim did not make. ",
                Advice("Use it with connect", "Ask it directly"),
                ", or load into another database.",
            )
        migrations.applied(db)
        has_rows = existing and _has_rows(db)
        kept = _details(db) if if_exists == "append" else {}
        if has_rows and if_exists == "error":
            raise Error(
                "This database already has ratings. ",
                Advice("Use them with connect", "Ask it directly"),
                ", or set ",
                Option("if_exists"),
                " to append or replace.",
            )
        kind, stale_views = incoming.kind, views.ready_views(db)
        details = {"has_ratings": kind == "ratings", "has_weights": kind == "weights"}
        entry = Entry(RATINGS, RATINGS, kept | details)
        if has_rows and if_exists == "append":
            report = merge_into(db, incoming, incoming.rule)
            catalog.record(db, entry)
            for view in stale_views:
                db.drop(view)
        else:
            log = log_in(db, db.home())
            user, item = (db.dialect.id_types[ids.kind] for ids in (incoming.user, incoming.item))
            key_later = isinstance(db, DuckDB)  # which builds an index faster than it fills one
            with in_place_of(db, [*stale_views, log, existing], entry) as [table]:
                migrations.migrate(db, RatingsTable(user, item, kind != "pairs", key_later, table))
                incoming.copy_to(db, table)
            if log:
                catalog.discard(db, log.name)
            for name in (EVIDENCE, *[signals.ATTRIBUTES] * (if_exists != "append")):
                catalog.discard(db, name)
            if "goal" in kept:
                signals.open_evidence(db)
            incoming.evidence_to(db)
            # A key takes longer than the rest of a load. Where only we can write, it can wait.
            if key_later and not db.is_private:
                db.rows(ADD_KEY)
            if incoming.recurs or log:  # a macro may read the log
                events.open_log(db, kind)
                rule = "latest" if kind == "pairs" else incoming.rule
                incoming.log_to(db, EVENTS, rule, only_recurring=True)
            report = incoming.report()
        _remember(db, incoming, attributes)
        if ready_views:
            views.create_ready_views(locate(db, source_of(kind)))
    return report


def _has_rows(db: Database) -> bool:
    tables = (each for each in (RATINGS, EVIDENCE) if catalog.object_of(db, each, "table"))
    return any(db.rows(f"SELECT 1 FROM {each} LIMIT 1") for each in tables)


def _details(db: Database) -> dict[str, Any]:
    entry = catalog.lookup(db, RATINGS)
    return entry.details if entry and not entry.inherited else {}


def _remember(db: Database, incoming: Incoming, attributes: Any) -> None:
    """The goal and the attributes, for `loaded_source`."""
    staged, details = incoming.staged, _details(db)
    new: dict[str, Any] = {"goal": sorted(staged.goal)} if staged.goal else {}
    if attributes is not None:
        new["attributes"] = signals.loaded_attributes(db, attributes)
    if new.keys() & details.keys() & {"goal"} and new["goal"] != details["goal"]:
        raise Error(f"These ratings were loaded with the goal {details['goal']}. Give the same.")
    if new and not details:
        raise Error("The record of these ratings has been uninstalled. Load them again.")
    if (details | new) != details:
        catalog.record(db, Entry(RATINGS, RATINGS, details | new))


def merge_into(db: Database, incoming: Incoming, rule: str) -> LoadReport:
    """Add to the table. `rule` settles a pair that it already has, and "new" always replaces."""
    with db.transaction():
        types = db.columns(db.dialect.quote(RATINGS))
        _check_fit(db, incoming, types)
        if db.is_private and not db.indexed_columns(db.table(RATINGS)):
            db.rows(ADD_KEY)
        columns = ", ".join(f"{name} {declared}" for name, declared in types.items())
        db.create_temporary("sqlsim_incoming", f"({columns})")
        incoming.copy_to(db, "sqlsim_incoming")
        both = f"FROM sqlsim_incoming INNER JOIN {RATINGS} USING (user_id, item_id)"
        already_there = db.value(f"SELECT count(*) {both}")
        refused = already_there and rule == "error"
        if not refused:
            _upgrade(db)
            timed = f"coalesce(sqlsim_incoming.rated_at, {RATINGS}.rated_at) IS NOT NULL"
            counts = timed if incoming.kind == "ratings" else "true"
            recurs = already_there and db.rows(f"SELECT 1 {both} WHERE {counts} LIMIT 1")
            if recurs or incoming.recurs or log_in(db, db.home()):
                _log(db, incoming, rule)
            rule = "max" if incoming.kind == "pairs" else rule  # only their times can differ
            is_redated = incoming.kind == "weights" and rule == "sum"
            db.rows(render("upsert", db.dialect, rule=rule, is_redated=is_redated))
        db.drop_temporary("sqlsim_incoming")
        if refused:
            raise Error(
                f"{already_there} of these pairs already have a rating. Remove them, or choose"
                " another rule for ",
                Option("duplicates"),
                ".",
            )
        incoming.evidence_to(db)
    return incoming.report(already_there)


def _log(db: Database, incoming: Incoming, rule: str) -> None:
    """Log the incoming pairs that repeat, before they are merged in."""
    rule = rule if rule in ("sum", "max") and incoming.kind != "pairs" else "latest"
    events.open_log(db, incoming.kind)
    db.create_temporary("sqlsim_arrived", f"AS SELECT * FROM {EVENTS} LIMIT 0")
    incoming.log_to(db, "sqlsim_arrived", rule, only_recurring=False)
    # Plain SQL may have deleted one of these pairs, and left its events.
    events.forget(db, f"(user_id, item_id) IN ({render('events.new_pairs', db.dialect)})")
    db.rows(f"INSERT INTO {EVENTS} {render('events.repeats', db.dialect, rule=rule)}")
    db.drop_temporary("sqlsim_arrived")
    if incoming.kind == "weights" and rule == "sum":
        db.rows(render("redate", db.dialect))


def _upgrade(db: Database) -> None:
    """Ratings that `uninstall` left need no ledger."""
    if migrations.applied(db):
        migrations.migrate(db)


def _check_fit(db: Database, incoming: Incoming, types: dict[str, str]) -> None:
    source = loaded_source(db)
    first = [] if source else db.rows(f"SELECT rating FROM {RATINGS} LIMIT 1")
    held = source.kind if source else "pairs" if first == [(None,)] else "ratings"
    if incoming.loaded and (source or first) and held != incoming.kind:
        has = {"ratings": "ratings", "weights": "weights", "pairs": "no ratings"}
        raise Error(
            f"There are {has[held]} in the table but {has[incoming.kind]} in the new rows."
            " Give both the same."
        )
    for column, ids in (("user_id", incoming.user), ("item_id", incoming.item)):
        kind = kind_of(types[column])
        if kind not in (ids.kind, "text"):
            fitted = Ids(column, kind=kind)
            for (each,) in incoming.db.rows(
                f"SELECT {column} FROM staged UNION SELECT {column} FROM staged_evidence"
            ):
                if str(fitted.inward(each)) != str(each):
                    raise Error(
                        f"The {column} {each!r} does not fit the table, whose ids are of type"
                        f" {kind}. Load all the ratings together, with ",
                        Option("if_exists", "replace"),
                        ".",
                    )


def add(
    db: Database, source: Source, rows: object, options: Options, attributes: Any
) -> tuple[LoadReport, Source]:
    """Also gives the source afterwards, since the first rows decide whether it has ratings."""
    schema = _loaded(db, source).schema
    if schema.kind == "weights" and not options.is_weighted:
        options = replace(options, weight=True)
    if source.goal and options.goal is None:
        options = replace(options, goal=source.goal)
    with closing(DuckDB.private()) as scratch:
        incoming = Incoming(rows, options, None, scratch)
        ids = (schema.user, incoming.user), (schema.item, incoming.item)
        fits = schema.kind == incoming.kind and all(a.kind in (b.kind, "text") for a, b in ids)
        with db.transaction():
            # Loading no rows had to guess the table's types, and the first rows may not fit them.
            if fits or not (incoming.loaded or incoming.staged.evidence) or _has_rows(db):
                report = merge_into(db, incoming, "sum" if schema.kind == "weights" else "new")
                _remember(db, incoming, attributes)
            else:
                has_views = any(entry.kind == "ready view" for entry in catalog.entries(db))
                report = write(db, incoming, "append", has_views, attributes)
                source = replace(source_of(incoming.kind), max_per_user=source.max_per_user)
            now = loaded_source(db) or source
    described = source.attributes if attributes is None and source.attributes else now.attributes
    return report, replace(source, event=now.event, goal=now.goal, attributes=described)


def remove(db: Database, source: Source, user: Any, item: Any) -> int:
    """Delete a pair's rating, or all of a user's or an item's, and count them."""
    data, given = _loaded(db, source), {"users": user, "items": item}
    where = " AND ".join(
        f"{axis[:-1]}_id {data.one_of([data.schema.ids(axis).inward(each)])}"
        for axis, each in given.items()
        if each is not None
    )
    if not where:
        raise Error("Name the user, the item or both whose ratings to remove.")
    with db.transaction():
        count: int = db.value(f"SELECT count(*) FROM {RATINGS} WHERE {where}")
        _upgrade(db)
        db.rows(f"DELETE FROM {RATINGS} WHERE {where}")
        events.forget(db, where)
        if catalog.object_of(db, EVIDENCE, "table"):
            db.rows(f"DELETE FROM {EVIDENCE} WHERE {where}")
    return count


def _loaded(db: Database, source: Source) -> Dataset:
    db.require_writable()
    migrations.applied(db)  # refuses a newer schema
    data = locate(db, source)
    table = data.schema.table
    if not (table and table.ours and table.name == RATINGS and not table.schema):
        raise Error(
            f"sqlsim only changes ratings that it loaded, and {source} is yours."
            " Write to it as you usually do: live answers follow at once."
        )
    if not catalog.object_of(db, RATINGS, RATINGS):  # it is further down the search path
        catalog.require_own(db, RATINGS, RATINGS)
    return data
