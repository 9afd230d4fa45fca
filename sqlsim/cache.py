"""Compiled code, the kernel's and the templates', kept where no other user can have written it.

Nothing here fails: a file that is missing, damaged or not to be trusted is compiled again.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import platformdirs

MOST_FILES = 4_000  # of about 10 kB. Then the older half goes
SEAL_BYTES = sha256().digest_size


def read(key: str) -> bytes | None:
    for folder in filter(_is_own, _folders()):
        with suppress(OSError), (folder / _name(key)).open("rb") as file:
            seal, code = file.read(SEAL_BYTES), file.read()
            if _is_private(os.fstat(file.fileno())) and seal == _seal(key, code):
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
        with suppress(OSError):
            _make_room(folder)


@cache
def source_digest(folder: Path) -> str:
    """For a key. Take it at import, before an upgrade can replace the files."""
    source = b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))
    return sha256(source or os.urandom(16)).hexdigest()  # code without its source matches nothing


def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if _is_own(folder) and os.access(folder, os.W_OK):
                return folder
    return None


def _make_room(folder: Path) -> None:
    if len(os.listdir(folder)) > MOST_FILES:  # noqa: PTH208 (paths are slow to make)
        for old in sorted(folder.glob("*.code"), key=os.path.getmtime)[: -MOST_FILES // 2]:
            old.unlink()


def _folders() -> Iterator[Path]:
    """The temporary folder serves accounts that have no home, such as a web server's."""
    own = "sqlsim" if sys.platform == "win32" else f"sqlsim-{os.geteuid()}"
    if chosen := os.environ.get("SQLSIM_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, own)
        return
    with suppress(RuntimeError, KeyError):  # no home
        if (usual := platformdirs.user_cache_path("sqlsim")).is_absolute():
            yield usual
    with suppress(OSError):
        yield Path(tempfile.gettempdir(), own)


def _is_own(folder: Path) -> bool:
    """Not a link either, which anyone could have left in the temporary folder."""
    try:
        return _is_private(folder.lstat())
    except OSError:
        return False


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":  # where these folders are in the user's own profile
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _name(key: str) -> str:
    return f"{sha256(key.encode()).hexdigest()[:32]}.code"


def _seal(key: str, code: bytes) -> bytes:
    return sha256(key.encode() + code).digest()
