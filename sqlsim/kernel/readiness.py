"""Whether the kernel can run here, and what starting it would cost. Cheap to import."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from math import inf
from typing import Any

from sqlsim import cache as disk
from sqlsim.errors import Error

LOADING_SECONDS = 0.04  # importing LLVM, and reading the cache
COMPILING_SECONDS = 4.0
FORGONE = "forgone"  # in the cache: the seconds that compiling would have saved so far
PROBE = "probe"  # if the cache has it, this very Numba has compiled here before


class CompilerLost(Error):
    """Numba has stopped working since it was probed, and the cache lacks some code."""


def start_seconds() -> float:
    """What starting the kernel would take. It never imports Numba."""
    if obstacle.cache_info().currsize:
        return inf if obstacle() else 0.0
    try:
        if not find_spec("numba"):
            return inf
        from sqlsim.kernel import machine

        if machine.cached(PROBE):
            return LOADING_SECONDS
    except Exception:  # as in `obstacle`, which has the reason
        return inf
    return COMPILING_SECONDS


def repays(saving: float) -> bool:
    """Whether to start the kernel for a job that it would shorten by so many seconds.

    Small jobs go without until together they have lost what compiling costs. So a first run never
    waits for the compiler in vain, and a machine that keeps its cache still comes to have the code.
    """
    if (cost := start_seconds()) == COMPILING_SECONDS and saving < cost:
        saving += float(disk.read(FORGONE) or 0)
        disk.write(FORGONE, str(saving if saving < cost else 0).encode())
    return saving >= cost


@cache
def obstacle() -> str | None:
    """Why the kernel cannot run, if it cannot. This starts it, so ask only when it is wanted."""
    try:
        if not find_spec("numba"):
            return "Numba is not installed"
        from sqlsim.kernel.machine import Code

        Code(PROBE, _probe)
    except Exception as error:  # a broken installation can raise anything
        return f"Numba does not work here ({type(error).__name__}: {error})"
    return None


def compiler() -> Any:
    """The module that needs Numba. If that fails to import, later work will take plain SQL."""
    try:
        return import_module("sqlsim.kernel.compiler")
    except Exception as error:
        from sqlsim.kernel import machine

        machine.forget(PROBE)
        obstacle.cache_clear()
        advice = "Mend it, or try again and plain SQL will do the work."
        raise CompilerLost(f"Numba no longer imports ({error}). {advice}") from error


def _probe() -> object:
    from sqlsim.kernel.compiler import entry_module

    return entry_module(lambda: None, (tuple,), fastmath=False)
