"""Similarity and recommendations for collaborative filtering, in your own database."""

from sqlsim.api.connecting import connect, load
from sqlsim.api.explanation import Explanation
from sqlsim.api.live import LiveSimilarity
from sqlsim.api.ratings import Ratings
from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import StoredSimilarity
from sqlsim.errors import Error, UnknownId
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Recommendation, Rows

__all__ = [
    "Error",
    "Explanation",
    "LiveSimilarity",
    "Neighbour",
    "Prediction",
    "RankedNeighbour",
    "Ratings",
    "Recommendation",
    "Rows",
    "Similarity",
    "StoredSimilarity",
    "UnknownId",
    "connect",
    "load",
]
