"""Rows as an aligned table, for a terminal or a notebook."""

import html
import unicodedata
from collections.abc import Sequence
from typing import Any

MOST_SHOWN = 50  # in a notebook or a repr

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


def _width(text: str) -> int:
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
