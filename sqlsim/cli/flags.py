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
METRIC, PARAMETERS, FILTERS, OUTPUT = "Metric", "Parameters of the metric", "Filters", "Output"
SPLIT, TRIAL = "The split", "What to measure"
COUNT = click.IntRange(1)


def shared(section: str, flags: str, metavar: str | None, help: str, **settings: Any) -> Shared:
    return Shared(flags.split(), section, metavar=metavar, help=help, **settings)


def how_many(flag: str) -> click.Option:
    return click.Option([flag], type=COUNT, default=10, help="How many. [default: 10]")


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
    shared(COLUMNS, "--user-column user", "NAME", "A name, or in a file a position from 1."),
    shared(COLUMNS, "--item-column item", "NAME", "Likewise."),
    shared(COLUMNS, "--rating-column rating", "NAME", "Likewise."),
    shared(COLUMNS, "--weight-column weight", "NAME", "In place of a rating: how much, as plays."),
    shared(COLUMNS, "--time-column time", "NAME", "Likewise."),
    shared(COLUMNS, "--event-column event", "NAME", "The kind of each row, as view or purchase."),
    shared(COLUMNS, "--goal", "KIND", "What counts as having an item. Repeatable.", multiple=True),
    shared(COLUMNS, "--attributes", "FILE|TABLE|SQL", "The items' ids, then what describes them."),
    shared(COLUMNS, "--no-event", None, "Ignore a file's kinds: all rows count.", is_flag=True),
    shared(COLUMNS, "--no-rating", None, "Ignore ratings: a pair is simply present.", is_flag=True),
    shared(COLUMNS, "--no-time", None, "Ignore a file's times.", is_flag=True),
    shared(COLUMNS, "--duplicates", "RULE", f"For a repeated pair: {', '.join(DUPLICATES)}."),
]
cap = shared(COLUMNS, "--max-per-user", "N", "Use at most N ratings of each user.", type=COUNT)
database = [
    shared(DATABASE, "--table", "NAME", "The table or view that holds the ratings."),
    shared(DATABASE, "--schema", "NAME", "Its schema."),
]
file = [
    shared(FILE, "--separator", "TEXT", "Such as ';', '::', tab or space."),
    shared(FILE, "--encoding", "NAME", "Such as cp1252."),
    shared(FILE, "--decimal", "MARK", "The decimal mark: . or ,"),
    shared(FILE, "--quote", "MARK", "The quotation mark, or '' for none."),
    shared(FILE, "--header/--no-header", None, "Whether the first row holds column names."),
    shared(FILE, "--skip", "N", "Lines above the table.", type=click.IntRange(0)),
    shared(FILE, "--comments/--no-comments", None, "Whether rows that start with # are comments."),
    shared(FILE, "--sheet", "NAME", "The sheet of a workbook."),
    shared(FILE, "--date-format", "FORMAT", "Such as %d/%m/%Y."),
    shared(FILE, "--wide", None, "It is a matrix, with these as rows.", type=click.Choice(AXES)),
    shared(FILE, "--baskets/--no-baskets", None, "Whether each line is one basket of items."),
    shared(FILE, "--skip-columns", "NAME", "Of a matrix or baskets. Repeatable.", multiple=True),
    shared(
        FILE, "--missing", "TEXT", "What stands for no rating or no id. Repeatable.", multiple=True
    ),
    shared(FILE, "--item-separator", "TEXT", "Between the items of a cell that lists several."),
]
in_database = [*columns, cap, *database]
source = [*in_database, *file]

of = shared(METRIC, "--of", None, "What to compare. [default: items]", type=click.Choice(AXES))
ANY_PARAMETER = "Any parameter. Those in `sqlsim metrics NAME` are also flags, as --norms whole."
ONE_METRIC = "A name from `sqlsim metrics`, a .sql file or recommender. [default: a tuned metric]"
EACH_METRIC = "Repeat for each: pearson, cosine:norms=whole, default."
param = shared(PARAMETERS, "--param -p", "NAME=VALUE", ANY_PARAMETER, multiple=True)
tuning = [of, *_parameter_flags(), param]
metric_flag = partial(shared, METRIC, shell_complete=metric_names)
metric = [metric_flag("--metric -m", "NAME", ONE_METRIC), *tuning]
metrics = metric_flag("--metric -m metrics", "NAME[:P=V,...]", EACH_METRIC, multiple=True)
several_metrics = [metrics, *tuning, *source]
stored = shared(METRIC, "--stored", "NAME", "Answer from a table that `sqlsim build` made.")
entities = [
    shared(METRIC, "--user users", "ID", "Compare users. Repeatable.", multiple=True),
    shared(METRIC, "--item items", "ID", "Compare items. Repeatable.", multiple=True),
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
    click.Option(["--exclude-pairs"], metavar="SQL", help="In those, skip a SELECT of user, item."),
]
format = shared(
    OUTPUT, "--format", None, "[default: table]", type=click.Choice(("table", "json", "csv"))
)
labels = shared(
    OUTPUT, "--labels", "FILE|TABLE", "Titles for the ids. A title then works as an id."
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
    ["--method"], type=click.Choice(METHODS), default=METHODS[0], help="How to predict a rating."
)
