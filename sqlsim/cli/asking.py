"""Commands that ask who or what is similar."""

from statistics import median
from typing import Any

import click

from sqlsim.cli import flags
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, note
from sqlsim.results import Rows

TINY_OVERLAP = 3
SOBERING = {"shrinkage", "significance", "min_overlap"}
NO_NEIGHBOURS = "There are no neighbours: no other id has a defined score that passes the filters."

k_option = click.option("-k", type=flags.COUNT, default=10, help="How many. [default: 10]")


@main.command(
    example="sqlsim neighbours examples/films.csv --item Alien\n"
    "sqlsim neighbours examples/films.csv --user Ada --metric pearson -k 3 --format json",
    shares=[*flags.filters, *flags.output, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
@k_option
def neighbours(source: str, ids: tuple[str, ...], k: int) -> None:
    """List the most similar items or users."""
    session = Session(source, ids)
    seeds, similarity, filters = session.ids(1), session.model, session.filters(session.of)
    found: Rows[Any]
    if len(seeds) == 1:
        found = similarity.neighbours(seeds[0], k, **filters)
        session.show(found, "id", empty=NO_NEIGHBOURS)
    else:
        found = similarity.neighbours_many(seeds, k, **filters)
        session.show(found, "id", "neighbour_id", empty=NO_NEIGHBOURS)
    is_plain = session.metric and not SOBERING & similarity.parameters.keys()
    if is_plain and found and median(each.overlap for each in found) <= TINY_OVERLAP:
        note("These scores rest on few shared ratings. Try --shrinkage 10, or leave out --metric.")


@main.command(
    example="sqlsim between examples/films.csv --user Ada --user Ben --metric pearson",
    shares=[*flags.output, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
def between(source: str, ids: tuple[str, ...]) -> None:
    """Give the similarity of two items or two users."""
    session = Session(source, ids)
    a, b = session.ids(2, 2)
    score = session.model.between(a, b)
    session.show(Rows(("id", "neighbour_id", "score"), [(a, b, score)]), "id", "neighbour_id")
    if score is None:
        because = session.similarity.explain(a, b).undefined_because
        note(f"The score is undefined{f': {because}' if because else ''}.")


@main.command(
    example="sqlsim explain examples/films.csv --user Ada --user Ben --metric pearson",
    shares=[*flags.output, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
def explain(source: str, ids: tuple[str, ...]) -> None:
    """Show the shared ratings and the working behind one score.

    JSON has the whole explanation, and CSV has its steps.
    """
    session = Session(source, ids)
    explanation = session.similarity.explain(*session.ids(2, 2))
    output = session.given(flags.OUTPUT)
    if session.is_for_reading:
        print(explanation)
    elif output.get("format", output.get("output", "")).endswith("json"):
        fields = vars(explanation) | {"overlap": explanation.overlap}
        fields |= {name: getattr(explanation, name).to_dicts() for name in ("shared", "steps")}
        session.show(Rows(list(fields), [tuple(fields.values())]))
    else:
        session.show(explanation.steps)


@main.command(
    example="sqlsim compare examples/films.csv --item Alien -m pearson -m cosine:norms=whole",
    shares=[*flags.output, *flags.entities, *flags.several_metrics, *flags.source],
)
@flags.source_argument
@flags.ids_argument
@k_option
def compare(source: str, ids: tuple[str, ...], k: int) -> None:
    """List one id's neighbours under several metrics, side by side."""
    session = Session(source, ids)
    table = session.ratings.compare(session.ids(1, 1)[0], session.settings(), session.of, k)
    labels = session.labels_for(session.of)
    titled = (
        [labels.get(value, value) if at % 2 else value for at, value in enumerate(row)]
        for row in table
    )
    session.show(Rows(table.columns, titled), empty=NO_NEIGHBOURS)


@main.command(
    example="sqlsim matrix examples/films.csv Alien Titanic Shrek --metric pearson",
    shares=[*flags.output, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
def matrix(source: str, ids: tuple[str, ...]) -> None:
    """Give the score of every pair among some items or users."""
    session = Session(source, ids)
    session.show(session.similarity.matrix(dict.fromkeys(session.ids(2))), "id")
