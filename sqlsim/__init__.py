"""Similarity and recommendations for collaborative filtering, in your own database."""

from sqlsim.errors import Error, UnknownId

__all__ = ["Error", "UnknownId"]
