"""Commands that put things in a database, and look after them."""

from dataclasses import asdict
from typing import Any, get_args

import click

import sqlsim
from sqlsim import Error, Recommender, Rows
from sqlsim.cli import flags
from sqlsim.cli.session import Session, command, counted, is_database, note
from sqlsim.errors import Remark, parts_of
from sqlsim.routes.database import RouteName
from sqlsim.serve.forms import QUESTIONS, MacroForm
from sqlsim.store.loaded import IF_EXISTS

AGES = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


@command(flags.file_argument, flags.format, *flags.columns, *flags.file)
@click.argument("database", required=False, type=click.Path(readable=False))
@click.option(
    "--db",
    metavar="DATABASE",
    help="Where to keep the rows: a URL, a .duckdb file, or any other name for SQLite.",
)
@click.option(
    "--if-exists",
    type=click.Choice(IF_EXISTS),
    default=IF_EXISTS[0],
    help=f"What to do if the database already has ratings. [default: {IF_EXISTS[0]}]",
)
def load(session: Session, database: str | None, db: str | None, if_exists: Any) -> None:
    """Load a ratings file into a database. Without one, only check the file.

    Example:
        sqlsim load examples/films.csv --db films.db
    """
    if is_database(session.source):
        raise Error("That is a database, which commands read where it is. Load a ratings file.")
    how = session.columns() | session.given(flags.FILE)
    with sqlsim.load(session.source, db or database, if_exists=if_exists, **how) as ratings:
        report = ratings.report
    assert report
    used = ", ".join(f"{role} = {name}" for role, name in report.columns.items())
    is_bare = not report.columns.keys() & {"rating", "weight"}
    there = f" ({report.already_there:,} already had one)" if report.already_there else ""
    session.report(
        [asdict(report)],
        f"Columns: {used}{', and no rating' * is_bare}",
        *[f"Not used: {', '.join(report.unused)}"] * bool(report.unused),
        f"Read {counted(report.read, 'row')}, merged {counted(report.merged, 'repeat')},"
        f" and left out {report.left_out:,} with no user, item or rating.",
        *[f"Kept {counted(report.evidence, 'event')} of other kinds."] * bool(report.evidence),
        f"Loaded {counted(report.loaded, 'rating')}{there}."
        if db or database
        else f"That makes {counted(report.loaded, 'rating')}. To keep them, add --db ratings.db.",
    )
    note(*report.hints)


@command(flags.database_argument, flags.format, *flags.building, *flags.in_database, writes=True)
@click.argument("name")
@click.option("-k", type=flags.COUNT, help="How many neighbours of each to keep. [default: 100]")
@click.option("--route", help="Where to compute: kernel, sql or database. [default: the quickest]")
def build(session: Session, name: str, k: int | None, route: RouteName | None) -> None:
    """Store the recommender, or each id's best neighbours, in the table NAME.

    Example:
        sqlsim build films.db similar_films -k 5
        sqlsim build films.db picks -m recommender
    """
    model = session.unbuilt(**{"k": k} if k and session.names_recommender else {})
    if isinstance(model, Recommender):
        stored: Any = model.build(name, route=route)
    else:
        stored = model.build(name, k, route=route)
    report = stored.report
    session.report(
        [asdict(report)],
        f"Built {name}: {counted(report.rows, 'row')}, the top {stored.k} {stored.of} by"
        f" {report.model}, {_how(report)}.",
    )
    note(*report.hints)


@command(flags.database_argument, flags.format, writes=True)
@click.argument("names", nargs=-1)
@click.option(
    "--force", is_flag=True, help="Refresh even from an empty source, which empties the tables."
)
def refresh(session: Session, names: tuple[str, ...], force: bool) -> None:
    """Bring stored tables and their lists up to date: those named, or all.

    Example:
        sqlsim refresh films.db
    """
    from sqlsim.build.refresh import refresh_each

    reports: list[sqlsim.Report] = []
    done = refresh_each(session.ratings._db, names, force)
    try:
        reports.extend(done)
    finally:  # one table's failure must not hide the others' reports
        session.report([asdict(each) for each in reports], *filter(None, map(_refreshed, reports)))
    note(*(each.left for each in reports if each.left))
    if not reports:
        note("There are no stored tables. Make one with sqlsim build.")


@command(flags.database_argument, flags.format)
def status(session: Session) -> None:
    """List what is stored, with its age and whether it is stale.

    Example:
        sqlsim status films.db
    """
    found, empty = session.ratings.status(), "Nothing is stored. Make a table with sqlsim build."
    if not session.is_for_reading:
        session.show(found, empty=empty)
        return
    columns = ("name", "kind", "of", "metric", "source", "k", "rows", "age", "stale")
    rows = ((*each[:7], _age(each.age_seconds), each.stale) for each in found)
    session.show(Rows(columns, rows), empty=empty)
    note(*(Remark(f"{each.name}: ", *parts_of(each.problem)) for each in found if each.problem))


@command(flags.source_argument, flags.format, *flags.source)
def inspect(session: Session) -> None:
    """Count the ratings, forecast a build, and name missing indexes.

    Example:
        sqlsim inspect films.db
    """
    found, loaded = session.ratings.inspect(), session.ratings.report
    fields = asdict(found)
    if loaded:  # a file's rows were cleaned on their way in
        fields |= {"rows": loaded.read, "left_out": loaded.left_out, "repeats": loaded.merged}
        fields["source"] = session.source
    session.report(
        [fields],
        "{source} has {rows:,} rows: {left_out:,} left out, {repeats:,} repeats of a pair,"
        " {over_cap:,} over the cap.".format(**fields),
        "That leaves {ratings:,} ratings by {users:,} users of {items:,} items.".format(**fields),
        *(
            f"A build of {axis} joins {rows:,} rows, in roughly {found.build_seconds[axis]:g} s."
            for axis, rows in found.joined_rows.items()
        ),
        *["These indexes would speed up live answers:"] * bool(found.missing_indexes),
        *(f"  {statement}" for statement in found.missing_indexes),
    )
    note(*() if loaded else found.hints)  # loading a file has given them


@command(flags.database_argument, *flags.metric, *flags.in_database, writes=True)
@click.argument("name")
def create_view(session: Session, name: str) -> None:
    """Make a view NAME of every pair's score, which is always up to date.

    Example:
        sqlsim create-view films.db alike -m jaccard
    """
    session.similarity.create_view(name)
    print(f"Made the view {name}(id, neighbour_id, score, overlap).")


@command(flags.database_argument, *flags.scripted, writes=True)
@click.argument("name")
@click.option(
    "--form",
    type=click.Choice(get_args(MacroForm)),
    help="Which question it answers. [default: neighbours, or recommend from a stored recommender]",
)
def create_macro(session: Session, name: str, form: MacroForm | None, **ranking: Any) -> None:
    """Make a DuckDB macro or PostgreSQL function NAME that gives neighbours or a list.

    Example:
        sqlsim create-macro films.duckdb alike
    """
    filters = session.filters(QUESTIONS[form or "neighbours"].filtered or session.of)
    session.model.create_macro(name, form, **ranking, **filters)
    print(f"Made the macro {name}.")


@command(flags.database_argument, writes=True)
@click.argument("names", nargs=-1, required=True)
def drop(session: Session, names: tuple[str, ...]) -> None:
    """Remove tables, views or macros that sqlsim made.

    Example:
        sqlsim drop films.db similar_films
    """
    for name in names:
        session.ratings.drop(name)
        print(f"Dropped {name}.")


@command(flags.database_argument, writes=True)
def uninstall(session: Session) -> None:
    """Remove everything that sqlsim made, except ratings.

    Example:
        sqlsim uninstall films.db
    """
    removed = session.ratings.uninstall()
    print(f"Removed {counted(len(removed), 'object')}. The ratings are untouched.")


def _refreshed(report: "sqlsim.Report") -> str:
    wrote = f"wrote {report.rows_written:,} of {report.rows:,} rows"
    return "" if report.left else f"Refreshed {report.name}: {wrote}, {_how(report)}."


def _how(report: "sqlsim.Report") -> str:
    return f"in {report.seconds:.2f} s by the {report.route} route"


def _age(seconds: int | None) -> str | None:
    if seconds is None:
        return None
    unit, length = next((each for each in AGES if seconds >= each[1]), AGES[-1])
    return counted(seconds // length, unit)
