"""Running out of memory, in Python, NumPy or Arrow, is a `sqlsim.Error` like any other."""

from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from typing import ParamSpec, TypeVar

from sqlsim.engines.base import REMEDIES
from sqlsim.errors import Error, parts_of

P = ParamSpec("P")
T = TypeVar("T")


class OutOfMemory(Error, MemoryError):
    pass


def within_memory(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except OutOfMemory:
            raise
        except MemoryError:
            pass  # its traceback holds whatever filled the memory
        raise OutOfMemory("Out of memory. ", *parts_of(REMEDIES["out of memory",]))

    return call


class WithinMemory:
    """Gives every public method of a subclass that error."""

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isfunction(method) and not name.startswith("_"):
                setattr(cls, name, within_memory(method))
