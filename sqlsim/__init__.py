"""Similarity and recommendations for collaborative filtering, in your own database."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported when it is first used, so a process that only serves stored lists never
# loads the code that makes them.
if TYPE_CHECKING:
    from sqlsim.api.connecting import connect
    from sqlsim.api.loading import load
    from sqlsim.api.ratings import Ratings
    from sqlsim.api.similarity import Similarity
    from sqlsim.api.stored import StoredRecommender, StoredSimilarity
    from sqlsim.api.unbuilt import LiveSimilarity, Recommender
    from sqlsim.build.inspection import Inspection
    from sqlsim.build.jobs import Report
    from sqlsim.build.loading import LoadReport
    from sqlsim.build.status import Status
    from sqlsim.errors import Error, UnknownId
    from sqlsim.evaluation.own import Training
    from sqlsim.evaluation.quality import Evaluation, Group, Quality, Round
    from sqlsim.output.frame import Frame, Sparse
    from sqlsim.results import (
        Neighbour,
        Prediction,
        Prospect,
        RankedNeighbour,
        Recommendation,
        Rows,
        Rule,
    )
    from sqlsim.serve.explanation import Explanation
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                found = globals()[name] = getattr(import_module(f"sqlsim.{module}"), name)
                return found
        raise AttributeError(f"module 'sqlsim' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.2.1"
_HOMES = {
    "api.connecting": "connect",
    "api.loading": "load",
    "api.ratings": "Ratings",
    "api.similarity": "Similarity",
    "api.stored": "StoredRecommender StoredSimilarity",
    "api.unbuilt": "LiveSimilarity Recommender",
    "build.inspection": "Inspection",
    "build.jobs": "Report",
    "build.loading": "LoadReport",
    "build.status": "Status",
    "errors": "Error UnknownId",
    "evaluation.own": "Training",
    "evaluation.quality": "Evaluation Group Quality Round",
    "output.frame": "Frame Sparse",
    "results": "Neighbour Prediction Prospect RankedNeighbour Recommendation Rows Rule",
    "serve.explanation": "Explanation",
}
__all__ = [
    "Error",
    "Evaluation",
    "Explanation",
    "Frame",
    "Group",
    "Inspection",
    "LiveSimilarity",
    "LoadReport",
    "Neighbour",
    "Prediction",
    "Prospect",
    "Quality",
    "RankedNeighbour",
    "Ratings",
    "Recommendation",
    "Recommender",
    "Report",
    "Round",
    "Rows",
    "Rule",
    "Similarity",
    "Sparse",
    "Status",
    "StoredRecommender",
    "StoredSimilarity",
    "Training",
    "UnknownId",
    "connect",
    "load",
]
