"""What a compiled function may call. `compiler` gives these their meaning."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

HELPERS: list[Callable[..., Any]] = []  # that Numba has yet to be told of


def helper(function: Function) -> Function:
    """A function for compiled ones to call."""
    HELPERS.append(function)
    return function


def at(array: Any, row: Any) -> int:
    """The address of a row of an array."""
    raise NotImplementedError("Only for compiled functions.")


def call(address: int, arguments: tuple[Any, ...]) -> int:
    """Call one of a formula's routines."""
    raise NotImplementedError("Only for compiled functions.")


def prefetch(address: int) -> None:
    """Start fetching memory that will soon be read. Any address is harmless."""
    raise NotImplementedError("Only for compiled functions.")
