"""Results as Markdown tables, and their places on the performance page."""

import re
from pathlib import Path

import psutil

from benchmarks.bench import Result

HEADER = "| Work | sqlsim | Against | Theirs | Theirs / ours |\n| --- | ---: | --- | ---: | ---: |"
BUSY = "| *Timed on a busy machine: the times are long, and the ratios rough* |  |  |  |  |"


def line(result: Result) -> str:
    work, ours, against, theirs, unit = result
    compared = [_amount(theirs, unit), f"{theirs / ours:.3g}"] if theirs else ["", ""]
    return f"| {' | '.join([work, _amount(ours, unit), against, *compared])} |"


def publish(page: Path, section: str, results: list[Result]) -> None:
    """Replace the table that follows the line `<!-- section -->`."""
    is_busy = psutil.getloadavg()[0] > 2 * psutil.cpu_count()
    table = "\n".join([HEADER, *map(line, results), *[BUSY] * is_busy, ""])
    place = re.compile(rf"^(<!-- {section} -->\n)(\|.*\n)*", re.MULTILINE)
    text, places = place.subn(lambda found: found[1] + table, page.read_text(encoding="utf-8"))
    if not places:
        raise LookupError(f"{page} has no line <!-- {section} --> to put the table after.")
    page.write_text(text, encoding="utf-8")


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
