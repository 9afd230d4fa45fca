"""A recommender as a `Model`: what is stored of it beside its tables."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from sqlsim.lazy import cached_property
from sqlsim.models.labels import write_label
from sqlsim.models.learned.mix import Mix
from sqlsim.models.learned.settings import Settings, Strengths
from sqlsim.models.metric.defaults import Tuning
from sqlsim.models.metric.definition import Axis
from sqlsim.query.plans import Voting

NAME = "recommender"

SKETCH_SIZE = 64
MUCH_THE_SAME = 3 / 4  # of the pairs of then and now together, that are in both


@dataclass(frozen=True)
class Choice:
    """What the user gave, and the data on which the other settings were chosen."""

    given: Settings
    # The pairs' lowest hashes, which are a sample of them (MinHash; Broder, 1997).
    sketch: frozenset[int] = field(default=frozenset(), compare=False)

    def stands_for(self, sketch: frozenset[int]) -> bool:
        """Whether that data is much the same. It may have grown, shrunk or been replaced."""
        sample = sorted(self.sketch | sketch)[:SKETCH_SIZE]
        return len(self.sketch.intersection(sketch, sample)) > MUCH_THE_SAME * len(sample)


@dataclass(frozen=True)
class Learned:
    settings: Settings  # those that were given and, once it is fitted, those that were chosen
    strengths: Strengths = field(default_factory=Strengths)
    choice: Choice | None = None  # once it is fitted
    mix: Mix | None = None  # if it has, or has had, other signals than who had what

    metric: ClassVar[str] = NAME
    of: ClassVar[Axis] = "items"
    formula: ClassVar[None] = None
    tuning: ClassVar[Tuning] = Tuning()
    reads_time: ClassVar[bool] = True
    inputs: ClassVar[tuple[str, ...]] = ("evidence", "attributes")

    @cached_property
    def voting(self) -> Voting:
        names = ("origin", "flat", "unit", "memory", "habit")
        settings = tuple((name, getattr(self.strengths, name)) for name in names)
        signals = self.mix.signals(self.strengths.memory) if self.mix else ()
        return Voting(fills=True, settings=settings, signals=signals)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.settings.given()

    @property
    def accepts(self) -> set[str]:
        return set(asdict(self.settings))

    @property
    def k(self) -> int:
        return 2**31 - 1 if self.settings.k == "all" else self.settings.k

    def __str__(self) -> str:
        """The label, from which the same model is made."""
        usual = Settings().given()
        unusual = {name: each for name, each in self.parameters.items() if usual.get(name) != each}
        return write_label(NAME, unusual)

    def to_json(self) -> dict[str, Any]:
        choice = self.choice or Choice(self.settings)
        made = {"given": choice.given.given(), "sketch": sorted(choice.sketch)}
        made |= {"mix": self.mix.to_json()} if self.mix else {}
        return {"settings": self.parameters, "voting": asdict(self.strengths), **made}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Learned":
        numbers = {name: float(each) for name, each in fields["voting"].items() if each is not None}
        settings = Settings.recorded(fields["settings"])
        # Format 4 does not say which were given, so any that may have been are kept.
        given = Settings.recorded(fields["given"]) if "given" in fields else settings.unusual()
        choice = Choice(given, frozenset(fields.get("sketch", ())))
        mix = Mix.from_json(fields["mix"]) if "mix" in fields else None
        return cls(settings, Strengths(**numbers), choice, mix)
