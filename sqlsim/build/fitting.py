"""From the ratings and a model to its links and items, which can be served unstored."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import cast

from sqlsim.errors import Error
from sqlsim.models.learned.description import Learned
from sqlsim.models.model import Fit, Model
from sqlsim.query.plans import ListPlan
from sqlsim.routes.database import Route
from sqlsim.routes.sql import SqlRoute
from sqlsim.serve.links import Links, LiveLinks
from sqlsim.source.dataset import Dataset


def fit(route: Route, model: Model, k: int) -> AbstractContextManager[Fit]:
    """Any queries in the result can be run until the block ends."""
    if isinstance(model, Learned):
        from sqlsim.build.learning import learn

        return learn(route, model)
    return nullcontext(route.fit(model, k))


def unstored(model: Model) -> type[LiveLinks]:
    return LiveLinks if model.formula else UnfittedLinks


class FittedLinks(Links):
    """Those of a fit that is in memory."""

    route: SqlRoute

    def __init__(self, origin: Dataset, route: Route, fitted: Fit, k: int) -> None:
        super().__init__(origin, fitted.model, k, None)
        self.route, self._fitted, self.liked = cast(SqlRoute, route), fitted, fitted.liked

    def completed(self, plan: ListPlan) -> ListPlan:
        fitted = self._fitted
        steps = {"neighbours": fitted.links, "items": fitted.items}
        steps |= {"further": fitted.further} if plan.blends else {}
        return replace(plan, tables=self.route.given(plan.of, **steps))


class UnfittedLinks(LiveLinks):
    """A model with no formula has to be fitted first. The snapshot keeps the result."""

    @contextmanager
    def for_many(self, rows: Dataset | None = None) -> Iterator[Links]:
        def fitted() -> Fit:
            with fit(route, self.model, self.k) as found:
                return found

        with super().for_many(rows) as links:
            if (route := links.route).name == "database":
                raise Error(
                    "These ratings cannot be copied, so the recommender has to be built first."
                )
            kept = cast(SqlRoute, route).data.keep("fit", str(self.model), fitted)
            yield FittedLinks(self.origin, route, kept, self.k)
