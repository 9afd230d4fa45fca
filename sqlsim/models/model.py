"""What storing, serving, status and refresh know of whatever makes a table of neighbours."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from sqlsim.models.learned.description import Learned
from sqlsim.models.metric.defaults import Tuning
from sqlsim.models.metric.definition import Axis, Definition
from sqlsim.query.formula import Formula
from sqlsim.query.plans import Voting

if TYPE_CHECKING:
    import pyarrow as pa

Result: TypeAlias = "pa.Table | str"  # rows or, for work in the user's database, a query of them


class Model(Protocol):
    """A metric's formula, or learned weights. `str` gives its label."""

    @property
    def metric(self) -> str: ...

    @property
    def parameters(self) -> Mapping[str, object]: ...

    @property
    def accepts(self) -> set[str]:
        """The names of the parameters that can be given."""

    @property
    def k(self) -> int | None:
        """How many links it keeps for each id. None leaves that to the caller."""

    @property
    def of(self) -> Axis: ...

    @property
    def formula(self) -> Formula | None:
        """If there is one, neighbours can be computed live as well as stored."""

    @property
    def tuning(self) -> Tuning: ...

    @property
    def voting(self) -> Voting: ...

    @property
    def reads_time(self) -> bool:
        """Whether it needs each pair's time, and not only to merge repeats."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """What it reads beside the goal's events, if the source has it: evidence or attributes."""

    def to_json(self) -> dict[str, Any]: ...


class Fit(NamedTuple):
    """What a model makes of the ratings."""

    model: Model  # with whatever it chose
    links: Result  # id, neighbour_id, score, overlap, rank
    items: Result  # item_id, score, rank, and a bonus and a rise if its voting fills lists
    liked: float | None
    outsized: Sequence[tuple[Any, ...]] = ()  # users, as that step of popularity.sql gives them
    further: "Result | None" = None  # id, link_set, neighbour_id, score: the links of other signals


def model_from_json(fields: Mapping[str, Any]) -> Model:
    return (Learned if "settings" in fields else Definition).from_json(fields)
