"""From one command's options to the facade's objects, and from results to the screen."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

import sqlsim
from sqlsim import LiveSimilarity, Ratings, Recommender, Rows, Similarity, StoredRecommender
from sqlsim.api.ranker import Ranker
from sqlsim.cli import flags
from sqlsim.cli.frame import main, spelled
from sqlsim.engines.opening import URL
from sqlsim.engines.paths import engine_of
from sqlsim.errors import Error, parts_of
from sqlsim.evaluation.entrants import Setting
from sqlsim.lazy import cached_property
from sqlsim.models.labels import read_label
from sqlsim.models.learned.description import Learned
from sqlsim.models.metric.definition import Axis
from sqlsim.output.display import shown
from sqlsim.output.formats import WRITERS
from sqlsim.output.labels import are_for
from sqlsim.output.titles import Titles, attribute_titles
from sqlsim.source.dataset import Dataset

TEXT_OPTIONS = ("separator", "quote", "encoding")
AXES = {"user": "users", "item": "items", "user_id": "users", "item_id": "items"}


class Session:
    def __init__(self, source: str, ids: Sequence[str], writes: bool) -> None:
        self.source, self.writes = source, writes
        self._context = click.get_current_context()
        choice = self.given(flags.METRIC)
        axes = {axis for axis in ("users", "items") if axis in choice} | {choice.get("of")} - {None}
        if len(axes) > 1:
            raise click.UsageError("Compare users or items, not both: see --user, --item and --of.")
        self._axis: Axis | None = axes.pop() if axes else None
        self._ids = [*choice.get("users", ()), *choice.get("items", ()), *ids]
        if target := self.given(flags.OUTPUT).get("output"):
            self.protect_inputs(target)

    def given(self, section: str) -> dict[str, Any]:
        return dict(self._context.meta.get(section, {}))

    def columns(self) -> dict[str, Any]:
        columns = self.given(flags.COLUMNS)
        ignored = [role for role in ("rating", "time", "event") if columns.pop(f"no_{role}", False)]
        return columns | dict.fromkeys(ignored, False)

    @cached_property
    def ratings(self) -> Ratings:
        if is_database(self.source):
            if "labels" not in self.given(flags.OUTPUT):
                self._refuse(flags.FILE, "a ratings file, and this is a database")
            where = self.given(flags.DATABASE) | self.columns()
            ratings = sqlsim.connect(self.source, read_only=not self.writes, **where)
        elif self.writes and (self.source == "-" or Path(self.source).exists()):
            raise Error(
                f"This works in a database, and {self.source} is a ratings file. Make one with:"
                f" sqlsim load {self.source} --db ratings.db"
            )
        else:
            if Path(self.source).exists():
                self._refuse(flags.DATABASE, "a database, and this is a ratings file")
            ratings = sqlsim.load(self.source, **self.columns(), **self.given(flags.FILE))
            if ratings.report and (left_out := ratings.report.left_out):
                note(f"Left out {counted(left_out, 'row')} with no user, item or rating.")
            note(*ratings.report.hints if ratings.report else ())
        return self._context.with_resource(ratings)

    def _refuse(self, section: str, because: str) -> None:
        for name in self.given(section):
            raise click.UsageError(f"--{name.replace('_', '-')} is for {because}.")

    @property
    def _is_stored(self) -> bool:
        return "stored" in self.given(flags.METRIC)

    @property
    def of(self) -> Axis:
        return self.model.of if self._is_stored else self._axis or "items"

    @property
    def metric(self) -> str | None:
        return _named(self.given(flags.METRIC).get("metric"))

    def unbuilt(self, **settings: Any) -> LiveSimilarity | Recommender:
        return self.ratings._named_by(self.metric, self.parameters() | settings, self.of)

    @property
    def names_recommender(self) -> bool:
        return read_label(self.metric or "")[0] == Learned.metric

    def ranker(self, wants_metric: bool) -> Ranker:
        """For lists: the recommender, unless an option asks for what only a metric has."""
        choice = self.given(flags.METRIC)
        if "stored" in choice:
            return self.model
        if wants_metric or "metric" in choice or self.parameters() or self._axis == "users":
            return self.unbuilt()
        return self.ratings.recommender()

    @cached_property
    def similarity(self) -> Similarity:
        if isinstance(self.model, StoredRecommender):
            raise Error("A recommender's weights are learned, and this needs a metric. Name one.")
        return self.model

    @cached_property
    def model(self) -> Similarity | StoredRecommender:
        choice, parameters = self.given(flags.METRIC), self.parameters()
        if "stored" not in choice:
            return self.ratings.similarity(self.metric, self.of, **parameters)
        if parameters or "metric" in choice:
            raise click.UsageError(
                "A stored table has its own metric and parameters. Leave them out."
            )
        stored = self.ratings.stored(choice["stored"])
        if self._axis not in (None, stored.of):
            raise Error(
                f"{stored.name} compares {stored.of}. Build another with --of {self._axis}."
            )
        return stored

    def parameters(self) -> dict[str, Any]:
        parameters = self.given(flags.PARAMETERS)
        return _assignments(parameters.pop("param", ())) | parameters

    def settings(self) -> list[Setting] | None:
        """Several metrics, each with its own parameters on top of those given as flags."""
        common = self.parameters()
        labels = map(read_label, self.given(flags.METRIC).get("metrics", [""] * bool(common)))
        return [(_named(name), common | own) for name, own in labels] or None

    def ids(self, least: int, most: int | None = None) -> list[Any]:
        if not least <= len(self._ids) <= (most or len(self._ids)):
            wanted = ("" if most else "at least ") + counted(least, "id")
            raise click.UsageError(f"Give {wanted}, with --user ID or --item ID.")
        return self.typed(self._ids, self.of)

    def typed(self, texts: Sequence[str], axis: str) -> list[Any]:
        """Ids of the type that their column has. A title stands for its id."""
        data = self._data()
        kind, ids = data.schema.ids(axis), Titles(self.labels_for(axis)).ids_of(texts, data, axis)
        return [id if (held := kind.inward(id)) is None else kind.outward(held) for id in ids]

    def _data(self) -> Dataset:
        """A stored table knows its own source, which the database's other tables may not share."""
        return self.model._links().origin if self._is_stored else self.ratings._data()

    def filters(self, axis: str) -> dict[str, Any]:
        given = self.given(flags.FILTERS)
        queries = {role: given.pop(f"{role}_query", None) for role in ("among", "exclude")}
        for role in given.keys() & {role for role in queries if queries[role]}:
            raise click.UsageError(f"Give --{role} or --{role}-query, not both.")
        return queries | {role: self.typed(ids, axis) for role, ids in given.items()}

    @cached_property
    def labels(self) -> dict[Any, str]:
        if not (source := self.given(flags.OUTPUT).get("labels")):
            named = self.model._source() if self._is_stored else self.ratings._named
            attributes = named and named.attributes
            return attribute_titles(self._data(), attributes) if attributes else {}
        how = self.given(flags.FILE)
        if is_database(self.source):
            return self.ratings.labels(source, **how)
        # The options may be meant for the ratings alone, and would then garble the titles.
        try:
            return self.ratings.labels(source, encoding=how.get("encoding"))
        except Error:
            if not (shared := {name: how[name] for name in TEXT_OPTIONS if name in how}):
                raise
            return self.ratings.labels(source, **shared)

    def labels_for(self, axis: str) -> dict[Any, str]:
        """Users and items may have the same ids, and one's titles are no names for the other."""
        return self.labels if are_for(axis, self.labels) else {}

    @property
    def is_for_reading(self) -> bool:
        """Whether the result goes to a person, who may as well have sentences."""
        output = self.given(flags.OUTPUT)
        return output.get("format", "table") == "table" and "output" not in output

    def show(self, rows: Rows[Any], *id_columns: str, empty: str = "") -> None:
        """A column of ids is named for its axis, or else holds what is being compared."""
        output = self.given(flags.OUTPUT)
        if titled := [each for each in id_columns if self.labels_for(AXES.get(each) or self.of)]:
            rows = rows.labelled(self.labels, *titled)
        if "output" in output:
            rows.export(output["output"], output.get("format"))
        elif not self.is_for_reading:
            WRITERS[output["format"]](sys.stdout, rows.columns, rows)
        elif rows:
            print(rows)
        if empty and not rows:
            note(empty)

    def report(self, records: Sequence[dict[str, Any]], *sentences: str) -> None:
        """Sentences for a person, or the same facts as records."""
        if self.is_for_reading:
            sys.stdout.writelines(f"{shown(sentence)}\n" for sentence in sentences)
        else:
            columns = list(records[0]) if records else []
            self.show(Rows(columns, (tuple(record.values()) for record in records)))

    def protect_inputs(self, target: str) -> None:
        labels = self.given(flags.OUTPUT).get("labels", "")
        pairs = self._context.params.get("pairs") or ""
        for path in map(
            Path, (self.source, labels, pairs, self.given(flags.SPLIT).get("test", ""))
        ):
            if path.is_file() and Path(target).is_file() and path.samefile(target):
                raise Error(f"{target} is this command's input. Write to another file.")


def command(
    *shared: click.Parameter, group: click.Group = main, writes: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Add a command, which is called with its session and then its own options."""

    def add(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def call(source: str = "", ids: Sequence[str] = (), **own: Any) -> None:
            function(Session(source, ids, writes), **own)

        arguments = [each for each in shared if isinstance(each, click.Argument)]
        added = group.command(params=list(arguments))(call)
        added.params += [each for each in shared if each not in arguments]  # after its own
        return added

    return add


def is_database(source: str) -> bool:
    path = Path(source).expanduser()
    if URL.match(source):
        return True
    if path.is_file() and path.stat().st_size:
        return engine_of(path) is not None
    return path.suffix.lower() in (".db", ".duckdb", ".sqlite", ".sqlite3")


def note(*messages: str) -> None:
    """For the person, where it stays out of a pipe."""
    sys.stdout.flush()
    for message in messages:
        click.echo(shown(spelled(parts_of(message))), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _named(metric: str | None) -> str | None:
    return None if metric in ("", "default") else metric


def _assignments(texts: Sequence[str]) -> dict[str, str]:
    parameters = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in ("of", "metric", "self"):
            raise click.UsageError(f"Write a metric's parameter as NAME=VALUE, not {text!r}.")
        parameters[name.replace("-", "_")] = value
    return parameters
