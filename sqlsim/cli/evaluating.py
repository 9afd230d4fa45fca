"""Commands that measure how well models predict and recommend."""

import click

from sqlsim.cli import flags
from sqlsim.cli.exporting import picture, picture_path, plot, save_picture
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, note
from sqlsim.evaluation.quality import Evaluation
from sqlsim.evaluation.trial import MEASURED, SPLITS
from sqlsim.output import plots

SPLIT, TRIAL = "The split", "What to measure"

options = [
    flags.shared(SPLIT, "--split", None, "[default: time, if it can]", type=click.Choice(SPLITS)),
    flags.shared(SPLIT, "--at", "DATE", "Train up to this time. Repeatable.", multiple=True),
    flags.shared(SPLIT, "--cuts", "N", "Or test this many periods in turn.", type=flags.COUNT),
    flags.shared(SPLIT, "--test-share", "X", "Of each period. [default: 0.1]", type=float),
    flags.shared(SPLIT, "--folds", "N", "Of kfold. [default: 5]", type=int),
    flags.shared(SPLIT, "--seed", "N", "For folds and baskets. [default: 0]", type=int),
    flags.shared(SPLIT, "--test", "FILE", "Hold out these ratings.", type=click.Path()),
    flags.shared(TRIAL, "--only", None, "Measure just these.", type=click.Choice(MEASURED)),
    flags.shared(TRIAL, "--repeats", None, "Count having an item again as a hit.", is_flag=True),
    flags.shared(TRIAL, "--method", "NAME", "How to predict, as in `sqlsim predict`."),
    flags.shared(TRIAL, "-n", "N", "The length of a list. [default: 10]", type=flags.COUNT),
    flags.shared(
        TRIAL, "-k", "N", "Neighbours to use. Repeatable.", type=flags.COUNT, multiple=True
    ),
    flags.shared(TRIAL, "--grid", "NAME=V,W,...", "Try each value. Repeatable.", multiple=True),
    *flags.several_metrics,
    *flags.source,
]


@main.command(
    example="sqlsim evaluate examples/films.csv -m default -m pearson:shrinkage=10 --folds 3\n"
    "sqlsim evaluate examples/films.csv --grid shrinkage=0,10 -k 2 -k 20 --folds 2",
    shares=[flags.format, flags.output[-1], *options],
)
@flags.source_argument
@click.option("--per-user", is_flag=True, help="Give each user's measures.")
def evaluate(source: str, per_user: bool) -> None:
    """Measure predictions and lists on held-out ratings."""
    session = Session(source)
    if target := session.given(flags.OUTPUT).get("output"):
        session.protect_inputs(target, session.given(SPLIT).get("test", ""))
    result = _evaluated(session)
    session.show(
        result.per_user() if per_user else result.table() if session.is_for_reading else result
    )
    for remark in result.remarks:
        note(remark)


@plot.command(
    example="sqlsim plot evaluation examples/films.csv -m default -m cosine --folds 2",
    shares=[picture, *options],
)
@flags.source_argument
def evaluation(source: str) -> None:
    """Draw what `sqlsim evaluate` measures."""
    session = Session(source)
    path, result = picture_path(session, "evaluation"), _evaluated(session)
    for remark in result.remarks:
        note(remark)
    save_picture(plots.evaluation(result), path)


def _evaluated(session: Session) -> Evaluation:
    given = session.given(SPLIT) | session.given(TRIAL)
    grid: dict[str, list[str]] = {}
    for text in given.pop("grid", ()):
        name, equals, values = (part.strip() for part in text.partition("="))
        if not (equals and values) or name == "k":
            raise click.UsageError(f"Write --grid NAME=V,W,... or repeat -k, not --grid {text!r}.")
        grid.setdefault(name.replace("-", "_"), []).extend(map(str.strip, values.split(",")))
    return session.ratings.evaluate(session.settings(), session.of, grid=grid, **given)
