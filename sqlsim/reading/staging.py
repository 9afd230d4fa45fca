"""Scan a table once, check its values, and leave the ratings as `staged`."""

import os
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import duckdb

from sqlsim.errors import Error, Option, Remark
from sqlsim.query.dialects import DUCKDB
from sqlsim.reading.cells import CODES, UNTYPED
from sqlsim.reading.fields import PARSED, Field, Ids, Ratings
from sqlsim.reading.frames import scanned_table
from sqlsim.reading.headers import guess_columns
from sqlsim.reading.kinds import Kinds, event_position
from sqlsim.reading.lists import one_item_a_row
from sqlsim.reading.options import Options, Staged, advice, refusal
from sqlsim.reading.roles import assign_roles, unused_dates
from sqlsim.reading.sources import ratings_table
from sqlsim.reading.table import Table, Workspace, literal
from sqlsim.reading.times import Times

NAME = "file"  # by which a query reads the source
RESULT = "sqlsim_selected"
MAHOUT_NAMES = ("user_id", "item_id", "rating", "rated_at")  # for a table with no header
FIELDS: dict[str, type[Field]] = {"user": Ids, "item": Ids, "rating": Ratings, "time": Times}
FIELDS["event"] = Kinds


def stage(source: object, connection: duckdb.DuckDBPyConnection, options: Options) -> Staged:
    with Workspace(connection, options) as workspace:
        table = ratings_table(source, workspace)
        if options.query is not None:
            path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else ""
            table = _selected(table, path, options.query, workspace)
        return _staged(table, workspace)


def _staged(table: Table, workspace: Workspace) -> Staged:
    roles = assign_roles(table, workspace.options)
    if "event" not in roles and (at := event_position(table, roles, workspace.options)) is not None:
        roles["event"] = at
    table = one_item_a_row(table, roles["item"], workspace)
    fields = [FIELDS[role](role, position, table, workspace) for role, position in roles.items()]
    table = _parse(table, fields, workspace)
    # Mahout's files leave the rating empty on every line when there is only a time.
    is_mahout = not table.header and table.separator is not None
    optional = ("rating", "time") if is_mahout else ("time",)
    fields = [field for field in fields if field.role not in optional or field.has_values()]
    kinds, goal = fields[-1].sorted_out() if isinstance(fields[-1], Kinds) else ([], ())
    fields = [field for field in fields if goal or field.role != "event"]
    roles = {field.role: field.position for field in fields}
    usable = {field.role: field.is_usable() for field in fields if field.role != "time"}
    kept, other = " AND ".join(usable.values()), "false"
    if goal:  # whose rows alone need a rating
        is_goal = f"{fields[-1].text} IN ({', '.join(map(literal, goal))})"
        kept, other = (
            f"{kept} AND {is_goal}",
            f"{usable['user']} AND {usable['item']} AND NOT {is_goal}",
        )
    # A line of bare separators is a blank line, not a rating that was left out.
    is_row = " OR ".join(field.is_filled() for field in fields) if table.tidied else "true"
    counts = f"count(*), count(*) FILTER ({kept}), count(*) FILTER ({other})"
    read, staged, evidence = fields[0].summary(counts, is_row)
    either = f"({kept} OR {other})" if goal else kept
    final = {it.role: it.final(kept if it.role == "rating" else either) for it in fields}
    pair = f"{final['user']} AS user_id, {final['item']} AS item_id"
    time = f"{final.get('time', 'NULL::TIMESTAMP')} AS rated_at"
    workspace.fetch(
        f"CREATE TEMP VIEW staged AS SELECT {pair},"
        f" {final.get('rating', 'NULL::DOUBLE')} AS rating, {time}"
        f" FROM {PARSED} WHERE {kept if staged < read or table.tidied else 'true'};"
        f" CREATE TEMP VIEW staged_evidence AS SELECT {pair},"
        f" {final.get('event', 'NULL::VARCHAR')} AS kind, {time} FROM {PARSED} WHERE {other}"
    )
    names = table.columns or {role: table.column_name(n) for role, n in roles.items()}
    columns = {field.noun: names[field.role] for field in fields}
    hints = _doubts(table, workspace) if "rating" in columns else ()
    has_rating, is_weight = "rating" in roles, "weight" in columns
    spare = [] if table.columns else [n for n in range(table.width) if n not in roles.values()]
    hints += () if "time" in roles else tuple(unused_dates(table, spare, workspace.options))
    unused = tuple(table.column_name(n) for n in spare if table.header or table.sampled(n))
    left_out = read - staged - evidence
    found = Staged(columns, has_rating, "time" in roles, read, left_out, is_weight, hints, unused)
    return replace(found, kinds=tuple(kinds), goal=goal, evidence=evidence)


def _doubts(table: Table, workspace: Workspace) -> tuple[Remark, ...]:
    """Codes for no rating, which lie outside the scale that the other ratings span."""

    def of_ratings(aggregates: str, where: str = "true") -> Any:
        return workspace.fetch(f"SELECT {aggregates} FROM staged WHERE {where}")[0]

    if workspace.options.missing is not None:
        return ()
    low, high = of_ratings("min(rating), max(rating)")
    for code in sorted({low, high} & {*CODES, -1}, key=abs, reverse=True):
        least, most = of_ratings("min(rating), max(rating)", f"rating <> {code}")
        if least is None or least == most:
            continue
        others = f"every other rating ({least:g} to {most:g})."
        remedy = f"If it stands for no rating, pass `missing={code:g}`."
        if code != -1 and 4 * max(-least, most) < abs(code):
            cause = f"In {table.name}, {code:g} is far from {others}"
            raise refusal(cause, f"{remedy} If it is one, pass `missing=''`.")
        if code == -1 and least >= 0 and most > 2:
            return (Remark(*advice(f"-1 is below {others} {remedy}")),)
    if low == 0 and table.is_matrix and of_ratings("avg((rating = 0)::INT)")[0] > 0.5:
        hint = "Most cells are 0. If that stands for no rating, pass `missing=0`."
        return (Remark(*advice(hint)),)
    return ()


def _parse(table: Table, fields: list[Field], workspace: Workspace) -> Table:
    """Fill the table of parsed cells, and give the quickest way of reading that worked."""
    # Room for text costs a quarter of the time, so only columns whose first rows need it get it.
    for field in fields:
        field.table, field.has_text = table, field.expects_text()
    try:
        if not _scan(table, fields, workspace):
            for field in fields:
                field.has_text = True
            _scan(table, fields, workspace)
    except (duckdb.InvalidInputException, duckdb.ConversionException):
        if table.tidied is None:
            raise
        return _parse(table.tidied(), fields, workspace)
    return table


def _scan(table: Table, fields: list[Field], workspace: Workspace) -> bool:
    """Fill the table of parsed cells, and say whether it holds them all."""
    guesses, stored, losses, nulls = [], [], ["false"], ""
    for field in fields:
        guess, is_trusted = field.cast()
        guesses.append(f"{guess} AS {field.guess}")
        if field.has_text:
            stored.append(f"if({is_trusted}, {field.guess}, NULL) AS {field.value}")
            stored.append(f"if({is_trusted}, NULL, {field.leftover()}) AS {field.text}")
        else:
            stored.append(f"{field.guess} AS {field.value}")
            losses.append(f"({is_trusted}) IS NOT TRUE AND {field.cell} IS NOT NULL")
            nulls += f", NULL::VARCHAR AS {field.text}"
    if not any(field.position == 0 and not field.has_text for field in fields):  # or it is lost
        losses.append(f"if({table.irregular}, error('irregular'), false)")
    lost = workspace.fetch(
        f"CREATE OR REPLACE TEMP TABLE sqlsim_cells AS"
        f" SELECT {', '.join(stored)}, {' OR '.join(losses)} AS is_lost"
        f" FROM (SELECT *, {', '.join(guesses)} FROM {table.scan});"
        f" CREATE OR REPLACE TEMP VIEW {PARSED} AS"
        f" SELECT rowid AS position, *{nulls} FROM sqlsim_cells;"
        f" SELECT 1 FROM sqlsim_cells WHERE is_lost LIMIT 1"
    )
    return not lost


def _selected(table: Table, path: str, query: str, workspace: Workspace) -> Table:
    """The table as the caller's own SELECT leaves it."""
    positions = range(table.width)
    header = table.header or MAHOUT_NAMES * (len(positions) <= len(MAHOUT_NAMES))
    names = [(header[n] if n < len(header) else "") or f"column{n + 1}" for n in positions]
    is_untyped = UNTYPED in table.types
    cells, scan = [f"c{n}" for n in positions], table.scan
    if is_untyped or table.columns:
        cells, scan = _typed(table, names, workspace), PARSED
    quote = DUCKDB.quote
    columns = ", ".join(f"{cell} AS {quote(n)}" for cell, n in zip(cells, names, strict=True))
    own_names = (path, PurePath(path).name, PurePath(path).name.partition(".")[0])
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
        remedy = f"Select FROM {NAME}, whose columns are {', '.join(names)}."
        raise Error(f"The query failed: {cause}. {remedy}") from error
    result = scanned_table(f"the query on {table.name}", RESULT, workspace)
    types = [UNTYPED if is_untyped and kind == "VARCHAR" else kind for kind in result.types]
    if table.columns and result.header == table.header:  # the roles still follow from the shape
        result = replace(result, columns=table.columns)
    return replace(result, types=types, is_json=table.is_json)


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

    fields = [kind(n)(f"column{n}", n, table, workspace) for n in range(table.width)]
    _parse(table, fields, workspace)
    cells = []
    for name, field in zip(names, fields, strict=True):
        field.noun = name
        try:
            cell = f"if({field.is_usable()}, {field.final(field.is_usable())}, NULL)"
        except Error:
            # Whatever role the column gets will judge it. Dates as text would compare wrongly.
            if isinstance(field, Times) and name.lower() in str(workspace.options.query).lower():
                raise
            cell = f"coalesce({field.text}, {field.value}::VARCHAR)"
        cells.append(cell)
    return cells
