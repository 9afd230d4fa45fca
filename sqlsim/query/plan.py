"""Render a query over a source, reading no more of it than the formula needs."""

from collections.abc import Mapping
from typing import Any

from sqlsim.models.formula import Formula
from sqlsim.query.dialects import Dialect
from sqlsim.query.renderer import Statement, render
from sqlsim.source.source import Source

SCOPED = ("own", "other", "entity", "rater", "global")


def compose(
    query: str,
    dialect: Dialect,
    source: Source,
    of: str,
    formula: Formula | None = None,
    tables: Mapping[str, str] | None = None,
    **context: Any,
) -> Statement:
    """Render sql/queries/<query>.sql. `seeds` and `other` are conditions on an id, as in `= 1`."""
    scopes: dict[str, str | None] = dict.fromkeys(SCOPED)
    narrows = context.get("seeds") and not source.max_per_user and "values" not in (tables or {})
    if formula and narrows:
        scopes |= _scopes(formula, source, dialect, one_pair=bool(context.get("other")))
    context = {"shift": True, "scopes": scopes, **context}
    return render(
        f"queries/{query}", dialect, tables, source=source, of=of, formula=formula, **context
    )


def _scopes(
    formula: Formula, source: Source, dialect: Dialect, one_pair: bool
) -> dict[str, str | None]:
    """Which rows each part of a seeded query reads (stages/rows.sql). None is all of them."""
    # To a column store, totalling every profile is quicker than picking some out.
    profiles = "profile" if one_pair or dialect.indexed or not source.unique else None
    own = "seed"
    other: str | None
    if one_pair:
        other = "other"
    elif formula.value_is_window:
        other = profiles
    elif "rater" in formula.value_sides and dialect.shares_ctes and not dialect.indexed:
        own = other = "shared"  # the raters' rows are read anyway, and hold the seed's
    else:
        other = None if source.unique else "shared"  # with nothing to merge, the join narrows
    return {
        "own": own,
        "other": other,
        "entity": profiles,
        "rater": None if formula.needs_every_rater else "shared",
    }
