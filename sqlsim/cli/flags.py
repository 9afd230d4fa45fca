"""The options that several commands share, in the sections that their help shows."""

from functools import partial
from typing import Any

import click

from sqlsim.cli.frame import Shared
from sqlsim.models.metric import metric_files
from sqlsim.models.metric.definition import AXES, BY
from sqlsim.serve.predictions import METHODS
from sqlsim.source.source import DUPLICATES

COLUMNS, DATABASE, FILE = "Rows and columns", "In a database", "In a file"
METRIC, PARAMETERS, FILTERS, OUTPUT = "Model", "Parameters of the metric", "Filters", "Output"
SPLIT, TRIAL = "The split", "What to measure"
COUNT = click.IntRange(1)


def shared(section: str, flags: str, metavar: str | None, help: str, **settings: Any) -> Shared:
    return Shared(flags.split(), section, metavar=metavar, help=help, **settings)


def how_many(flag: str) -> click.Option:
    return click.Option([flag], type=COUNT, default=10, help="How many to list. [default: 10]")


def metric_names(ctx: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in metric_files.names() if name.startswith(start)]


def _parameter_flags() -> list[Shared]:
    """A flag for each parameter in sql/. The common ones are shown, and `metrics` has the rest."""
    common = metric_files.adjustments().parameters | {"by": BY}
    own = {
        name: each
        for metric in metric_files.catalogue()
        for name, each in metric.parameters.items()
    }
    options = []
    for name, parameter in (common | own | common).items():
        flag, is_switch = name.replace("_", "-"), isinstance(parameter.default, bool)
        help = f"{parameter.description[:1].upper()}{parameter.description[1:]}."
        flags = f"--{flag}/--no-{flag}" if is_switch else f"--{flag}"
        options.append(
            shared(
                PARAMETERS,
                flags,
                "WHAT" if parameter is BY else "N",
                help,
                hidden=name not in common,
            )
        )
    return options


columns = [
    shared(COLUMNS, "--query", "SQL", "A SELECT that gives the rows. A file is read FROM file."),
    shared(COLUMNS, "--user-column user", "NAME", "Who: a name, or in a file a position from 1."),
    shared(COLUMNS, "--item-column item", "NAME", "What they rated, bought or viewed."),
    shared(COLUMNS, "--rating-column rating", "NAME", "How good they found it, such as stars."),
    shared(COLUMNS, "--weight-column weight", "NAME", "Or how much they had, such as a quantity."),
    shared(COLUMNS, "--time-column time", "NAME", "When: a date, a timestamp or a number."),
    shared(COLUMNS, "--event-column event", "NAME", "Each row's kind, such as view or purchase."),
    shared(COLUMNS, "--goal", "KIND", "The kind that means having it. Repeatable.", multiple=True),
    shared(COLUMNS, "--attributes", "FILE|TABLE|SQL", "The items' ids, then what describes them."),
    shared(COLUMNS, "--no-event", None, "Ignore a file's kinds: all rows count.", is_flag=True),
    shared(COLUMNS, "--no-rating", None, "Ignore ratings: a pair is simply present.", is_flag=True),
    shared(COLUMNS, "--no-time", None, "Ignore a file's times.", is_flag=True),
    shared(COLUMNS, "--duplicates", "RULE", f"For a repeated pair: {', '.join(DUPLICATES)}."),
]
cap = shared(COLUMNS, "--max-per-user", "N", "Use at most N ratings of each user.", type=COUNT)
database = [
    shared(DATABASE, "--table", "NAME", "The table or view that holds the ratings."),
    shared(DATABASE, "--schema", "NAME", "The schema that the table is in."),
]
file = [
    shared(FILE, "--separator", "TEXT", "What is between the columns: ';', '::', tab or space."),
    shared(FILE, "--encoding", "NAME", "The text's encoding, such as cp1252. [default: UTF-8]"),
    shared(FILE, "--decimal", "MARK", "The decimal mark: . or ,"),
    shared(FILE, "--quote", "MARK", "The quotation mark, or '' for none."),
    shared(FILE, "--header/--no-header", None, "Whether the first row holds column names."),
    shared(FILE, "--skip", "N", "Skip this many lines above the table.", type=click.IntRange(0)),
    shared(FILE, "--comments/--no-comments", None, "Whether rows that start with # are comments."),
    shared(FILE, "--sheet", "NAME", "Which sheet of a workbook: a name, or a position from 1."),
    shared(FILE, "--date-format", "FORMAT", "How the times are written, such as %d/%m/%Y."),
    shared(FILE, "--wide", None, "It is a matrix, with these as rows.", type=click.Choice(AXES)),
    shared(FILE, "--baskets/--no-baskets", None, "Whether each line is one basket of items."),
    shared(
        FILE,
        "--skip-columns",
        "NAME",
        "Leave this column out of a matrix or baskets. Repeatable.",
        multiple=True,
    ),
    shared(
        FILE, "--missing", "TEXT", "What stands for no rating or no id. Repeatable.", multiple=True
    ),
    shared(
        FILE, "--item-separator", "TEXT", "What is between the items, where a cell lists several."
    ),
]
in_database = [*columns, cap, *database]
source = [*in_database, *file]

of = shared(METRIC, "--of", None, "What to compare. [default: items]", type=click.Choice(AXES))
ANY_PARAMETER = "Set any parameter. Those in `sqlsim metrics NAME` are flags too: --norms whole."
A_METRIC = "A name from `sqlsim metrics` or a .sql file"
EACH_METRIC = "One to try, such as default, pearson or cosine:norms=whole"
param = shared(PARAMETERS, "--param -p", "NAME=VALUE", ANY_PARAMETER, multiple=True)
tuning = [of, *_parameter_flags(), param]
metric_flag = partial(shared, METRIC, "--metric -m", "NAME", shell_complete=metric_names)
metrics_flag = partial(
    shared,
    METRIC,
    "--metric -m metrics",
    "NAME[:P=V,...]",
    multiple=True,
    shell_complete=metric_names,
)
metric = [metric_flag(f"{A_METRIC}. [default: a tuned metric]"), *tuning]
building = [metric_flag(f"{A_METRIC}, or recommender. [default: a tuned metric]"), *tuning]
ranking = [
    metric_flag(f"{A_METRIC}, or default for the tuned metric. [default: recommender]"),
    *tuning,
]
several_metrics = [metrics_flag(f"{EACH_METRIC}. Repeatable."), *tuning, *source]
several_models = [metrics_flag(f"{EACH_METRIC}, or recommender. Repeatable."), *tuning, *source]
stored = shared(METRIC, "--stored", "NAME", "Answer from a table that `sqlsim build` made.")
entities = [
    shared(
        METRIC, "--user users", "ID", "A user to compare with others. Repeatable.", multiple=True
    ),
    shared(
        METRIC, "--item items", "ID", "An item to compare with others. Repeatable.", multiple=True
    ),
]
filters = [
    shared(FILTERS, "--exclude", "ID", "Leave this id out. Repeatable.", multiple=True),
    shared(FILTERS, "--among", "ID", "Allow only these ids. Repeatable.", multiple=True),
    shared(FILTERS, "--among-query", "SQL", "Allow only the ids that this SELECT gives."),
    shared(FILTERS, "--exclude-query", "SQL", "Leave out the ids that this SELECT gives."),
]
one_per = click.Option(
    ["--one-per"], metavar="SQL", help="List one item of each family: a SELECT of item and family."
)
boost = click.Option(
    ["--boost"], metavar="SQL", help="Multiply the scores: a SELECT of item and factor."
)
for_many = [
    click.Option(["--users"], metavar="SQL", help="Make lists for the users that a SELECT gives."),
    click.Option(
        ["--exclude-pairs"],
        metavar="SQL",
        help="Leave out of those lists the pairs of user and item that a SELECT gives.",
    ),
]
format = shared(
    OUTPUT,
    "--format",
    None,
    "How to print the result. [default: table]",
    type=click.Choice(("table", "json", "csv")),
)
labels = shared(
    OUTPUT,
    "--labels",
    "FILE|TABLE",
    "Ids and titles, as in movies.csv. Titles are then shown, and work as ids.",
)
output_file = shared(
    OUTPUT, "--output -o", "FILE", "Write a .csv, .json or .parquet file.", type=click.Path()
)
output = [format, labels, output_file]
model = [stored, *metric, *source]
asking = [*entities, *model]
scripted = [one_per, boost, *for_many, *filters, stored, *metric, *in_database]  # a model, as SQL

PLACE = click.Path(readable=False, allow_dash=True)
source_argument = click.Argument(["source"], type=PLACE)
file_argument = click.Argument(["source"], metavar="FILE", type=PLACE)
database_argument = click.Argument(["source"], metavar="DATABASE", type=PLACE)
about_ids = [source_argument, click.Argument(["ids"], nargs=-1)]
method = click.Option(
    ["--method"],
    type=click.Choice(METHODS),
    default=METHODS[0],
    help=f"How to predict a rating. [default: {METHODS[0]}]",
)
