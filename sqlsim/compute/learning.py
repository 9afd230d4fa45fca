"""Fit a recommender."""

from contextlib import AbstractContextManager

from sqlsim.compute.fitting import Fit
from sqlsim.compute.placement import Site
from sqlsim.models.learned.description import Learned


def learn(site: Site, model: Learned) -> AbstractContextManager[Fit]:
    raise NotImplementedError
