"""Similarity and recommendations for collaborative filtering, in your own database."""

from sqlsim.api.connecting import connect, load
from sqlsim.api.ratings import Ratings
from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import StoredRecommender, StoredSimilarity
from sqlsim.api.unbuilt import LiveSimilarity, Recommender
from sqlsim.build.inspection import Inspection
from sqlsim.build.loading import LoadReport
from sqlsim.build.status import Status
from sqlsim.build.tables import Report
from sqlsim.errors import Error, UnknownId
from sqlsim.evaluation.quality import Evaluation, Quality, Round
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Recommendation, Rows
from sqlsim.serve.explanation import Explanation

__all__ = [
    "Error",
    "Evaluation",
    "Explanation",
    "Inspection",
    "LiveSimilarity",
    "LoadReport",
    "Neighbour",
    "Prediction",
    "Quality",
    "RankedNeighbour",
    "Ratings",
    "Recommendation",
    "Recommender",
    "Report",
    "Round",
    "Rows",
    "Similarity",
    "Status",
    "StoredRecommender",
    "StoredSimilarity",
    "UnknownId",
    "connect",
    "load",
]
