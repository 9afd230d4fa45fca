"""The ratings table that `load` makes: fill it, add to it and remove from it."""

from dataclasses import dataclass, replace
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, unknown
from sqlsim.query.renderer import render
from sqlsim.reading import Options, Staged, discard, read
from sqlsim.source.ids import Ids, kind_of
from sqlsim.source.origin import Origin
from sqlsim.source.source import Spec, duplicates_rule, has_key
from sqlsim.store import catalog, migrations, views
from sqlsim.store.catalog import RATINGS
from sqlsim.store.migrations import RatingsTable
from sqlsim.store.records import Entry

IF_EXISTS = ("error", "append", "replace")
ADD_KEY = f"ALTER TABLE {RATINGS} ADD PRIMARY KEY (user_id, item_id)"
MANY_ROWS = 1_000_000  # from which a quicker search for repeats is worth importing Arrow


@dataclass(frozen=True)
class LoadReport:
    columns: dict[str, str]  # the column used for each of user, item, rating and time
    read: int
    left_out: int  # for an empty user, item or rating
    merged: int  # repeats of a pair
    loaded: int
    already_there: int = 0  # loaded pairs that the table had a rating for


class Incoming:
    """Ratings that have been read and merged, in a private DuckDB, but not yet written."""

    def __init__(
        self, source: object, options: Options, duplicates: str | None, db: DuckDB
    ) -> None:
        self.db = db
        with db.driver() as connection:
            self.staged: Staged = read(source, connection, options)
        self.rule = duplicates_rule(duplicates, self.staged.has_time)
        self._merge()

    def _merge(self) -> None:
        rating = "rating" if self.staged.has_rating else None
        time = "rated_at" if self.staged.has_time else None
        spec = Spec(RATINGS, user="user_id", item="item_id", rating=rating, time=time)
        staged = Origin(self.db, replace(spec, table="staged", duplicates=self.rule))
        self.user, self.item = staged.source.user, staged.source.item
        staged.source = replace(staged.source, clean=True, carries_time=True)
        self.loaded: int = self.staged.read - self.staged.left_out
        pairs = "SELECT user_id, item_id FROM staged"
        if self.loaded < MANY_ROWS or self.db.may_repeat(pairs):
            self.loaded = self.db.value(f"SELECT count(*) FROM (SELECT DISTINCT * FROM ({pairs}))")
        if self.loaded == self.staged.read - self.staged.left_out:
            staged.source = replace(staged.source, unique=True)
        staged.refuse_repeats()
        self._staged = staged

    def sql(self, keyed: bool = False) -> str:
        return self._staged.sql("incoming", "users", keyed=keyed)

    def discard(self) -> None:
        with self.db.driver() as connection:
            discard(connection)

    def report(self, already_there: int = 0) -> LoadReport:
        staged = self.staged
        merged = staged.read - staged.left_out - self.loaded
        return LoadReport(
            staged.columns, staged.read, staged.left_out, merged, self.loaded, already_there
        )

    def copy_to(self, db: Database, table: str) -> None:
        if db is self.db:
            db.rows(f"INSERT INTO {table} {self.sql()}")
            return
        as_text = "strftime(rated_at, '%Y-%m-%d %H:%M:%S.%f')" if db.dialect.loose_types else None
        time = f"regexp_replace({as_text}, '\\.0+$', '')" if as_text else "rated_at"
        rows = f"SELECT * REPLACE ({time} AS rated_at) FROM ({self.sql(keyed=True)})"
        db.insert(table, self.db.export(rows))


def loaded_spec(db: Database) -> Spec | None:
    """The source, if `load` made this database's ratings."""
    entry, table = catalog.lookup(db, RATINGS), db.find(RATINGS)
    if not (entry and entry.kind == RATINGS and entry.details and table and table.ours):
        return None
    rating = "rating" if entry.details["has_ratings"] else None
    return Spec(RATINGS, user="user_id", item="item_id", rating=rating, time="rated_at")


def write(db: Database, incoming: Incoming, if_exists: str, ready_views: bool) -> LoadReport:
    if not db.transactional:
        raise Error(
            "sqlsim does not load into Spark. Read the file with Spark, then connect to it."
        )
    db.require_writable()
    if if_exists not in IF_EXISTS:
        raise unknown("choice", if_exists, IF_EXISTS, " for if_exists")
    with db.transaction():
        existing = db.find(RATINGS)
        if existing and not (existing.ours and existing.kind == "table"):
            raise Error(
                f"This database has a {existing.kind} {existing.name!r} that sqlsim did not make."
                " Use it with connect, or load into another database."
            )
        migrations.applied(db)
        has_rows = existing and db.rows(f"SELECT 1 FROM {RATINGS} LIMIT 1")
        if has_rows and if_exists == "error":
            raise Error(
                "This database already has ratings. Use them with connect, or set if_exists to"
                " append or replace."
            )
        has_ratings = incoming.staged.has_rating
        origin = Origin(
            db,
            Spec(RATINGS, user="user_id", item="item_id", rating="rating" if has_ratings else None),
        )
        if has_rows and if_exists == "append":
            report = merge_into(db, incoming, incoming.rule)
            migrations.migrate(db)
            views.drop_ready_views(origin)
        else:
            views.drop_ready_views(origin)
            if existing:
                db.drop(existing)
            user, item = (db.dialect.id_types[ids.kind] for ids in (incoming.user, incoming.item))
            key_later = isinstance(db, DuckDB)  # which builds an index faster than it fills one
            migrations.migrate(db, RatingsTable(user, item, has_ratings, key_later))
            incoming.copy_to(db, RATINGS)
            # A key takes longer than the rest of a load. Where only we can write, it can wait.
            if key_later and not db.is_private:
                db.rows(ADD_KEY)
            report = incoming.report()
        catalog.record(db, Entry(RATINGS, RATINGS, {"has_ratings": has_ratings}))
        if ready_views:
            views.create_ready_views(origin)
    return report


def merge_into(db: Database, incoming: Incoming, rule: str) -> LoadReport:
    """Add to the table. `rule` settles a pair that it already has, and "new" always replaces."""
    with db.transaction():
        types = db.columns(db.dialect.quote(RATINGS))
        _check_fit(db, incoming, types)
        if db.is_private and not has_key(db, db.table(RATINGS), "user_id", "item_id"):
            db.rows(ADD_KEY)
        columns = ", ".join(f"{name} {declared}" for name, declared in types.items())
        db.rows(f"CREATE TEMPORARY TABLE sqlsim_incoming ({columns})")
        incoming.copy_to(db, "sqlsim_incoming")
        both = f"FROM sqlsim_incoming INNER JOIN {RATINGS} USING (user_id, item_id)"
        already_there = db.value(f"SELECT count(*) {both}")
        refused = already_there and rule == "error"
        if not refused:
            db.rows(render("queries/upsert", db.dialect, rule=rule))
        db.rows("DROP TABLE sqlsim_incoming")
        if refused:
            raise Error(
                f"{already_there} of these pairs already have a rating. Remove them, or choose"
                " another rule for duplicates."
            )
    return incoming.report(already_there)


def _check_fit(db: Database, incoming: Incoming, types: dict[str, str]) -> None:
    spec = loaded_spec(db)
    first = [] if spec else db.rows(f"SELECT rating FROM {RATINGS} LIMIT 1")
    has_ratings = bool(spec.rating) if spec else first != [(None,)]
    if incoming.loaded and (spec or first) and has_ratings != incoming.staged.has_rating:
        have, lack = ("table", "new rows") if has_ratings else ("new rows", "table")
        raise Error(f"There are ratings in the {have} but not in the {lack}. Give both the same.")
    for column, ids in (("user_id", incoming.user), ("item_id", incoming.item)):
        kind = kind_of(types[column])
        if kind not in (ids.kind, "text"):
            held = Ids(column, kind=kind)
            for (each,) in incoming.db.rows(f"SELECT DISTINCT {column} FROM staged"):
                if str(held.inward(each)) != str(each):
                    raise Error(
                        f"The {column} {each!r} does not fit the table, whose ids are of type"
                        f" {kind}. Load all the ratings together, with if_exists set to replace."
                    )


def remove(origin: Origin, user: Any, item: Any) -> int:
    """Delete a pair's rating, or all of a user's or an item's, and count them."""
    given = {"users": user, "items": item}
    where = " AND ".join(
        f"{axis[:-1]}_id {origin.one_of([origin.source.ids(axis).inward(each)])}"
        for axis, each in given.items()
        if each is not None
    )
    if not where:
        raise Error("Name the user, the item or both whose ratings to remove.")
    with origin.db.transaction():
        count: int = origin.db.value(f"SELECT count(*) FROM {RATINGS} WHERE {where}")
        origin.db.rows(f"DELETE FROM {RATINGS} WHERE {where}")
    return count
