"""Times are only ever compared. Text sorts by time if it starts with its year, and every row has
its digits in the same places."""

import re
from collections.abc import Iterator
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.query.plans import Plan
from sqlsim.source.dataset import ALL, Dataset, Values

SORTABLE = re.compile(r"(?a) *(\d+(\.\d+)?|\d{4}[\w :./+-]*)(?<![AaPp][Mm])")
ZONED = re.compile(r"(.*:\d\d(?:\.\d+)?)( ?[-+A-Z].*)")
FRACTION = re.compile(r"(^0+|:00)\.0+$")


def refuse_unordered_times(data: Dataset, plan: Plan = ALL, values: Values | None = None) -> None:
    """Of the rows that the plan's answer rests on."""
    schema = data.schema
    if not (schema.time_kind == "text" and schema.reads_time):
        return
    odd = odd_times(data, plan, values)
    if odd and not schema.keeps_time:  # then times only choose between a pair's ratings
        odd = odd_times(data, plan, values, "checks.contested")
    if odd:
        beside = f" beside {odd[0]!r}" * (len(odd) > 1)
        raise Error(
            f"The times include {odd[-1]!r}, which does not sort by time{beside}. Turn them into"
            " dates or numbers in a query, or leave them out with ",
            Option("time", False),
            ".",
        )


def odd_times(
    data: Dataset, plan: Plan = ALL, values: Values | None = None, step: str = "needed"
) -> list[Any]:
    """A time that cannot be sorted, or two that cannot be sorted together, or none."""
    earlier: list[Any] = []
    parts = [step, *["evidence"] * data.schema.carries_evidence]
    times = (f"SELECT rated_at FROM ({data.sql(each, plan)}) AS part" for each in parts)
    for time in _one_of_each_shape(data, f"({' UNION ALL '.join(times)})", values):
        if not (isinstance(time, int | float) or (type(time) is str and SORTABLE.fullmatch(time))):
            return [time]
        for other in earlier:
            if not (type(time) is type(other) is str and _sort_together(time, other)):
                return [other, time]
        earlier.append(time)
    return []


def _one_of_each_shape(data: Dataset, rows: str, values: Values | None) -> Iterator[Any]:
    """On SQLite a column may hold numbers too, which come before all text."""
    unlike = f"SELECT rated_at FROM {rows} AS timed WHERE rated_at IS NOT NULL"
    while (time := data.db.value(f"{unlike} LIMIT 1", values)) is not None:
        yield time
        if isinstance(time, str):
            local, zone = _shape(time)
            pattern = "".join(f"[{each}]" for each in local).replace("0", "0-9")
            pattern += "".join(f"[{each}]" for each in zone)
            fits = data.db.dialect.fits.format("rated_at", pattern)
            unlike += f" AND NOT ({fits} AND rated_at >= '')"
        else:
            unlike += " AND rated_at >= ''"


def _shape(time: str) -> tuple[str, str]:
    """With 0 for each digit, and then its zone as it is."""
    local, zone = zoned.groups() if (zoned := ZONED.fullmatch(time)) else (time, "")
    return re.sub(r"\d", "0", local), zone


def _sort_together(a: str, b: str) -> bool:
    """One may be more exact than the other: a date and a moment, or a longer fraction."""
    (short, zone), (long, other_zone) = sorted(map(_shape, (a, b)))
    has_wider_number = long.startswith(f"{short}0") and not FRACTION.search(short)
    in_one_zone = zone == other_zone or ":" not in short
    return long.startswith(short) and in_one_zone and not has_wider_number
