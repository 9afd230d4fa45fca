"""Apply the numbered files in migrations/, each once."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.query.dialects import Dialect
from sqlsim.query.renderer import render
from sqlsim.query.templates import ROOT

LEDGER = "sqlsim_migrations"


@dataclass(frozen=True)
class RatingsTable:
    """What the ratings table's migrations are templated on."""

    user_type: str
    item_type: str
    has_ratings: bool
    key_later: bool = False  # the loader adds the key once the rows are in
    table: str = "ratings"  # or the name that it is staged under


@dataclass(frozen=True)
class Migration:
    version: int
    name: str

    @property
    def of_ratings(self) -> bool:
        return "ratings" in self.name

    def statements(self, dialect: Dialect, ratings: RatingsTable | None) -> list[str]:
        file = f"migrations/{self.version:04}_{self.name}"
        sql = render(file, dialect, **(vars(ratings) if ratings else {}))
        record = ", ".join(map(dialect.literal, (self.version, self.name, now())))
        statements = [statement.strip() for statement in re.split(r";$", sql, flags=re.MULTILINE)]
        return [*filter(None, statements), f"INSERT INTO {LEDGER} VALUES ({record})"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@cache
def known(with_ratings: bool = True) -> tuple[Migration, ...]:
    names = sorted(path.stem.partition("_") for path in (ROOT / "migrations").glob("*.sql"))
    migrations = [Migration(int(version), name) for version, _, name in names]
    return tuple(each for each in migrations if with_ratings or not each.of_ratings)


def applied(db: Database, schema: str | None = None) -> set[int]:
    """In one schema: by default the home schema, where a bare name is created."""
    if not (ledger := db.find(LEDGER, schema or db.home())):
        return set()
    versions = {version for (version,) in db.rows(f"SELECT version FROM {db.qualified(ledger)}")}
    refuse_newer(versions)
    return versions


def refuse_newer(versions: set[int]) -> None:
    if versions - {migration.version for migration in known()}:
        raise Error(
            f"This database was written by a newer sqlsim (migration {max(versions)})."
            " Upgrade sqlsim to use it."
        )


def migrate(db: Database, ratings: RatingsTable | None = None) -> None:
    """Bring the bookkeeping up to date, and make a new ratings table if one is described."""
    done = applied(db)
    for migration in known(with_ratings=bool(ratings)):
        if migration.of_ratings:
            db.rows(f"DELETE FROM {LEDGER} WHERE version = {migration.version}")
        elif migration.version in done:
            continue
        for statement in migration.statements(db.dialect, ratings):
            db.rows(statement)


def script(dialect: Dialect, ratings: RatingsTable | None) -> str:
    """The migrations as SQL, for the user's own tool. They fill in the ledger too."""
    migrations = known(with_ratings=bool(ratings))
    statements = (sql for each in migrations for sql in each.statements(dialect, ratings))
    return "\n\n".join(f"{statement};" for statement in statements)
