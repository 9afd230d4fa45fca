"""Libraries that sqlsim does not install by itself."""

import importlib
from typing import Any

from sqlsim.errors import Error


def optional(package: str, install: str | None = None) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        name = package.partition(".")[0]
        raise Error(f"This needs {name}. Install it with: pip install {install or name}") from None
