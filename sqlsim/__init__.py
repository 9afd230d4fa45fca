"""Similarity and recommendations for collaborative filtering, in your own database."""

from sqlsim.connecting import connect, load
from sqlsim.errors import Error, UnknownId
from sqlsim.explaining import Explanation
from sqlsim.live import LiveSimilarity
from sqlsim.ratings import Ratings
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Recommendation, Rows
from sqlsim.similarity import Similarity
from sqlsim.stored import StoredSimilarity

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
