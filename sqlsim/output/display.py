"""Rows as an aligned table, for a terminal or a notebook."""

import html
import unicodedata
from collections.abc import Sequence
from typing import Any

MOST_SHOWN = 50  # in a notebook or a repr
WIDEST_LINE, WIDEST_TITLE = 120, 45  # of a list with reasons

Row = Sequence[Any]


def text_table(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """Numbers align to the right, and everything else to the left."""
    lines = [[shown(value) for value in row] for row in (columns, *rows)]
    for at, values in enumerate(zip(columns, *rows, strict=True)):
        width = max(_width(line[at]) for line in lines)
        is_numeric = any(type(value) in (int, float) for value in values)
        for line in lines:
            padding = " " * (width - _width(line[at]))
            line[at] = padding + line[at] if is_numeric else line[at] + padding
    return "\n".join("  ".join(line).rstrip() for line in lines)


def list_table(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """With as many reasons as a line has room for. Their titles stand in for their ids."""
    lines = [dict(zip(columns, row, strict=True)) for row in rows]
    columns = [name for name in columns if name != "because_titles"]
    for line in lines:
        line["title"] = line.get("title") and _cut(line["title"], WIDEST_TITLE)
    others = [[line[name] if name != "because" else "" for name in columns] for line in lines]
    taken = max(map(len, text_table(columns, others).splitlines())) - len("because")
    room = max(20, WIDEST_LINE - taken)
    for line in lines:
        reasons = line.get("because_titles", line["because"])
        while isinstance(reasons, tuple) and len(reasons) > 1 and len(shown(reasons)) > room:
            reasons = reasons[:-1]
        line["because"] = _cut(shown(reasons), room)
    return text_table(columns, [[line[name] for name in columns] for line in lines])


def html_table(columns: Sequence[str], rows: Sequence[Row]) -> str:
    def line(tag: str, row: Row) -> str:
        cells = (f"<{tag}>{html.escape(shown(value))}</{tag}>" for value in row)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows[:MOST_SHOWN])
    more = f"<p>{len(rows) - MOST_SHOWN:,} more rows</p>" if len(rows) > MOST_SHOWN else ""
    # The classes keep Jupyter and MathJax from reading "$5 or $6" as a formula.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>{more}"
    )


def shown(value: object) -> str:
    """A value on one line. Control characters are spelled out, or they would drive a terminal."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e12 else f"{value:.3e}"
    if isinstance(value, tuple | list):
        parts = [shown(each) for each in value]
        return ("; " if any("," in part for part in parts) else ", ").join(parts)
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in plain(value)
    )


def plain(value: object) -> str:
    """An id of any type as text."""
    return value.hex() if isinstance(value, bytes) else str(value)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def _width(text: str) -> int:
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
