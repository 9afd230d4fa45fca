"""The facade: ratings in a database, and the similarities and tables made from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from inspect import unwrap
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal, Never, Self, TypeAlias

from sqlsim.api.memory import WithinMemory
from sqlsim.api.ranker import Ranker
from sqlsim.api.stored import StoredRecommender, StoredSimilarity, reader_of
from sqlsim.api.unbuilt import LiveSimilarity, Recommender
from sqlsim.engines.base import Database
from sqlsim.errors import Advice, Error, Option, unknown
from sqlsim.models.labels import read_label
from sqlsim.models.learned.description import Learned
from sqlsim.models.learned.settings import Settings
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.models.metric.definition import Axis, check_axis, define
from sqlsim.models.parameters import count
from sqlsim.query.plans import Plan
from sqlsim.results import Rows, Rule
from sqlsim.serve.predictions import MethodName
from sqlsim.source.checks import refuse_all_ones, refuse_negatives, require_inputs
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.snapshot_cache import SnapshotCache
from sqlsim.source.source import Source
from sqlsim.store import catalog

if TYPE_CHECKING:
    from sqlsim.build.inspection import Inspection
    from sqlsim.build.jobs import Report
    from sqlsim.build.loading import LoadReport
    from sqlsim.build.status import Status
    from sqlsim.evaluation.entrants import Made, MetricName, Setting
    from sqlsim.evaluation.own import Training
    from sqlsim.evaluation.quality import Evaluation
    from sqlsim.evaluation.trial import Measured, Split

    Contender: TypeAlias = Setting | Ranker | Callable[[Training], Any]


class Ratings(WithinMemory):
    """Ratings in a database. `load` and `connect` make one."""

    def __init__(
        self, db: Database, source: Source | None, report: LoadReport | None = None
    ) -> None:
        self._db, self._named, self._cache = db, source, SnapshotCache()
        self.report = report  # of the load that made it

    @property
    def _source(self) -> Source:
        if not self._named:
            how = Advice("the table or query when connecting", "them with --table or --query")
            raise Error("It is not known where the ratings are. Name ", how, ".")
        return self._named

    def _data(self) -> Dataset:
        return locate(self._db, self._source)

    def __repr__(self) -> str:
        where = f" in {self._named}" if self._named else ""
        return f"<Ratings{where} on {self._db.dialect.name}>"

    @property
    def has_ratings(self) -> bool:
        """False for data such as purchases or plays, where a pair is present or has a weight."""
        return self._source.kind == "ratings"

    def similarity(
        self,
        metric: MetricName = None,
        of: Axis = "items",
        *,
        by: Literal["events", "attributes"] | None = None,
        min_overlap: int | None = None,
        weighted: bool | None = None,
        significance: float | None = None,
        shrinkage: float | None = None,
        min_score: float | None = None,
        **own: Any,
    ) -> LiveSimilarity:
        """A metric by its name, label or file's path. With none, a default tuned for real data.

        Every metric takes the named parameters, and docs/metric-reference.md has each one's own.
        `by="attributes"` compares items by the words that describe them, and needs no events.

        >>> ratings.similarity("cosine", of="users", shrinkage=10, norms="whole")
        """
        if isinstance(metric, str) and read_label(metric)[0] == Learned.metric:
            how = Advice("Call recommender()", "Use it with build, recommend or evaluate")
            raise Error("The recommender is no metric. ", how, ".")
        common = {"min_overlap": min_overlap, "weighted": weighted, "significance": significance}
        named = common | {"shrinkage": shrinkage, "min_score": min_score, "by": by}
        given = {name: value for name, value in named.items() if value is not None}
        definition, data = define(metric, of, self._source.kind, own | given), self._data()
        require_inputs(data, definition, bool(self._source.attributes))
        refuse_negatives(data, definition.formula)
        refuse_all_ones(data, definition)
        return LiveSimilarity(self._db, self._source, definition, STORED_K, self._cache)

    def recommender(self, **settings: Any) -> Recommender:
        """The best model for lists. It chooses its own settings, which docs/recommender.md names.

        >>> ratings.recommender().build("picks").recommend(7)
        """
        model = Learned(Settings.named(**settings))
        model.settings.completed(self._source.kind, bool(self._source.time))
        return Recommender(self._db, self._source, model, model.k, self._cache)

    def _named_by(
        self, metric: MetricName, parameters: Mapping[str, Any], of: Axis
    ) -> LiveSimilarity | Recommender:
        """A metric or the recommender, from its name or label and any parameters on top."""
        name, own = read_label(metric) if isinstance(metric, str) else (metric, {})
        if name != Learned.metric:
            return self.similarity(metric, of, **parameters)
        if of != Learned.of:
            raise Error("The recommender compares items. Leave out ", Option("of", of), ".")
        return self.recommender(**{**Settings.recorded(own).given(), **parameters})

    def stored(self, name: str) -> StoredSimilarity | StoredRecommender:
        """A table that `build` made, of a similarity or of a recommender.

        >>> ratings.stored("picks").recommend(7)
        """
        reader = reader_of(self._db, name, self._cache)
        kind = StoredSimilarity if reader.last_seen.model.formula else StoredRecommender
        return kind(self._db, reader, self._cache, None)

    def compare(
        self, id: Any, metrics: Iterable[Setting] | None = None, of: Axis = "items", k: int = 10
    ) -> Rows[tuple[Any, ...]]:
        """One entity's neighbours under several metrics: a rank, then an id and score for each."""
        from sqlsim.evaluation.entrants import label, named

        usual = (
            ["pearson", "cosine", "jaccard"] if self.has_ratings else ["cosine", "jaccard", "lift"]
        )
        columns: dict[str, Any] = {}
        for metric, parameters in named(metrics or (None, *usual)):
            similarity = self.similarity(metric, of, **parameters)
            name, found = (
                label(similarity._model(), metric, parameters),
                similarity.neighbours(id, k),
            )
            columns[name] = [each.id for each in found]
            columns[f"{name} score"] = [each.score for each in found]
        ranked = enumerate(zip_longest(*columns.values()), 1)
        return Rows(("rank", *columns), ((rank, *cells) for rank, cells in ranked))

    def evaluate(
        self,
        metrics: Iterable[Contender] | Contender = None,
        of: Axis = "items",
        *,
        split: Split | None = None,
        at: date | str | float | Iterable[date | str | float] | None = None,
        cuts: int = 1,
        test_share: float = 0.1,
        folds: int | None = None,
        seed: int = 0,
        test: object = None,
        among: Any = None,
        repeats: bool = False,
        n: int = 10,
        k: int | Iterable[int] | None = None,
        grid: Mapping[str, Iterable[Any]] | None = None,
        method: MethodName = "baseline",
        only: Measured | None = None,
        **misspelled: Never,
    ) -> Evaluation:
        """Measure models on held-out rows. docs/quality.md has the method.

        A model is a metric's name, "recommender", an object such as `similarity` or `stored` gives,
        or a function from `Training` rows to lists. `among` limits the lists and the test.

        A split by "time" trains up to each date in `at`, or holds out the latest `test_share` in
        each of `cuts` periods. "latest" holds out each user's last items, and "basket" one item of
        an order. "items" holds out a `test_share` of the items whole, or those in `among`, and
        ranks only them. "kfold" makes `folds` random parts, 5 by default, and `test` gives the
        held-out rows themselves. It is "time" if there are times and enough users span the cut.

        `repeats` counts having an item again as a hit, and `n` is the length of a list. There is a
        row for each `k`, and for each combination of the parameters' values in `grid`.

        >>> print(ratings.evaluate(["recommender", None], split="time"))
        >>> ratings.evaluate("cosine", at="2024-11-01", k=[20, 200], grid={"shrinkage": [0, 10]})
        """
        from sqlsim.evaluation.entrants import entrants, listed
        from sqlsim.evaluation.measuring import evaluate
        from sqlsim.evaluation.trial import Trial

        for name in misspelled:
            raise unknown("option", name, unwrap(Ratings.evaluate).__kwdefaults__, " for evaluate")
        given = [_made(each) if isinstance(each, Ranker) else each for each in listed(metrics)]
        models = entrants(given, lambda *named: self._named_by(*named)._model(), of, grid, k)
        data = locate(self._db, self._source, True, Learned.inputs)
        sizes = {"cuts": cuts, "test_share": test_share, "folds": folds, "among": among}
        trial = Trial.checked(
            split, at, test, seed=seed, repeats=repeats, n=n, method=method, only=only, **sizes
        )
        return evaluate(data, models, trial)

    def add(self, rows: object = (), *, attributes: Any = None, **options: Any) -> LoadReport:
        """Insert ratings, replacing any that their pairs already have. Weights add up.

        `attributes` replace any that their items have.

        >>> ratings.add([("Ada", "Casablanca", 4.5)])
        """
        from sqlsim.build import loading
        from sqlsim.reading import Options

        report, self._named = loading.add(
            self._db, self._source, rows, Options.of(options), attributes
        )
        return report

    def remove(self, user: Any = None, item: Any = None) -> int:
        """Delete a rating, or all of a user's or an item's, and give the count.

        >>> ratings.remove("Ada", "Casablanca")
        """
        from sqlsim.build import loading

        return loading.remove(self._db, self._source, user, item)

    def labels(self, source: Any = None, **options: Any) -> dict[Any, str]:
        """Each id's title, from a table, a file or a data frame, or else from the attributes."""
        from sqlsim.output.titles import labels, titles_of
        from sqlsim.reading import Options

        if source is not None and not self._named:
            return labels(self._db, source, Options.of(options), None)
        return titles_of(self._data(), self._source.attributes, source, Options.of(options))

    def rules(
        self,
        n: int | None = None,
        *,
        min_support: float = 0.01,
        min_confidence: float = 0,
        min_lift: float = 0,
    ) -> Rows[Rule]:
        """Pairs of items that go together, with support, confidence and lift, by falling lift.

        >>> sqlsim.load("groceries.csv", baskets=True).rules(20, min_confidence=0.3)
        """
        from sqlsim.serve.rules import rules

        least = {"support": min_support, "confidence": min_confidence, "lift": min_lift}
        return rules(self._data(), self._cache, None if n is None else count("n", n), **least)

    def most_rated(self, of: Axis = "items", n: int = 25) -> list[Any]:
        """The n items, or users, with the most rows."""
        check_axis(of)
        data = self._data()
        rows = data.rows("checks.most_rated", Plan(of), n=count("n", n))
        return [data.schema.ids(of).outward(id) for (id,) in rows]

    def export(
        self,
        name: str,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        mahout: str | None = None,
        labels: Mapping[Any, str] | None = None,
    ) -> int:
        """Write a view or a table to a file, and give the count of rows."""
        from sqlsim.output.export import export

        table = self._db.qualified(self._db.table(name))
        return export(self._db, f"SELECT * FROM {table}", path, format, mahout, labels)

    def inspect(self) -> Inspection:
        """The source's size, the rows left out, the cost of a build, and the missing indexes."""
        from sqlsim.build.inspection import inspect

        return inspect(self._data(), str(self._source))

    def status(self) -> Rows[Status]:
        """What is stored in this database, and whether it is stale."""
        from sqlsim.build.status import status

        return status(self._db)

    def refresh(self, *names: str, force: bool = False) -> list[Report]:
        """Bring stored tables and their lists up to date: those named, or all.

        If one fails, the others still get their turn, and the error names each that failed.
        Another tenant's table is left, and its report says why.

        >>> ratings.refresh()
        """
        from sqlsim.build.refresh import refresh_each

        return list(refresh_each(self._db, names, force))

    def drop(self, name: str) -> None:
        """Remove a table, view or macro that sqlsim made."""
        catalog.drop(self._db, name)

    def uninstall(self) -> list[str]:
        """Remove everything that sqlsim made except ratings, and name it."""
        return catalog.uninstall(self._db)

    def close(self) -> None:
        """Close what sqlsim opened. A caller's connection stays open."""
        self._cache.close()
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _made(ranker: Ranker) -> Made:
    """Without the settings that a recommender chose, since it chose them on the test rows too."""
    from sqlsim.evaluation.entrants import Made

    model = ranker._model()
    if isinstance(model, Learned) and model.choice:
        model = Learned(model.choice.given)
    return Made(
        str(model), {}, model.of, ranker.k if isinstance(ranker, StoredSimilarity) else None
    )
