"""Machine code kept on disk, where no other user can have written it.

Nothing here fails: a file that is missing, damaged or not to be trusted is compiled again.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs

MOST_FILES = 2_000  # of about 10 kB. Older releases' files make way first
SEAL_BYTES = sha256().digest_size


def read(key: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError), (folder / _name(key)).open("rb") as file:
            if _is_private(os.fstat(file.fileno())):
                seal, code = file.read(SEAL_BYTES), file.read()
                if seal == _seal(key, code):
                    return code
    return None


def write(key: str, code: bytes) -> None:
    """A reader sees the whole file or none of it."""
    if folder := writable_folder():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as aside:
            draft = Path(aside, "draft")
            draft.touch(0o600)
            draft.write_bytes(_seal(key, code) + code)
            draft.replace(folder / _name(key))
            for old in sorted(folder.glob("*.code"), key=os.path.getmtime)[:-MOST_FILES]:
                old.unlink()


def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if _is_private(folder.stat()) and os.access(folder, os.W_OK):
                return folder
    return None


def _folders() -> Iterator[Path]:
    """The temporary folder serves accounts that have no home, such as a web server's."""
    own = "sqlsim" if sys.platform == "win32" else f"sqlsim-{os.geteuid()}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, own)
        return
    with suppress(RuntimeError, KeyError):  # no home
        if (usual := platformdirs.user_cache_path("sqlsim")).is_absolute():
            yield usual
    with suppress(OSError):
        yield Path(tempfile.gettempdir(), own)


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":  # where these folders are in the user's own profile
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _name(key: str) -> str:
    return f"{sha256(key.encode()).hexdigest()[:32]}.code"


def _seal(key: str, code: bytes) -> bytes:
    return sha256(key.encode() + code).digest()
