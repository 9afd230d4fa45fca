"""Results as Markdown tables, and their places on the performance page."""

import re
from pathlib import Path

import psutil

from benchmarks.bench import Result

BUSY = "| *Timed on a busy machine: the times are long, and the ratios rough* |"


def header(kind=Result) -> str:
    rules = (":" * (title not in ("Work", "Against")) for title in kind.titles)
    return _row(kind.titles) + "\n" + _row(f"---{rule}" for rule in rules)


def line(result) -> str:
    """Of a race, or of a work and its times."""
    if not isinstance(result, Result):
        return _row([result.work, *(_amount(each, "s") if each else "" for each in result[1:])])
    work, ours, against, theirs, unit = result
    compared = [_amount(theirs, unit), f"{theirs / ours:.3g}"] if theirs else ["", ""]
    return _row([work, _amount(ours, unit), against, *compared])


def publish(page: Path, section: str, results: list) -> None:
    """Replace the table that follows the line `<!-- section -->`."""
    is_busy = psutil.getloadavg()[0] > 2 * psutil.cpu_count()
    table = "\n".join([header(results[0]), *map(line, results), *[BUSY] * is_busy, ""])
    place = re.compile(rf"^(<!-- {section} -->\n)(\|.*\n)*", re.MULTILINE)
    text, places = place.subn(lambda found: found[1] + table, page.read_text(encoding="utf-8"))
    if not places:
        raise LookupError(f"{page} has no line <!-- {section} --> to put the table after.")
    page.write_text(text, encoding="utf-8")


def _row(cells) -> str:
    return f"| {' | '.join(cells)} |"


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
