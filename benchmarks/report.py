"""Results as rows of a Markdown table, and as a chart."""

from pathlib import Path

from benchmarks.bench import Result

HEADER = (
    "| Work | sqlsim | Against | Theirs | Theirs / ours | Target |\n"
    "| --- | ---: | --- | ---: | ---: | --- |"
)


def line(result: Result) -> str:
    work, ours, against, theirs, target, unit = result
    cells = [work, _amount(ours, unit), against, "", "", ""]
    if theirs:
        cells[3:5] = _amount(theirs, unit), f"{theirs / ours:.3g}"
    if theirs and target:
        cells[5] = f"{target:.2g}" + (", **missed**" if theirs / ours < target else "")
    return f"| {' | '.join(cells)} |"


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def draw(results: list[Result], path: Path) -> None:
    """How many times faster each build is than the fastest peer's."""
    from matplotlib.figure import Figure

    speedups: dict[str, dict[str, float]] = {}
    for result in results:
        work, where = result.work.split("; ")
        speedups.setdefault(work.split("`")[1], {})[where] = result.theirs / result.ours
    figure = Figure((9, 3.4), layout="constrained")
    axes = figure.subplots()
    width = 0.8 / len(speedups)
    for place, (metric, found) in enumerate(speedups.items()):
        positions = [at - 0.4 + (place + 0.5) * width for at in range(len(found))]
        bars = axes.bar(positions, list(found.values()), width, label=metric)
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set_xticks(range(len(found)), list(found))
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_ylabel("times faster than the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(ncols=len(speedups), loc="outside upper center", frameon=False)
    figure.savefig(path, dpi=110)
