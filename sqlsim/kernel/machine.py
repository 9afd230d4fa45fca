"""Machine code for this processor: emitted by LLVM, kept in the cache, and loaded to be called."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from sqlsim import cache as disk
from sqlsim.kernel import SOURCE

LOCK = threading.RLock()  # one thread compiles, and the others wait for its result
if hasattr(os, "register_at_fork"):  # a child must not inherit a compiler that is halfway through
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )


class Code:
    """Loaded functions. Their addresses are valid while this object lives."""

    def __init__(self, key: str, make: Callable[[], Any]) -> None:
        """`make` gives an LLVM module, and is called only if the cache has nothing for `key`."""
        with LOCK:
            code = cached(key)
            if not code:
                code = target().emit_object(make())
                disk.write(_edition() + key, code)
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target())
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with LOCK:
            return int(self._engine.get_function_address(name))


def cached(key: str) -> bytes | None:
    return disk.read(_edition() + key)


def forget(key: str) -> None:
    disk.write(_edition() + key, b"")


def target() -> Any:
    """A new one each time, because an engine takes its own."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=3, jit=True)


def passes(level: int) -> Any:
    """What runs LLVM's passes. It leaves loops as they were written."""
    tuning = llvm.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_vectorization = tuning.loop_unrolling = False
    return llvm.create_pass_builder(target(), tuning)


@cache
def _processor() -> tuple[str, str, str]:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


@cache
def _edition() -> str:
    """All that code depends on. Libraries are known by their files, so as not to import them."""
    specs = map(find_spec, ("numba", "llvmlite", "numpy"))
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    libraries = [(str(each), disk.source_digest(each)) for each in folders]  # an image loses dates
    settings = {k: v for k, v in sorted(os.environ.items()) if k.startswith("NUMBA_")}
    settings.pop("NUMBA_CACHE_DIR", None)
    return repr((SOURCE, sys.version, libraries, settings, _processor()))
