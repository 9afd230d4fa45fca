"""A recipe as machine code."""

from functools import lru_cache
from typing import NamedTuple

from sqlsim.kernel import scoring
from sqlsim.kernel.library import Library
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.summing import Summing
from sqlsim.kernel.syntax import parse


class Routines(NamedTuple):
    """The address of each function that `summing` and `scoring` define."""

    add_tile: int
    add_earlier: int
    add_all: int
    scores: int
    sort_keys: int


class Program(NamedTuple):
    routines: Routines
    summing: Summing
    library: Library  # which keeps the routines alive


@lru_cache(maxsize=64)
def compile_program(recipe: Recipe, narrow: bool, shifted: bool) -> Program:
    library = Library()
    summing = Summing(tuple(term for _, term in recipe.terms), narrow, shifted)
    summing.define_add_tile(library)
    summing.define_add_earlier(library)
    summing.define_add_all(library)
    scoring.define_scores(library, recipe, summing.slots)
    scoring.define_sort_keys(library, recipe.sort_key)
    return Program(Routines(**library.link()), summing, library)


@lru_cache(maxsize=8)
def compile_sort_key(sql: str) -> tuple[int, Library]:
    """The routine `sort_keys` alone, for an expression in `score`."""
    library = Library()
    scoring.define_sort_keys(library, *parse([sql]))
    return library.link()["sort_keys"], library
