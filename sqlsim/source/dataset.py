"""A source in a database: run queries on it, and say what is wrong with an id or a row."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sqlsim.engines.base import Database, Row
from sqlsim.errors import Error, UnknownId
from sqlsim.models.formula import Formula
from sqlsim.query.plan import compose
from sqlsim.query.renderer import Statement
from sqlsim.source.source import Source, single_select

LIKE_A_QUERY = re.compile(r"[\s(]*(select|with)\s.*\bfrom\s", re.IGNORECASE | re.DOTALL)


class Dataset:
    db: Database
    source: Source

    def sql(
        self,
        query: str,
        of: str,
        formula: Formula | None = None,
        tables: Mapping[str, str] | None = None,
        **context: Any,
    ) -> Statement:
        return compose(query, self.db.dialect, self.source, of, formula, tables, **context)

    def rows(
        self, query: str, of: str, formula: Formula | None = None, **context: Any
    ) -> list[Row]:
        return self.db.rows(self.sql(query, of, formula, **context))

    def stage(self, stage: str, of: str, formula: Formula | None = None, **context: Any) -> str:
        return self.sql("stage", of, formula, stage=stage, **context)

    def liked(self) -> float | None:
        """The lowest rating that counts as liking."""
        return self.db.value(self.stage("liked", "users")) if self.source.rating else None

    def each_pair_once(self, of: str) -> dict[str, Any]:
        """The context for a query over all pairs: half of the join, mirrored, and spread out."""
        tasks = self.db.tasks_for(lambda: self.rows("join_size", of)[0][0])
        return {"half": True, "mirrored": True, "tasks": tasks}

    def listed(self, ids: Iterable[Any]) -> str:
        """Ids as the database has them, ready for `IN (...)`. It may be empty."""
        return ", ".join(self.db.dialect.literal(each) for each in ids if each is not None)

    def one_of(self, ids: Iterable[Any]) -> str:
        """A condition to put after a column."""
        return f"IN ({self.listed(ids) or 'NULL'})"

    def require(self, axis: str, given: Iterable[Any]) -> None:
        """Raise UnknownId unless every id has ratings."""
        ids = self.source.ids(axis)
        wanted = [(each, ids.inward(each)) for each in given]
        found = self.rows("known_ids", axis, seeds=self.one_of(held for _, held in wanted))
        known = {ids.inward(each) for (each,) in found}
        for each, held in wanted:
            # The database may match more loosely than Python does.
            if held not in known and not self.rows("known_ids", axis, seeds=self.one_of([held])):
                raise self._unknown(axis, each, held)

    def _unknown(self, axis: str, given: Any, held: Any) -> UnknownId:
        spellings = [] if held is None else [held]
        if isinstance(held, str) and self.source.ids(axis).kind == "text":
            spellings += [held.strip(), held.lower(), held.upper(), held.title()]
            spellings += [held.replace("-", "")]  # as some frameworks keep a UUID
            spellings += ["0" * zeros + held.lstrip("0") for zeros in range(8)]
        near = [each for (each,) in self.rows("near_ids", axis, spellings=spellings)]
        near.sort(key=lambda each: each not in spellings)
        remedy = f"Ids near it: {', '.join(map(repr, near))}." if near else "No row is usable."
        return UnknownId(f"The {axis[:-1]} {given!r} has no ratings. {remedy}")

    def refuse_as_target(self, name: str) -> None:
        """A table of ours may be the source too, and replacing it would lose the source."""
        table = self.source.table
        if table and table.ours and table.name.lower() == str(name).lower():
            raise Error(f"The {table.kind} {table.name!r} holds the ratings. Choose another name.")

    def refuse_all_text(self) -> None:
        """The wrong column would leave every row out, and every list empty."""
        source = self.source
        if source.rating_may_be_text and not self.db.rows(
            f"{self.stage('source', 'users')} LIMIT 1"
        ):
            column = f"source.{self.db.dialect.quote(source.rating)}"
            unread = f"{column} IS NOT NULL AND {source.rating_sql(self.db.dialect)} IS NULL"
            rows = f"FROM {source.relation} AS source WHERE {unread} AND {column} <> ''"
            for (text,) in self.db.rows(f"SELECT {column} {rows} LIMIT 1"):
                raise Error(
                    f"The column {source.rating!r} holds no numbers, but text such as {text!r}."
                    " Name another as the rating, or set rating to False."
                )

    def refuse_repeats(self) -> None:
        if self.source.duplicates == "error" and not self.source.unique:
            for user, item in self.rows("first_repeat", "users"):
                raise Error(
                    f"User {user!r} has item {item!r} more than once. Remove the repeats, or set"
                    " duplicates to latest, mean, sum or max."
                )

    def refuse_negatives(self, formula: Formula) -> None:
        if not (formula.non_negative and self.source.rating):
            return
        # Merging repeats is slow, and cannot make a negative rating out of others.
        if self.db.rows(f"{self.stage('source', 'users', columns='1')} WHERE rating < 0 LIMIT 1"):
            for user, item, rating in self.rows("first_negative", "users"):
                raise Error(
                    f"This metric cannot take negative ratings, and user {user!r} has {rating:g}"
                    f" for item {item!r}. Filter them out with a query, or use another metric."
                )


def among_query(among: Any, data: Dataset) -> str | None:
    """The SQL of `among`, if it is a query and not a list of ids."""
    if _is_select(among):
        from sqlsim.source.selects import compiled

        among = compiled(among, data.db.dialect)
    if not isinstance(among, str):
        return None
    query = single_select(among, remedy="For among to be ids, put them in a list.")
    # Inside our query, a column that its tables lack could silently be taken for one of ours.
    if len(columns := data.db.columns(query)) != 1:
        raise Error(f"The query for among must give one column of ids, not {', '.join(columns)}.")
    return f"SELECT * FROM {query} AS allowed"


def refuse_query(exclude: Any) -> None:
    """It would pass for one id, and so exclude nothing."""
    if _is_select(exclude) or (isinstance(exclude, str) and LIKE_A_QUERY.match(exclude)):
        raise Error("exclude takes a list of ids. Give among a query of the ids to allow instead.")


def _is_select(given: Any) -> bool:
    """By its class, since a data frame's columns are attributes too."""
    return hasattr(type(given), "compile") or hasattr(type(given), "statement")
