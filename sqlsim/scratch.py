"""One temporary folder for each process. The next process clears any that a killed one left."""

import atexit
import os
import shutil
import sys
import tempfile
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from sqlsim.errors import Error

PREFIX = "sqlsim-scratch-"


def scratch_folder() -> Path:
    try:
        folder = _folder_of(os.getpid())
        folder.mkdir(mode=0o700, exist_ok=True)  # a server can outlive the system's own clearing
    except OSError as error:
        raise Error(f"Cannot make a temporary folder: {error}. Set TMPDIR to another.") from None
    return folder


def scratch_path() -> Path:
    """A path that nothing has used."""
    return scratch_folder() / uuid.uuid4().hex


@cache
def _folder_of(process: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="sqlsim-"))
    if sys.platform != "win32":
        with suppress(OSError):  # not every file system has locks
            _lock(os.open(folder, os.O_RDONLY))  # until the process ends, however it does
            # Only now does it get a name by which others would clear it.
            folder = folder.rename(folder.with_name(PREFIX + uuid.uuid4().hex))
        _clear_abandoned(folder.parent)
    atexit.register(_remove, folder, process)
    return folder


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child runs its parent's exit functions too
        shutil.rmtree(folder, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                _lock(descriptor)
                shutil.rmtree(folder)
            finally:
                os.close(descriptor)


def _lock(descriptor: int) -> None:
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
