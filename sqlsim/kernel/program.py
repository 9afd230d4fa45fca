"""A recipe as machine code."""

from typing import Any, NamedTuple

from sqlsim.kernel import scoring
from sqlsim.kernel.emitter import linked
from sqlsim.kernel.machine import Code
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
    code: Code  # which keeps the routines alive


def compile_program(recipe: Recipe, narrow: bool, shifted: bool) -> Program:
    summing = Summing(tuple(term for _, term in recipe.terms), narrow, shifted)
    code = linked(_define, recipe, summing)
    return Program(Routines(*map(code.address, Routines._fields)), summing, code)


def _define(module: Any, recipe: Recipe, summing: Summing) -> None:
    summing.define_add_tile(module)
    summing.define_add_earlier(module)
    summing.define_add_all(module)
    scoring.define_scores(module, recipe, summing.slots)
    scoring.define_sort_keys(module, recipe.sort_key)


def compile_sort_key(sql: str) -> tuple[int, Code]:
    """The routine `sort_keys` alone, for an expression in `score`."""
    code = linked(scoring.define_sort_keys, *parse(sql))
    return code.address("sort_keys"), code
