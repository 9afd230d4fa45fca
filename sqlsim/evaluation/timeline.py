"""The table that every split divides: each pair as it stood at each of its times.

A state rests on no later event, so any that are up to a cut can be trained on. Loaded and connected
ratings have the same states, whatever rule merged them.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import pyarrow as pa

from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option
from sqlsim.reading import Options, read
from sqlsim.source.checks import refuse_repeats
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot import Snapshot
from sqlsim.source.times import odd_times

ISO = "Write it like 2024-11-30 or 2024-11-30 18:00."


def has_times(place: Dataset) -> bool:
    return bool(place.schema.time) and place.has_rows(where="rated_at IS NOT NULL")


def make_timeline(data: Snapshot, needs_dates: bool) -> Dataset:
    """Make timeline(id, rater, rated_at, rating, later), and give it as a source of ratings."""
    refuse_repeats(data.unmerged())
    events = data.events()
    if not has_times(events):
        columns = "id, rater, NULL::TIMESTAMP AS rated_at, rating, 0 AS later"
        data.create("timeline", f"SELECT {columns} FROM ({data.sql('merged')})")
        return events.having(relation="timeline", time=None, unique=True)
    time_type = data.db.columns("copied")["rated_at"]
    if time_type == "VARCHAR" or (needs_dates and time_type != "TIMESTAMP"):
        try:
            events = _dated(data, events)
        except Error:
            if needs_dates or odd_times(events):  # else only their order matters, and text has it
                raise
    data.create("timeline", events.sql("states"))
    unique = not data.db.rows("FROM timeline WHERE later > 0 LIMIT 1")
    return events.having(relation="timeline", duplicates="latest", unique=unique)


def dates_of(db: DuckDB, given: Sequence[object]) -> list[datetime]:
    """In order, from dates, text or epoch numbers."""
    dates = set()
    for each in given:
        date = None
        with suppress(Error):
            _stage(db, pa.table({"user": [1], "item": [1], "time": [str(each)]}))
            date = db.value("SELECT rated_at FROM staged")
        if not date:
            raise Error(Option("at"), f" must be a date, and is {each!r}. {ISO}")
        dates.add(date)
    return sorted(dates)


def _dated(data: Snapshot, events: Dataset) -> Dataset:
    """With its times read as `load` reads them: as UTC, from any usual type."""
    relation, evidence = events.schema.relation, events.schema.evidence
    times = " UNION ALL ".join(
        f"SELECT rated_at FROM {each}" for each in (relation, evidence) if each
    )
    distinct = f"SELECT DISTINCT rated_at AS given FROM ({times}) WHERE rated_at IS NOT NULL"
    data.create("times", f"SELECT row_number() OVER () AS number, given FROM ({distinct})")
    try:
        _stage(data.db, data.db.export('SELECT number "user", 1 item, given "time" FROM times'))
    except Error as error:
        why = str(error).partition(": ")[2].partition(" Pass a format")[0]  # without its row
        problem = f"The times cannot all be read as dates: {why} Convert them in a "
        raise Error(problem, Option("query"), ".") from error
    data.create("dates", "SELECT given, rated_at AS day FROM times JOIN staged ON number = user_id")
    joined = "{} AS rows LEFT JOIN dates ON rated_at = given"
    dated = f"(SELECT rows.* REPLACE (day AS rated_at) FROM {joined})".format
    return events.having(
        relation=dated(relation), evidence=evidence and dated(evidence), time_kind=""
    )


def _stage(db: DuckDB, rows: pa.Table) -> None:
    with db.driver() as connection:
        read(rows, connection, Options(user="user", item="item", time="time"))
