"""Commands that put things in a database, and look after them."""

from dataclasses import asdict
from typing import Any, get_args

import click

from sqlsim.api import loading
from sqlsim.api.stored import Stored
from sqlsim.api.unbuilt import Recommender
from sqlsim.build.loading import IF_EXISTS
from sqlsim.build.refresh import refresh_each
from sqlsim.build.tables import Report
from sqlsim.cli import flags
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, counted, is_database, note
from sqlsim.errors import Error, Remark, parts_of
from sqlsim.results import Rows
from sqlsim.routes.database import RouteName
from sqlsim.serve.printing import MacroForm

AGES = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))

making = [*flags.metric, *flags.in_database]


@main.command(
    example="sqlsim load examples/films.csv --db films.db",
    shares=[flags.format, *flags.columns, *flags.file],
)
@click.argument("source", metavar="FILE", type=click.Path(readable=False, allow_dash=True))
@click.argument("database", required=False, type=click.Path(readable=False))
@click.option(
    "--db", metavar="DATABASE", help="A URL, a .duckdb file, or any other name for SQLite."
)
@click.option(
    "--if-exists",
    type=click.Choice(IF_EXISTS),
    default=IF_EXISTS[0],
    help="When the database already has ratings.",
)
def load(source: str, database: str | None, db: str | None, if_exists: Any) -> None:
    """Load a ratings file into a database. Without one, only check the file."""
    if is_database(source):
        raise Error(
            "That is a database, which every command reads where it is. Load a ratings file."
        )
    session = Session(source)
    how = session.columns() | session.given(flags.FILE)
    with loading.load(source, db or database, if_exists=if_exists, **how) as ratings:
        report = ratings.report
    assert report
    used = ", ".join(f"{role} = {name}" for role, name in report.columns.items())
    is_bare = not report.columns.keys() & {"rating", "weight"}
    there = f" ({report.already_there:,} already had one)" if report.already_there else ""
    session.report(
        [asdict(report)],
        f"Columns: {used}{', and no rating' * is_bare}",
        f"Read {counted(report.read, 'row')}, merged {counted(report.merged, 'repeat')},"
        f" and left out {report.left_out:,} with no user, item or rating.",
        f"Loaded {counted(report.loaded, 'rating')}{there}."
        if db or database
        else f"That makes {counted(report.loaded, 'rating')}. To keep them, add --db ratings.db.",
    )
    note(*report.hints)


@main.command(
    example="sqlsim build films.db similar_films -k 5\nsqlsim build films.db picks -m recommender",
    shares=[flags.format, *making],
)
@flags.database_argument
@click.argument("name")
@click.option("-k", type=flags.COUNT, help="How many neighbours of each to keep.")
@click.option("--route", help="Where to compute: kernel, sql or database. [default: the quickest]")
def build(source: str, name: str, k: int | None, route: RouteName | None) -> None:
    """Store each item's or user's best neighbours, or the recommender, in the table NAME."""
    session = Session(source, writes=True)
    model = session.unbuilt(**{"k": k} if k and session.names_recommender else {})
    stored: Stored
    if isinstance(model, Recommender):
        stored = model.build(name, route=route)
    else:
        stored = model.build(name, k, route=route)
    report = stored.report
    assert report
    session.report(
        [asdict(report)],
        f"Built {name}: {counted(report.rows, 'row')}, the top {stored.k} {stored.of} by"
        f" {report.model}, {_how(report)}.",
    )
    note(*report.hints)


@main.command(example="sqlsim refresh films.db", shares=[flags.format])
@flags.database_argument
@click.argument("names", nargs=-1)
@click.option("--force", is_flag=True, help="Even if there are no ratings, which empties them.")
def refresh(source: str, names: tuple[str, ...], force: bool) -> None:
    """Bring stored tables and their lists up to date: those named, or all."""
    session, reports = Session(source, writes=True), list[Report]()
    done = refresh_each(session.ratings._db, names, force)
    try:
        reports.extend(done)
    finally:  # one table's failure must not hide the others' reports
        session.report(
            [asdict(report) for report in reports],
            *(
                f"Refreshed {r.name}: wrote {r.rows_written:,} of {r.rows:,} rows, {_how(r)}."
                for r in reports
                if not r.left
            ),
        )
    for reason in filter(None, (report.left for report in reports)):
        note(reason)
    if not reports:
        note("There are no stored tables. Make one with sqlsim build.")


@main.command(example="sqlsim status films.db", shares=[flags.format])
@flags.database_argument
def status(source: str) -> None:
    """List what is stored, with its age and whether it is stale."""
    session = Session(source)
    found, empty = session.ratings.status(), "Nothing is stored. Make a table with sqlsim build."
    if not session.is_for_reading:
        session.show(found, empty=empty)
        return
    columns = ("name", "kind", "of", "metric", "source", "k", "rows", "age", "stale")
    rows = ((*each[:7], _age(each.age_seconds), each.stale) for each in found)
    session.show(Rows(columns, rows), empty=empty)
    for each in found:
        if each.problem:
            note(Remark(f"{each.name}: ", *parts_of(each.problem)))


@main.command(example="sqlsim inspect films.db", shares=[flags.format, *flags.source])
@flags.source_argument
def inspect(source: str) -> None:
    """Count the ratings, forecast a build, and name missing indexes."""
    session = Session(source)
    found, loaded = session.ratings.inspect(), session.ratings.report
    fields = asdict(found)
    if loaded:  # a file's rows were cleaned on their way in
        fields |= {"rows": loaded.read, "left_out": loaded.left_out, "repeats": loaded.merged}
        fields["source"] = source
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


@main.command("create-view", example="sqlsim create-view films.db alike -m jaccard", shares=making)
@flags.database_argument
@click.argument("name")
def create_view(source: str, name: str) -> None:
    """Make a view NAME of every pair's score, which is always up to date."""
    Session(source, writes=True).similarity.create_view(name)
    print(f"Made the view {name}(id, neighbour_id, score, overlap).")


@main.command(
    "create-macro",
    example="sqlsim create-macro films.duckdb alike",
    shares=[*flags.filters, flags.stored, *making],
)
@flags.database_argument
@click.argument("name")
@click.option("--form", type=click.Choice(get_args(MacroForm)), help="What it gives, and takes.")
@flags.one_per
def create_macro(source: str, name: str, form: MacroForm | None, one_per: str | None) -> None:
    """Make a table macro NAME that gives one id's neighbours, or one list."""
    session = Session(source, writes=True)
    filters = session.filters("items" if form in ("recommend", "basket") else session.of)
    session.model.create_macro(name, form, one_per=one_per, **filters)
    print(f"Made the macro {name}.")


@main.command(example="sqlsim drop films.db similar_films")
@flags.database_argument
@click.argument("names", nargs=-1, required=True)
def drop(source: str, names: tuple[str, ...]) -> None:
    """Remove tables, views or macros that sqlsim made."""
    ratings = Session(source, writes=True).ratings
    for name in names:
        ratings.drop(name)
        print(f"Dropped {name}.")


@main.command(example="sqlsim uninstall films.db")
@flags.database_argument
def uninstall(source: str) -> None:
    """Remove everything that sqlsim made, except ratings."""
    removed = Session(source, writes=True).ratings.uninstall()
    print(f"Removed {counted(len(removed), 'object')}. The ratings are untouched.")


def _how(report: Report) -> str:
    return f"in {report.seconds:.2f} s by the {report.route} route"


def _age(seconds: int | None) -> str | None:
    if seconds is None:
        return None
    unit, length = next((each for each in AGES if seconds >= each[1]), AGES[-1])
    return counted(seconds // length, unit)
