"""A recommender as a `Model`: what is stored of it beside its tables."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from sqlsim.models.defaults import Tuning
from sqlsim.models.definition import Axis
from sqlsim.models.labels import write_label
from sqlsim.models.learned.settings import Settings, Voting

NAME = "recommender"


@dataclass(frozen=True)
class Learned:
    settings: Settings  # those that were given and, once it is fitted, those that were chosen
    learned: Voting = field(default_factory=Voting)

    metric: ClassVar[str] = NAME
    of: ClassVar[Axis] = "items"
    formula: ClassVar[None] = None
    tuning: ClassVar[Tuning] = Tuning()

    @property
    def parameters(self) -> dict[str, Any]:
        return self.settings.given()

    @property
    def k(self) -> int:
        return 2**31 - 1 if self.settings.k == "all" else self.settings.k

    def __str__(self) -> str:
        """The label, from which the same model is made."""
        usual = Settings().given()
        unusual = {name: each for name, each in self.parameters.items() if usual.get(name) != each}
        return write_label(NAME, unusual)

    def to_json(self) -> dict[str, Any]:
        return {"settings": self.parameters, "voting": asdict(self.learned)}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Learned":
        numbers = {name: float(each) for name, each in fields["voting"].items() if each is not None}
        return cls(Settings.named(**fields["settings"]), Voting(**numbers))
