"""Which process holds a POSIX lock on a file, by the kernel's own list."""

from pathlib import Path

import pytest


def is_locked(path, by):
    if not Path("/proc/locks").exists():
        pytest.skip("needs Linux's list of locks")
    locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
    return any(str(by) == lock[4] and lock[5].endswith(f":{path.stat().st_ino}") for lock in locks)
