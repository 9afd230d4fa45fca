"""Commands that print SQL, the metrics, and shell completion."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class

from sqlsim import Error, Rows
from sqlsim.cli import flags
from sqlsim.cli.frame import main
from sqlsim.cli.session import Session, command, is_database
from sqlsim.models.metric import metric_files
from sqlsim.models.metric.definition import accepted_parameters, define
from sqlsim.query.dialects import DIALECTS, dialect_named
from sqlsim.serve.forms import FORMS, QUESTIONS, Form, asked_by, form_for
from sqlsim.serve.printing import Printer
from sqlsim.source.schema import describe
from sqlsim.source.source import Source
from sqlsim.store.migrations import RatingsTable, script

ID_TYPE = click.Choice(("integer", "text", "uuid"))

dialect_option = click.Option(
    ["--dialect"], help=f"Whose SQL: {', '.join(DIALECTS)}. [default: sqlite]"
)


@command(dialect_option, flags.method, *flags.scripted)
@click.argument("words", metavar="[METRIC] [DATABASE]", nargs=-1, shell_complete=flags.metric_names)
@click.option("--db", metavar="DATABASE", help="Take the dialect and types from this database.")
@click.option(
    "--form",
    type=click.Choice(FORMS),
    metavar="FORM",
    help=f"Which query: {', '.join(FORMS)}."
    " [default: pairs, or recommend from a stored recommender]",
)
@click.option("-k", type=flags.COUNT, help="How many neighbours, in the forms that fix it.")
def sql(
    session: Session, words: list[str], db: str | None, dialect: str | None, **how: Any
) -> None:
    """Print a metric, or a query of a stored table, as standalone SQL.

    Example:
        sqlsim sql pearson --of users --dialect sqlite --table reviews \\
            --user-column customer_id --item-column sku --rating-column stars
        sqlsim sql jaccard --db films.db --form neighbours
    """
    form, choice = how["form"], click.get_current_context().meta.setdefault(flags.METRIC, {})
    for word in words:
        is_metric = word in metric_files.names() or word.lower().endswith(".sql")
        if not is_metric and not db and (is_database(word) or Path(word).is_file()):
            db = word
        elif choice.setdefault("metric", word) != word:
            raise click.UsageError(f"Give one metric and one database. What is {word!r}?")
    session.source, ending = db or "", ";" * (form not in ("dbt", "dbt_lists"))
    if not db:
        queries = [how.pop(name) for name in ("one_per", "boost", "users", "exclude_pairs")]
        if any(queries) or session.given(flags.FILTERS):
            raise click.UsageError("A filter needs the database that it reads: give --db.")
        print(_without_database(session, dialect or "sqlite", **how) + ending)
        return
    if dialect not in (None, actual := session.ratings._db.dialect.name):
        raise Error(f"These ratings are in {actual}. For {dialect}, leave out the database.")
    filters = session.filters(QUESTIONS[asked_by(form or "pairs")].filtered or session.of)
    print(session.model.sql(**how, **filters) + ending)


def _without_database(
    session: Session, name: str, form: Form | None, k: int | None, method: str
) -> str:
    choice, columns = session.given(flags.METRIC), session.columns()
    if "stored" in choice:
        raise click.UsageError("--stored needs the database that has the table: give --db.")
    # As in connect, once the user and item are named, only named columns are used.
    usual = (
        {} if {"user", "item"} <= columns.keys() or "weight" in columns else {"rating": "rating"}
    )
    named = {"table": "ratings"} | usual | session.given(flags.DATABASE) | columns
    chosen: dict[str, Any] = {role: value or None for role, value in named.items()}
    chosen |= {"goal": tuple(columns.get("goal", ())), "attributes": None}
    source, dialect = Source(**chosen), dialect_named(name)
    model = define(session.metric, session.of, source.kind, session.parameters())
    if model.reads_time and not source.time:
        raise Error(f"The metric {model.metric} needs times. Name their column with --time-column.")
    if form == "predict" and not source.rating:
        raise Error("A prediction needs ratings. Name their column with --rating-column.")
    printer = Printer(dialect, describe(source, dialect), model, k=k, method=method)
    return printer.sql(form_for(model, form))


@command(dialect_option)
@click.option("--user-type", type=ID_TYPE, default="integer", help="The type of a user's id.")
@click.option("--item-type", type=ID_TYPE, default="integer", help="The type of an item's id.")
@click.option("--no-rating", is_flag=True, help="For pairs with no ratings.")
@click.option("--bookkeeping-only", is_flag=True, help="Leave out the ratings table.")
def migrations(
    session: Session,
    dialect: str | None,
    user_type: str,
    item_type: str,
    no_rating: bool,
    bookkeeping_only: bool,
) -> None:
    """Print sqlsim's tables as SQL, for your own migration tool.

    Example:
        sqlsim migrations --dialect sqlite --item-type text
    """
    chosen = dialect_named(dialect or "sqlite")
    table = RatingsTable(chosen.id_types[user_type], chosen.id_types[item_type], not no_rating)
    print(script(chosen, None if bookkeeping_only else table))


@command(flags.format)
@click.argument("name", required=False, shell_complete=flags.metric_names)
def metrics(session: Session, name: str | None) -> None:
    """List the metrics, or describe one in full.

    Example:
        sqlsim metrics
        sqlsim metrics cosine
    """
    chosen = [metric_files.find(name)] if name else metric_files.catalogue()
    if not session.is_for_reading:
        session.report([_fields(metric) for metric in chosen])
    elif name:
        print(_in_full(chosen[0]))
    else:
        summaries = ((each.name, each.description.split(". ")[0].rstrip(".")) for each in chosen)
        formatter = click.get_current_context().make_formatter()
        formatter.write_dl(list(summaries))
        print(formatter.getvalue(), end="")


def _fields(metric: metric_files.Metric) -> dict[str, Any]:
    return {
        "name": metric.name,
        "description": metric.description,
        "needs_ratings": "needs_ratings" in metric.traits,
        "undefined": metric.undefined or None,
        "parameters": [asdict(each) for each in accepted_parameters(metric).values()],
    }


def _in_full(metric: metric_files.Metric) -> str:
    """The file says it all, and the common parameters follow."""
    rows = [
        (f"--{name.replace('_', '-')}", f"{it.default}".lower().removesuffix(".0"), it.description)
        for name, it in accepted_parameters(metric).items()
    ]
    return f"{metric.text.strip()}\n\n{Rows(('flag', 'default', 'meaning'), rows)}"


@command()
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
def completion(session: Session, shell: str) -> None:
    """Print the script that lets a shell complete commands, options and metrics.

    Example:
        eval "$(sqlsim completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    print(completer(main, {}, "sqlsim", "_SQLSIM_COMPLETE").source())
