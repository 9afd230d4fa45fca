"""Commands that write files and pictures."""

from typing import Any

import click

from sqlsim.cli import flags
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, counted, note
from sqlsim.output import plots
from sqlsim.output.writers import FORMATS, MAHOUT_FORMS
from sqlsim.store import catalog

picture = flags.shared(
    flags.OUTPUT, "--output -o", "FILE", "A .png, .svg or .pdf file.", type=click.Path()
)


@main.command(
    example="sqlsim export films.db similar_films -o similar.parquet\n"
    "sqlsim export examples/films.csv -m pearson -k 3 --mahout itemsimilarity",
    shares=[flags.labels, flags.stored, *flags.metric, *flags.source],
)
@flags.source_argument
@click.argument("name", required=False)
@click.option(
    "--output", "-o", "path", type=click.Path(), default="-", help="[default: standard output]"
)
@click.option(
    "--format", type=click.Choice(FORMATS), help="[default: from the file's name, or csv]"
)
@click.option(
    "--mahout", type=click.Choice(MAHOUT_FORMS), help="Write each pair once, as Mahout does."
)
@click.option("-k", type=flags.COUNT, help="Keep only each id's best k of a metric's scores.")
def export(source: str, name: str | None, path: str, k: int | None, **form: Any) -> None:
    """Write the view or table NAME, or else a metric's scores, to a file."""
    session = Session(source)
    session.protect_inputs(path)
    if name is None:
        rows = session.model.export(path, k=k, labels=session.labels_for(session.of), **form)
    elif k or session.given(flags.METRIC) or session.parameters():
        raise click.UsageError(
            f"{name} is exported as it is. Leave out -k and the metric's options."
        )
    else:
        entry = catalog.lookup(session.ratings._db, name)
        of = entry and entry.details.get("definition", entry.details).get("of")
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


@plot.command(
    example="sqlsim plot heatmap examples/films.csv -m pearson -o films.png",
    shares=[picture, flags.labels, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
@click.option(
    "--top", type=click.IntRange(2, 200), default=25, help="With no ids, how many. [default: 25]"
)
def heatmap(source: str, ids: tuple[str, ...], top: int) -> None:
    """Draw the scores among some ids, or among the most rated, in clusters."""
    session = Session(source, ids)
    path, similarity = picture_path(session, "heatmap"), session.similarity
    chosen = dict.fromkeys(session.ids(0)) or session.ratings.most_rated(similarity.of, top)
    title = f"Similar {similarity.of}, by {similarity.label}"
    labels = session.labels_for(similarity.of)
    save_picture(plots.heatmap(similarity.matrix(chosen), labels, title), path)


@plot.command(
    example="sqlsim plot scatter examples/films.csv --item Alien --item Titanic -m pearson",
    shares=[picture, flags.labels, *flags.asking],
)
@flags.source_argument
@flags.ids_argument
def scatter(source: str, ids: tuple[str, ...]) -> None:
    """Draw the ratings that two items or two users share."""
    session = Session(source, ids)
    path = picture_path(session, "scatter")
    save_picture(
        plots.scatter(session.similarity.explain(*session.ids(2, 2)), session.labels), path
    )


def picture_path(session: Session, name: str) -> str:
    path: str = session.given(flags.OUTPUT).get("output", f"{name}.png")
    plots.check(path)
    return path


def save_picture(figure: Any, path: str) -> None:
    plots.save(figure, path)
    note(f"Wrote {path}.")
