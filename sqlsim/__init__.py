"""Similarity and recommendations for collaborative filtering, in your own database."""

from importlib import import_module
from typing import TYPE_CHECKING

from sqlsim.api.connecting import connect
from sqlsim.api.ratings import Ratings
from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import StoredRecommender, StoredSimilarity
from sqlsim.api.unbuilt import LiveSimilarity, Recommender
from sqlsim.errors import Error, UnknownId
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

# A process that only serves stored lists never imports the code that makes them.
if TYPE_CHECKING:
    from sqlsim.api.loading import load
    from sqlsim.build.inspection import Inspection
    from sqlsim.build.jobs import Report
    from sqlsim.build.loading import LoadReport
    from sqlsim.build.status import Status
    from sqlsim.evaluation.own import Training
    from sqlsim.evaluation.quality import Evaluation, Group, Quality, Round
    from sqlsim.output.frame import Frame, Sparse
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module 'sqlsim' has no attribute {name!r}")
        return getattr(import_module(_DEFERRED[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.2.0"
_DEFERRED = {
    "load": "sqlsim.api.loading",
    "Inspection": "sqlsim.build.inspection",
    "LoadReport": "sqlsim.build.loading",
    "Status": "sqlsim.build.status",
    "Report": "sqlsim.build.jobs",
    "Training": "sqlsim.evaluation.own",
    **dict.fromkeys(("Frame", "Sparse"), "sqlsim.output.frame"),
    **dict.fromkeys(("Evaluation", "Group", "Quality", "Round"), "sqlsim.evaluation.quality"),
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
