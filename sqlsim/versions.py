"""Name a clash between installed packages that their own requirements do not rule out."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from sqlsim.errors import Error


@cache
def require_matching_packages() -> None:
    """From version 26 pyarrow needs NumPy 2, and does not tell the installer."""
    if _has_numpy_1():
        try:
            import pyarrow  # noqa: F401
        except ImportError as error:
            raise Error(
                f"pyarrow does not import: {error}. Run pip install 'pyarrow<26', or upgrade NumPy."
            ) from None


def _has_numpy_1() -> bool:
    """Without the time that importing it takes, which a stored lookup never spends."""
    spec = find_spec("numpy")
    with suppress(OSError):
        version = Path((spec and spec.origin) or "numpy").with_name("version.py").read_bytes()
        return b'\nversion = "1.' in version
    return False
