"""Tell what a file is, and open it as a database, without disturbing this process's locks.

Closing any descriptor of a file drops every POSIX lock that the process holds on it, and an
application's commits can then be lost. So only its own engine may open a database here.
"""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlsim.engines import backend
from sqlsim.errors import Error, unknown

HEADER = 16  # bytes
COMPANION = re.compile(r"(-shm|-wal|-journal|\.wal)$")
HEAD_IN_PYTHON = f"import os, sys; os.write(1, open(sys.argv[1], 'rb').read({HEADER}))"


def open_path(path: Path, new_engine: str, read_only: bool, create: bool) -> Any:
    is_empty = path.is_file() and path.stat().st_size == 0
    if is_empty and create and new_engine == "duckdb":
        path.unlink()  # DuckDB refuses an empty file
    if not path.exists():
        if not create:
            raise unknown("file", str(path), map(str, path.parent.glob("*.*")))
        if not path.parent.is_dir():
            raise Error(f"There is no folder {str(path.parent)!r} to hold {path.name}. Create it.")
        return backend(new_engine).open(path, "rwc")
    if not (engine := backend("sqlite") if is_empty else engine_of(path)):
        raise Error(f"{path} is not a SQLite or DuckDB database. To read a ratings file, load it.")
    return engine.open(path, "ro" if read_only else "rw")


def is_database_file(path: Path) -> bool:
    """Whether this is a database or its journal. Ask before opening any path that a user gave."""
    name = os.path.realpath(path)
    return any(engine_of(Path(each)) for each in {name, COMPANION.sub("", name)})


def engine_of(path: Path) -> Any:
    """The backend whose file this is. None for anything else, such as a pipe or a missing file."""
    try:
        path = Path(os.path.realpath(path))
        if not path.is_file():
            return None
        if os.path.lexists(f"{path}-shm"):  # in use in WAL mode, as under most servers
            return backend("sqlite")
        header = _header(path)
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from None
    if header == b"SQLite format 3\0":
        return backend("sqlite")
    return backend("duckdb") if header[8:12] == b"DUCK" else None


def _header(path: Path) -> bytes:
    """Read by another process. Neither engine can be asked: it would drop the other's locks."""
    if sys.platform == "win32":
        return _header_on_windows(path)
    import posix  # gevent replaces these in `os` and `subprocess`, for the main thread only

    if not os.access(path, os.R_OK, effective_ids=True):
        raise Error(f"Cannot read {path}. Check its permissions.")
    head = shutil.which("head", path=os.defpath)
    reader = [head, "-c", str(HEADER)] if head else [sys.executable, "-ISc", HEAD_IN_PYTHON]
    ours, theirs = os.pipe()
    with open(ours, "rb", 0) as output, open(theirs, "wb", 0):  # noqa: PTH123
        to_pipe = [(os.POSIX_SPAWN_DUP2, theirs, 1)]
        child = posix.posix_spawn(reader[0], [*reader, str(path)], os.environ, file_actions=to_pipe)
        with suppress(ChildProcessError):  # an event loop reaped it first
            if posix.waitpid(child, 0)[1]:
                raise Error(f"Cannot read {path}. Check its permissions.")
        os.set_blocking(ours, False)
        return output.read(HEADER) or b""


def _header_on_windows(path: Path) -> bytes:
    """There a lock belongs to its own descriptor, and DuckDB shares no file that it may write."""
    try:
        with path.open("rb") as file:
            return file.read(HEADER)
    except PermissionError:
        with suppress(Error):
            backend("duckdb").open(path).close()  # works if this process is the one that has it
            return bytes(8) + b"DUCK"
        raise
