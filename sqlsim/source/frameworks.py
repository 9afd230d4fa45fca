"""A framework's models and queries, known by their package, which is never imported first."""

from typing import Any

from sqlsim.query.dialects import Dialect
from sqlsim.source.source import Source


def _classes(given: Any) -> set[tuple[str, str]]:
    """The package and name of its classes. A data frame's attributes would be its columns."""
    return {(each.__module__.partition(".")[0], each.__name__) for each in type(given).__mro__}


def is_django(given: Any) -> bool:
    """Whether it is a model, a manager or a QuerySet."""
    kinds = ("ModelBase", "BaseManager", "QuerySet")
    return not _classes(given).isdisjoint(("django", kind) for kind in kinds)


def query_text(given: Any, dialect: Dialect) -> str | None:
    """The SQL of a query object, with its values written out. None for anything else."""
    if is_django(given):
        from sqlsim.django.querysets import ids_text

        return ids_text(given, dialect)
    if _classes(given) & {("sqlalchemy", "ClauseElement"), ("sqlalchemy", "Query")}:
        from sqlsim.source.selects import compiled

        return compiled(given, dialect)
    return None


def source_of(given: Any, columns: dict[str, Any], dialect: Dialect) -> Source:
    """`columns` maps each role to a name, or to the framework's own column or field."""
    if is_django(given):
        from sqlsim.django.querysets import source_fields

        return Source(**source_fields(given, columns, dialect))
    from sqlsim.source.selects import selected_source

    return selected_source(given, columns, dialect)
