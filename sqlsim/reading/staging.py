"""Scan a table once, check its values, and leave the ratings as `staged`."""

from collections.abc import Callable

import duckdb

from sqlsim.errors import Remark
from sqlsim.reading import Staged
from sqlsim.reading.fields import PARSED, Field
from sqlsim.reading.identifiers import Ids
from sqlsim.reading.numbers import Ratings
from sqlsim.reading.roles import assign_roles, column_name
from sqlsim.reading.table import Table, Workspace
from sqlsim.reading.times import Times

FIELDS: dict[str, type[Field]] = {"user": Ids, "item": Ids, "rating": Ratings, "time": Times}


def stage(table: Table, workspace: Workspace) -> Staged:
    roles = assign_roles(table, workspace.options)

    def fields_of(table: Table) -> list[Field]:
        return [FIELDS[role](role, position, table, workspace) for role, position in roles.items()]

    fields = parse(table, fields_of, workspace)
    table = fields[0].table
    # Mahout's files leave the rating empty on every line when there is only a time.
    is_mahout = table.header is None and table.separator is not None
    optional = ("rating", "time") if is_mahout else ("time",)
    fields = [field for field in fields if field.role not in optional or field.has_values()]
    roles = {field.role: field.position for field in fields}
    kept = " AND ".join(field.is_usable() for field in fields if field.role != "time")
    # A line of bare separators is a blank line, not a rating that was left out.
    is_row = " OR ".join(field.is_filled() for field in fields) if table.tidied else "true"
    read, staged = fields[0].summary(f"count(*), count(*) FILTER ({kept})", is_row)
    final = {field.role: field.final(kept) for field in fields}
    workspace.connection.execute(
        f"CREATE TEMP VIEW staged AS SELECT {final['user']} AS user_id, {final['item']} AS item_id,"
        f" {final.get('rating', 'NULL::DOUBLE')} AS rating,"
        f" {final.get('time', 'NULL::TIMESTAMP')} AS rated_at"
        f" FROM {PARSED} WHERE {kept if staged < read or table.tidied else 'true'}"
    )
    names = table.columns or {role: column_name(table, n) for role, n in roles.items()}
    columns = {field.noun: names[field.role] for field in fields}
    hints = tuple(Remark(*hint) for field in fields for hint in field.doubts())
    has_rating, is_weight = "rating" in roles, "weight" in columns
    return Staged(columns, has_rating, "time" in roles, read, read - staged, is_weight, hints)


def parse(
    table: Table, fields_of: Callable[[Table], list[Field]], workspace: Workspace
) -> list[Field]:
    """Fill the table of parsed cells, by the quickest way of reading that the source allows."""
    fields = fields_of(table)
    # Room for text costs a quarter of the time, so only columns whose first rows need it get it.
    for field in fields:
        field.has_text = field.expects_text()
    try:
        if not _scan(table, fields, workspace):
            for field in fields:
                field.has_text = True
            _scan(table, fields, workspace)
    except (duckdb.InvalidInputException, duckdb.ConversionException):
        if table.tidied is None:
            raise
        return parse(table.tidied(), fields_of, workspace)
    return fields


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
    lost = workspace.connection.execute(
        f"CREATE OR REPLACE TEMP TABLE sqlsim_cells AS"
        f" SELECT {', '.join(stored)}, {' OR '.join(losses)} AS is_lost"
        f" FROM (SELECT *, {', '.join(guesses)} FROM {table.scan});"
        f" CREATE OR REPLACE TEMP VIEW {PARSED} AS"
        f" SELECT rowid AS position, *{nulls} FROM sqlsim_cells;"
        f" SELECT 1 FROM sqlsim_cells WHERE is_lost LIMIT 1"
    ).fetchall()
    return not lost
