"""A compiled function gives what its Python gives."""

import math
from typing import Any, NamedTuple

import numpy as np
import pytest

from sqlsim.kernel.native import compiled, helper


class Weighted(NamedTuple):
    grid: Any
    weight: float


@helper
def _corner(grid):
    return grid[0, -1] + 10 * grid[-1, 0]


@compiled
def _blend(weighted, offset, negate, out):
    out[0] = math.exp(weighted.weight)
    total = _corner(weighted.grid) * weighted.weight + offset
    out[1] = -total if negate else total


@compiled
def _same(value):
    return value


@compiled
def _step(by):
    return len(range(0, 9, by))


@compiled
def _print(number):
    print(number)


def test_arrays_in_any_layout():
    grid, out = np.arange(12, dtype="f4").reshape(3, 4), np.zeros(2)
    _blend(Weighted(grid, 0.5), np.int32(-1), True, out)
    assert out[1] == -40.5
    _blend(Weighted(grid.T[::2], 2.0), 1, False, out)
    assert out[1] == 57
    assert out[0] == pytest.approx(math.e**2)


@pytest.mark.parametrize("value", [True, -(2**63), 2**63 - 1])
def test_a_result_is_an_integer(value):
    assert _same(value) == value


def test_what_cannot_be_done_is_an_error():
    assert _step(3) == 3
    with pytest.raises(RuntimeError, match="_step raised"):
        _step(0)
    with pytest.raises(TypeError, match="cannot return a float"):
        _same(0.5)
    with pytest.raises(TypeError, match="cannot take a str"):
        _same("text")
    with pytest.raises(TypeError, match="of Numba's runtime"):
        _print(3)
