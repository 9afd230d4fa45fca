"""The only tuned numbers in sqlsim. docs/quality.md has the measurements behind them."""

from dataclasses import dataclass

STORED_K = 100


@dataclass(frozen=True)
class Tuning:
    """How neighbours become predictions and lists. A named metric gets the textbook's way."""

    voters: float = 40  # the most neighbours in one prediction
    prior: float = 0  # added to the sum of scores, so that weak neighbours stay near the baseline
    power: float = 1  # on each score in a ranked list
    shares: float = False  # whether each list's votes are scaled to total 1


TUNING = Tuning(voters=20, prior=0.25, power=2, shares=True)
PENALTIES: dict[str, float | str] = {"item": 3.0, "user": 5.0}  # on a prediction's biases

BY_ATTRIBUTES: tuple[str, dict[str, float]] = "tfidf", {"smooth": True}
WEIGHTS = {"exponent": 0, "shrinkage": 20}  # a few bulk orders would decide every list
OF_ITEMS = {"skip_crawlers": True}  # ten of them would make all rare items alike

# The metric and its parameters when none is named, by the kind of data and what is compared.
METRICS: dict[tuple[str, str], tuple[str, dict[str, float]]] = {
    ("ratings", "items"): ("agreement", {"shrinkage": 10, **OF_ITEMS}),
    ("ratings", "users"): ("agreement", {"shrinkage": 10}),
    ("pairs", "items"): ("asymmetric_cosine", {"damping": 0.5, "shrinkage": 20, **OF_ITEMS}),
    ("pairs", "users"): ("asymmetric_cosine", {"damping": 0.25, "shrinkage": 20}),
    ("weights", "items"): ("asymmetric_cosine", {"damping": 0.5, **WEIGHTS, **OF_ITEMS}),
    ("weights", "users"): ("asymmetric_cosine", {"damping": 0.25, **WEIGHTS}),
}
