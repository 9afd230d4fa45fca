"""The facade: ratings in a database, and the similarities and tables made from them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from sqlsim.api.live import LiveSimilarity
from sqlsim.api.stored import StoredSimilarity
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error
from sqlsim.models.definition import check_axis, define
from sqlsim.models.parameters import count
from sqlsim.reading import Options
from sqlsim.results import Rows
from sqlsim.source.inspection import Inspection, inspect
from sqlsim.source.origin import Origin
from sqlsim.source.source import Spec
from sqlsim.store import catalog, migrations, ratings_table
from sqlsim.store.ratings_table import Incoming, LoadReport
from sqlsim.store.status import Status, status
from sqlsim.store.tables import StoredTable

MetricName = str | os.PathLike[str] | None
# A metric, or a metric with its parameters.
Setting = MetricName | tuple[MetricName, Mapping[str, object]]


class Ratings:
    """`load` and `connect` make one."""

    def __init__(self, db: Database, spec: Spec | None, report: LoadReport | None = None) -> None:
        self._db, self.report = db, report
        self._source = Origin(db, spec) if spec else None

    @property
    def _origin(self) -> Origin:
        if not self._source:
            raise Error("Name the table or query that holds the ratings when connecting.")
        return self._source

    def __repr__(self) -> str:
        where = f" in {self._source.spec}" if self._source else ""
        return f"<Ratings{where} on {self._db.dialect.name}>"

    @property
    def has_ratings(self) -> bool:
        """False for data such as purchases, where a pair is simply present."""
        return bool(self._origin.source.rating)

    def similarity(
        self, metric: MetricName = None, of: str = "items", **parameters: Any
    ) -> LiveSimilarity:
        """A metric by name or by its file's path. With none, a default tuned for real data."""
        definition = define(metric, of, "ratings" if self.has_ratings else "pairs", parameters)
        self._origin.refuse_negatives(definition.formula)
        return LiveSimilarity(self._origin, definition)

    def stored(self, name: str) -> StoredSimilarity:
        """A table that `build` made."""
        return StoredSimilarity(self._db, StoredTable.read(self._db, name))

    def compare(
        self, id: Any, metrics: Iterable[Setting] | None = None, of: str = "items", k: int = 10
    ) -> Rows[tuple[Any, ...]]:
        """One entity's neighbours under several metrics: a rank, then an id and score for each."""
        usual = (
            ("pearson", "cosine", "jaccard") if self.has_ratings else ("cosine", "jaccard", "lift")
        )
        similarities = self._similarities(metrics or (None, *usual), of)
        lists = {name: each.neighbours(id, k) for name, each in similarities.items()}
        columns = [column for name in lists for column in (name, f"{name} score")]
        rows = (
            (
                at + 1,
                *(
                    cell
                    for found in lists.values()
                    for cell in (found[at][:2] if at < len(found) else (None, None))
                ),
            )
            for at in range(max(map(len, lists.values())))
        )
        return Rows(("rank", *columns), rows)

    def evaluate(
        self, metrics: Iterable[Setting] | None = None, of: str = "items", **options: Any
    ) -> Rows[Any]:
        """Measure metrics on held-out ratings. docs/quality.md has the options."""
        from sqlsim.compute.evaluate import Plan, evaluate

        similarities = self._similarities(metrics or [None], of)
        definitions = {name: each._definition for name, each in similarities.items()}
        return evaluate(self._origin, definitions, Plan.of(options))

    def _similarities(self, settings: Iterable[Setting], of: str) -> dict[str, LiveSimilarity]:
        similarities = {}
        for setting in [settings] if isinstance(settings, str) else settings:
            metric, parameters = setting if isinstance(setting, tuple) else (setting, {})
            similarity = self.similarity(metric, of, **parameters)
            name = str(similarity._definition) if metric or parameters else "default"
            similarities[name] = similarity
        return similarities

    def add(self, rows: object, **options: Any) -> LoadReport:
        """Insert ratings, replacing any that their pairs already have."""
        self._require_loaded()
        with closing(DuckDB.private()) as scratch:
            incoming = Incoming(rows, Options(**options), None, scratch)
            with self._db.transaction():
                if not self._needs_new_table(incoming):
                    return ratings_table.merge_into(self._db, incoming, "new")
                views = any(entry.kind == "ready view" for entry in catalog.entries(self._db))
                report = ratings_table.write(self._db, incoming, "append", ready_views=views)
        rating = "rating" if incoming.staged.has_rating else None
        self._source = Origin(self._db, replace(self._origin.spec, rating=rating))
        return report

    def _needs_new_table(self, incoming: Incoming) -> bool:
        """Loading no rows had to guess the table's types, and the first rows may not fit them."""
        if not incoming.loaded or self._db.rows(f"SELECT 1 FROM {catalog.RATINGS} LIMIT 1"):
            return False
        source = self._origin.source
        ids = (source.user, incoming.user), (source.item, incoming.item)
        fit = all(held.kind in (new.kind, "text") for held, new in ids)
        return not fit or self.has_ratings != incoming.staged.has_rating

    def remove(self, user: Any = None, item: Any = None) -> int:
        """Delete a rating, or all of a user's or an item's, and give the count."""
        self._require_loaded()
        return ratings_table.remove(self._origin, user, item)

    def _require_loaded(self) -> None:
        self._db.require_writable()
        migrations.applied(self._db)  # refuses a newer schema
        table = self._origin.source.table
        if not (table and table.ours and table.name == catalog.RATINGS and not table.schema):
            raise Error(
                f"sqlsim only changes ratings that it loaded, and {self._origin.spec} is yours."
                " Write to it as you usually do: live answers follow at once."
            )

    def labels(self, source: Any, **options: Any) -> dict[str, str]:
        """Each id's title, by its text: from a table in this database, a file or a data frame."""
        from sqlsim.output.titles import labels

        return labels(self._db, source, Options(**options))

    def most_rated(self, of: str = "items", n: int = 25) -> list[Any]:
        """The n items, or users, with the most rows."""
        check_axis(of)
        rows = self._db.rows(
            f"SELECT id FROM ({self._origin.stage('source', of)}) AS rated"
            f" GROUP BY id ORDER BY count(*) DESC, id LIMIT {count('n', n)}"
        )
        return [self._origin.source.ids(of).outward(id) for (id,) in rows]

    def export(
        self,
        name: str,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        mahout: str | None = None,
    ) -> int:
        """Write a view or a table to a file, and give the count of rows."""
        from sqlsim.output.export import export

        table = self._db.qualified(self._db.table(name))
        return export(self._db, f"SELECT * FROM {table}", path, format, mahout)

    def inspect(self) -> Inspection:
        """The source's size, the rows left out, the cost of a build, and the missing indexes."""
        return inspect(self._origin)

    def status(self) -> Rows[Status]:
        """What is stored in this database, and whether it is stale."""
        return status(self._db)

    def drop(self, name: str) -> None:
        """Remove a table, view or macro that sqlsim made."""
        catalog.drop(self._db, name)

    def uninstall(self) -> list[str]:
        """Remove everything that sqlsim made except ratings, and name it."""
        return catalog.uninstall(self._db)

    def close(self) -> None:
        """Close what sqlsim opened. A caller's connection stays open."""
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
