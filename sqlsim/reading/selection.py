"""Pass a table through the caller's own SELECT, to leave out returns or to rename columns."""

from dataclasses import replace
from pathlib import PurePath

import duckdb

from sqlsim.errors import Error, Option
from sqlsim.query.dialects import DUCKDB
from sqlsim.reading.fields import PARSED, Field
from sqlsim.reading.frames import scanned_table
from sqlsim.reading.headers import guess_columns
from sqlsim.reading.identifiers import Ids
from sqlsim.reading.numbers import Ratings
from sqlsim.reading.staging import parse
from sqlsim.reading.table import UNTYPED, Table, Workspace
from sqlsim.reading.times import Times

NAME = "file"  # by which a query reads the source
RESULT = "sqlsim_selected"
MAHOUT_NAMES = ("user_id", "item_id", "rating", "rated_at")  # for a table with no header


def selected(table: Table, path: str | None, query: str, workspace: Workspace) -> Table:
    positions = range(len(table.types))
    header = table.header or MAHOUT_NAMES * (len(positions) <= len(MAHOUT_NAMES))
    names = [(header[n] if n < len(header) else "") or f"column{n + 1}" for n in positions]
    is_untyped = UNTYPED in table.types
    cells, scan = [f"c{n}" for n in positions], table.scan
    if is_untyped or table.columns:
        cells, scan = _typed(table, names, workspace), PARSED
    quote = DUCKDB.quote
    columns = ", ".join(f"{cell} AS {quote(n)}" for cell, n in zip(cells, names, strict=True))
    own_names = (path, PurePath(path).name, PurePath(path).name.partition(".")[0]) if path else ()
    aliases = dict.fromkeys(name.lower() for name in (NAME, *own_names) if name)
    tables = ", ".join(f"{quote(name)} AS (SELECT {columns} FROM {scan})" for name in aliases)
    connection = workspace.connection
    workspace.callback(connection.execute, f"DROP TABLE IF EXISTS temp.{RESULT}")
    try:
        statements = connection.extract_statements(query)
        if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
            raise Error(Option("query"), f" must be one SELECT, such as SELECT * FROM {NAME}.")
        select = query.rstrip("; \t\r\n")
        connection.execute(f"CREATE TEMP TABLE {RESULT} AS WITH {tables} FROM ({select}\n)")
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].rstrip(".!")
        raise Error(
            f"The query failed: {cause}. Select FROM {NAME}, whose columns are {', '.join(names)}."
        ) from error
    result = scanned_table(f"the query on {table.name}", RESULT, workspace)
    types = [UNTYPED if is_untyped and kind == "VARCHAR" else kind for kind in result.types]
    if table.columns and result.header == table.header:  # the roles still follow from the shape
        result = replace(result, columns=table.columns)
    return replace(result, types=types)


def _typed(table: Table, names: list[str], workspace: Workspace) -> list[str]:
    """SQL for each column as a load would read it, so that numbers and dates compare rightly."""
    roles = {name: role for role, name in guess_columns(names).items()}
    roles |= {str(workspace.options.column(role)): role for role in ("user", "item", "time")}

    def kind(position: int) -> type[Field]:
        role = roles.get(names[position])
        if role in ("user", "item") or table.types[position] not in (UNTYPED, "FLOAT", "DOUBLE"):
            return Ids
        if role == "time":
            return Times
        are_whole = all(cell.lstrip("-").isdecimal() for cell in table.sampled(position))
        return Ratings if role or (table.is_numeric(position) and not are_whole) else Ids

    def fields_of(table: Table) -> list[Field]:
        fields = [kind(n)(f"column{n}", n, table, workspace) for n in range(len(names))]
        for field, name in zip(fields, names, strict=True):
            field.noun = name
        return fields

    cells = []
    for name, field in zip(names, parse(table, fields_of, workspace), strict=True):
        try:
            cell = f"if({field.is_usable()}, {field.final(field.is_usable())}, NULL)"
        except Error:
            # Whatever role the column gets will judge it. Dates as text would compare wrongly.
            if isinstance(field, Times) and name.lower() in str(workspace.options.query).lower():
                raise
            cell = f"coalesce({field.text}, {field.value}::VARCHAR)"
        cells.append(cell)
    return cells
