"""What storing, serving, status and refresh know of whatever makes a table of neighbours."""

from collections.abc import Mapping
from typing import Any, Protocol

from sqlsim.models.learned.description import Learned
from sqlsim.models.learned.settings import Voting
from sqlsim.models.metric.defaults import Tuning
from sqlsim.models.metric.definition import Axis, Definition
from sqlsim.query.formula import Formula


class Model(Protocol):
    """A metric's formula, or learned weights. `str` gives its label."""

    @property
    def metric(self) -> str: ...

    @property
    def parameters(self) -> Mapping[str, object]: ...

    @property
    def of(self) -> Axis: ...

    @property
    def formula(self) -> Formula | None:
        """If there is one, neighbours can be computed live as well as stored."""

    @property
    def tuning(self) -> Tuning: ...

    @property
    def learned(self) -> Voting | None:
        """Only a recommender has this. It reads the times, and keeps its lists full."""

    def to_json(self) -> dict[str, Any]: ...


def model_from_json(fields: Mapping[str, Any]) -> Model:
    return (Learned if "settings" in fields else Definition).from_json(fields)
