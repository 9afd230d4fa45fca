"""A framework's models and queries, known by their package, which is never imported first."""

from importlib import import_module
from typing import Any, cast

from sqlsim.engines.base import Database
from sqlsim.source.source import Source


def _classes(given: Any) -> set[tuple[str, str]]:
    """The package and name of its classes. A data frame's attributes would be its columns."""
    return {(each.__module__.partition(".")[0], each.__name__) for each in type(given).__mro__}


def is_django(given: Any) -> bool:
    """Whether it is a model, a manager or a QuerySet."""
    kinds = ("ModelBase", "BaseManager", "QuerySet")
    return not _classes(given).isdisjoint(("django", kind) for kind in kinds)


def adapter_of(given: Any) -> Any:
    """The module that reads such a query, with its `source` and `as_text`. Or None."""
    if is_django(given):
        return import_module("sqlsim.source.querysets")
    is_select = _classes(given) & {("sqlalchemy", "ClauseElement"), ("sqlalchemy", "Query")}
    return import_module("sqlsim.source.selects") if is_select else None


def fetched_if_elsewhere(given: Any, db: Database) -> Any:
    """A filter as it is, unless its framework reads it from another database. Then its rows."""
    return adapter_of(given).here_or_fetched(given, db) if is_django(given) else given


def source_of(given: Any, columns: dict[str, Any], db: Database) -> Source:
    """`columns` maps each role to a name, or to the framework's own column or field."""
    adapter = adapter_of(given) or import_module("sqlsim.source.selects")  # as for a model
    return cast(Source, adapter.source(given, columns, db))
