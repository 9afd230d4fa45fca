"""sqlsim in a Django project. Add "sqlsim.django" to INSTALLED_APPS for its commands."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.utils.functional import SimpleLazyObject

import sqlsim


def stored(name: str, using: str = DEFAULT_DB_ALIAS) -> Any:
    """A stored table, for the top of a module: it reads nothing until it is first used.

    picks = sqlsim.django.stored("picks")
    """
    return SimpleLazyObject(lambda: sqlsim.connect(connections[using]).stored(name))
