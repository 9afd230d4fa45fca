"""Run the benchmarks, and print a Markdown table for each: python -m benchmarks --help"""

import os
import tempfile
from pathlib import Path

import click

from benchmarks import builds, processes, serving
from benchmarks.bench import Bench
from benchmarks.report import HEADER, draw, line

USUAL = [
    *(builds.builds, builds.files, builds.real, builds.defaults, builds.surprise, builds.spearman),
    *(builds.evaluation, serving.recommendations, serving.refresh, serving.sql_refresh),
    *(serving.lookups, serving.live, serving.live_defaults),
    *(processes.loading, processes.startup, processes.memory, processes.interrupts),
]
SECTIONS = {section.__name__: section for section in (*USUAL, processes.scale)}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--data", type=FOLDER, help="Real data: ml-latest-small, movietweetings, online-retail."
)
@click.option(
    "--threads", default=os.cpu_count(), show_default=True, help="For each side of a build."
)
@click.option("--keep", type=FOLDER, help="Keep generated data here, for later runs.")
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the `builds` section here.")
def main(sections, data, threads, keep, chart):
    """With no section named, run all but `scale`."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(keep or Path(scratch), threads, data)
        for section in [SECTIONS[name] for name in sections] or USUAL:
            click.echo(f"\n{section.__name__}\n\n{HEADER}")
            results = []
            for result in section(bench):
                results.append(result)
                click.echo(line(result))
            if chart and section is builds.builds:
                draw(results, chart)


main()
