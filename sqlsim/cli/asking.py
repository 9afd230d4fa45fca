"""Commands that ask who or what is similar."""

from statistics import median
from typing import Any

import click

from sqlsim import Rows, StoredRecommender
from sqlsim.api.stored import Stored
from sqlsim.cli import flags
from sqlsim.cli.session import Session, command, note

TINY_OVERLAP = 3
SOBERING = {"shrinkage", "significance", "min_overlap"}
NO_NEIGHBOURS = "There are no neighbours: no other id has a defined score that passes the filters."

k_option = flags.how_many("-k")


@command(*flags.about_ids, k_option, *flags.filters, *flags.output, *flags.asking)
@click.option(
    "--complete",
    is_flag=True,
    help="If filters leave a stored list short, fill it from the ratings.",
)
def neighbours(session: Session, k: int, complete: bool) -> None:
    """List the most similar items or users.

    Example:
        sqlsim neighbours examples/films.csv --item Alien
        sqlsim neighbours examples/films.csv --user Ada --metric pearson -k 3 --format json
    """
    seeds, similarity, filters = session.ids(1), session.model, session.filters(session.of)
    filters |= {"complete": True} if complete and isinstance(similarity, Stored) else {}
    found: Rows[Any]
    if len(seeds) == 1:
        found, ids = similarity.neighbours(seeds[0], k, **filters), ["id"]
    else:
        found, ids = similarity.neighbours_many(seeds, k, **filters), ["id", "neighbour_id"]
    session.show(found, *ids, empty=NO_NEIGHBOURS)
    is_plain = session.metric and not SOBERING & similarity.parameters.keys()
    if is_plain and found and median(each.overlap for each in found) <= TINY_OVERLAP:
        note("These scores rest on few shared ratings. Try --shrinkage 10, or leave out --metric.")


@command(*flags.about_ids, *flags.output, *flags.asking)
def between(session: Session) -> None:
    """Give the similarity of two items or two users.

    Example:
        sqlsim between examples/films.csv --user Ada --user Ben --metric pearson
    """
    a, b = session.ids(2, 2)
    score = session.model.between(a, b)
    session.show(Rows(("id", "neighbour_id", "score"), [(a, b, score)]), "id", "neighbour_id")
    if score is None and isinstance(session.model, StoredRecommender):
        note("The recommender learned no link from the first to the second.")
    elif score is None:
        because = session.similarity.explain(a, b).undefined_because
        note(f"The score is undefined{f': {because}' if because else ''}.")


@command(*flags.about_ids, *flags.output, *flags.asking)
def explain(session: Session) -> None:
    """Show the shared ratings and the working behind one score.

    JSON has the whole explanation, and CSV has its steps.

    Example:
        sqlsim explain examples/films.csv --user Ada --user Ben --metric pearson
    """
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


@command(*flags.about_ids, k_option, *flags.output, *flags.entities, *flags.several_metrics)
def compare(session: Session, k: int) -> None:
    """List one id's neighbours under several metrics, side by side.

    Example:
        sqlsim compare examples/films.csv --item Alien -m pearson -m cosine:norms=whole
    """
    table = session.ratings.compare(session.ids(1, 1)[0], session.settings(), session.of, k)
    labels = session.labels_for(session.of)
    titled = (
        [labels.get(value, value) if at % 2 else value for at, value in enumerate(row)]
        for row in table
    )
    session.show(Rows(table.columns, titled), empty=NO_NEIGHBOURS)


@command(*flags.about_ids, *flags.output, *flags.asking)
def matrix(session: Session) -> None:
    """Give the score of every pair among some items or users.

    Example:
        sqlsim matrix examples/films.csv Alien Titanic Shrek --metric pearson
    """
    session.show(session.similarity.matrix(dict.fromkeys(session.ids(2))), "id")


@command(flags.source_argument, *flags.output, *flags.source)
@click.option("-n", type=flags.COUNT, help="How many to list. [default: all]")
@click.option(
    "--min-support",
    default=0.01,
    help="The least share of all users who have both items. [default: 0.01]",
)
@click.option(
    "--min-confidence",
    default=0.0,
    help="The least share of those with the first who have the second.",
)
@click.option(
    "--min-lift", default=0.0, help="The least lift: how many times as often as by chance."
)
def rules(session: Session, **asked: Any) -> None:
    """List pairs of items that go together, with support, confidence and lift.

    Example:
        sqlsim rules examples/films.csv --min-support 0.5 -n 5
    """
    found = session.ratings.rules(**asked)
    session.show(found, "antecedent", "consequent", empty="No pair passes. Lower --min-support.")
