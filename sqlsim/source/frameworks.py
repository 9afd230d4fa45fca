"""A framework's models and queries, known by their package, which is never imported first."""

from typing import Any

from sqlsim.engines.base import Database
from sqlsim.source.source import Source


def _classes(given: Any) -> set[tuple[str, str]]:
    """The package and name of its classes. A data frame's attributes would be its columns."""
    return {(each.__module__.partition(".")[0], each.__name__) for each in type(given).__mro__}


def is_django(given: Any) -> bool:
    """Whether it is a model, a manager or a QuerySet."""
    kinds = ("ModelBase", "BaseManager", "QuerySet")
    return not _classes(given).isdisjoint(("django", kind) for kind in kinds)


def fetched_if_elsewhere(given: Any, db: Database) -> Any:
    """A filter as it is, unless its framework reads it from another database. Then its rows."""
    if is_django(given):
        from sqlsim.source.querysets import rows_elsewhere

        if (rows := rows_elsewhere(given, db)) is not None:
            return rows
    return given


def query_text(given: Any, db: Database) -> str | None:
    """The SQL of a query object, with its values written out. None for anything else."""
    if is_django(given):
        from sqlsim.source.querysets import ids_text

        return ids_text(given, db)
    if _classes(given) & {("sqlalchemy", "ClauseElement"), ("sqlalchemy", "Query")}:
        from sqlsim.source.selects import compiled

        return compiled(given, db)
    return None


def source_of(given: Any, columns: dict[str, Any], db: Database) -> Source:
    """`columns` maps each role to a name, or to the framework's own column or field."""
    if is_django(given):
        from sqlsim.source.querysets import source_fields

        return Source(**source_fields(given, columns, db))
    from sqlsim.source.selects import selected_source

    return selected_source(given, columns, db)
