"""Commands that write files and pictures."""

from typing import Any

import click

from sqlsim.cli import evaluating, flags
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, command, counted, note
from sqlsim.output import plots
from sqlsim.output.writers import FORMATS, MAHOUT_FORMS
from sqlsim.store import catalog

picture = flags.shared(
    flags.OUTPUT, "--output -o", "FILE", "The .png, .svg or .pdf file to write.", type=click.Path()
)


@command(flags.source_argument, flags.labels, *flags.model)
@click.argument("name", required=False)
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(),
    default="-",
    help="The file to write. [default: standard output]",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="What to write. [default: from the file's name, or csv]",
)
@click.option(
    "--mahout", type=click.Choice(MAHOUT_FORMS), help="Write each pair once, as Mahout does."
)
@click.option("-k", type=flags.COUNT, help="Keep only each id's best k of a metric's scores.")
def export(session: Session, name: str | None, path: str, k: int | None, **form: Any) -> None:
    """Write the view or table NAME, or else a metric's scores, to a file.

    Example:
        sqlsim export films.db similar_films -o similar.parquet
        sqlsim export examples/films.csv -m pearson -k 3 --mahout itemsimilarity
    """
    session.protect_inputs(path)
    if name is None:
        rows = session.model.export(path, k=k, labels=session.labels_for(session.of), **form)
    elif k or session.given(flags.METRIC) or session.parameters():
        raise click.UsageError(
            f"{name} is exported as it is. Leave out -k and the metric's options."
        )
    else:
        entry = catalog.lookup(session.ratings._db, name)
        details = entry.details if entry else {}
        model = details.get("definition")  # a recommender's names no axis
        of = model.get("of", "items") if model else details.get("of")
        labels = session.labels_for(of) if of else session.labels
        rows = session.ratings.export(name, path, labels=labels, **form)
    if path != "-":
        note(f"Wrote {counted(rows, 'row')} to {path}.")


@main.group()
def plot() -> None:
    """Draw a heat map, two ids' shared ratings, or an evaluation.

    \b
    Example:
      sqlsim plot heatmap examples/films.csv -o films.png
    """


@command(*flags.about_ids, picture, flags.labels, *flags.asking, group=plot)
@click.option(
    "--top",
    type=click.IntRange(2, 200),
    default=25,
    help="With no ids, draw this many of the most rated. [default: 25]",
)
def heatmap(session: Session, top: int) -> None:
    """Draw the scores among some ids, or among the most rated, in clusters.

    Example:
        sqlsim plot heatmap examples/films.csv -m pearson -o films.png
    """
    path, similarity = _picture_path(session, "heatmap"), session.similarity
    chosen = dict.fromkeys(session.ids(0)) or session.ratings.most_rated(similarity.of, top)
    title = f"Similar {similarity.of}, by {similarity.label}"
    labels = session.labels_for(similarity.of)
    _save(plots.heatmap(similarity.matrix(chosen), labels, title), path)


@command(*flags.about_ids, picture, flags.labels, *flags.asking, group=plot)
def scatter(session: Session) -> None:
    """Draw the ratings that two items or two users share.

    Example:
        sqlsim plot scatter examples/films.csv --item Alien --item Titanic -m pearson
    """
    path = _picture_path(session, "scatter")
    explanation = session.similarity.explain(*session.ids(2, 2))
    _save(plots.scatter(explanation, session.labels), path)


@command(flags.source_argument, picture, *evaluating.options, group=plot)
def evaluation(session: Session) -> None:
    """Draw what `sqlsim evaluate` measures.

    Example:
        sqlsim plot evaluation examples/films.csv -m default -m cosine --folds 2
    """
    path, result = _picture_path(session, "evaluation"), evaluating.evaluated(session)
    note(*result.remarks)
    _save(plots.evaluation(result), path)


def _picture_path(session: Session, name: str) -> str:
    path: str = session.given(flags.OUTPUT).get("output", f"{name}.png")
    plots.check(path)
    return path


def _save(figure: Any, path: str) -> None:
    plots.save(figure, path)
    note(f"Wrote {path}.")
