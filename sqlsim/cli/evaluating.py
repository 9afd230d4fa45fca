"""Commands that measure how well models predict and recommend."""

import click

from sqlsim import Evaluation
from sqlsim.cli import flags
from sqlsim.cli.flags import SPLIT, TRIAL, shared
from sqlsim.cli.session import Session, command, note
from sqlsim.evaluation.trial import MEASURED, SPLITS

options = [
    shared(
        SPLIT,
        "--split",
        None,
        "Which rows to hold out: those after a time, each user's latest, a random fold, one item"
        " of each basket, or whole items. [default: time if it can, or else kfold]",
        type=click.Choice(SPLITS),
    ),
    shared(SPLIT, "--at", "DATE", "Train up to this time. Repeatable.", multiple=True),
    shared(SPLIT, "--cuts", "N", "Or test this many periods in turn.", type=flags.COUNT),
    shared(SPLIT, "--test-share", "X", "The share to hold out. [default: 0.1]", type=float),
    shared(SPLIT, "--folds", "N", "How many random folds to test. [default: 5]", type=int),
    shared(SPLIT, "--seed", "N", "Fixes what is held out at random. [default: 0]", type=int),
    shared(SPLIT, "--test", "FILE", "Or test on the rows of this file.", type=click.Path()),
    shared(
        TRIAL,
        "--only",
        None,
        "Measure only predicted ratings, or only lists.",
        type=click.Choice(MEASURED),
    ),
    shared(TRIAL, "--repeats", None, "Count having an item again as a hit.", is_flag=True),
    shared(TRIAL, "--method", "NAME", "How to predict, as in `sqlsim predict`."),
    shared(TRIAL, "-n", "N", "The length of a list. [default: 10]", type=flags.COUNT),
    shared(
        TRIAL, "-k", "N", "How many neighbours to use. Repeatable.", type=flags.COUNT, multiple=True
    ),
    shared(
        TRIAL,
        "--grid",
        "NAME=V,W,...",
        "Try each of a parameter's values. Repeatable.",
        multiple=True,
    ),
    *flags.several_models,
]


@command(flags.source_argument, flags.format, flags.output_file, *options, *flags.filters[1:3])
@click.option("--per-user", is_flag=True, help="Give each user's measures.")
@click.option("--groups", is_flag=True, help="Give light and heavy users, and head and tail items.")
def evaluate(session: Session, per_user: bool, groups: bool) -> None:
    """Measure predictions and lists on held-out ratings.

    Example:
        sqlsim evaluate examples/films.csv -m default -m pearson:shrinkage=10 --folds 3
        sqlsim evaluate examples/films.csv --grid shrinkage=0,10 -k 2 -k 20 --folds 2
    """
    result = evaluated(session)
    if per_user or groups:
        session.show(result.per_user() if per_user else result.groups)
    else:
        session.show(result.table() if session.is_for_reading else result)
    note(*result.remarks)


def evaluated(session: Session) -> Evaluation:
    given = session.given(SPLIT) | session.given(TRIAL)
    grid: dict[str, list[str]] = {}
    for text in given.pop("grid", ()):
        name, equals, values = (part.strip() for part in text.partition("="))
        if not (equals and values) or name == "k":
            raise click.UsageError(f"Write --grid NAME=V,W,... or repeat -k, not --grid {text!r}.")
        grid.setdefault(name.replace("-", "_"), []).extend(map(str.strip, values.split(",")))
    given["among"] = session.filters("items")["among"]
    return session.ratings.evaluate(session.settings(), session.of, grid=grid, **given)
