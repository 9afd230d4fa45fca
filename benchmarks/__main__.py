"""Run the benchmarks, and print a Markdown table for each: python -m benchmarks --help"""

import os
import tempfile
import time
from pathlib import Path

import click

from benchmarks import builds, features, pages, processes, serving
from benchmarks.bench import Bench
from benchmarks.report import header, line, publish
from benchmarks.summary import summary

DETAILS = [
    *(processes.commands, builds.text_ids, builds.metrics, builds.sqlite, builds.classics),
    *(serving.lookups, pages.pages, features.features, serving.live, serving.live_defaults),
    *(processes.startup, processes.loading, processes.memory, processes.scale, processes.wide),
]
SECTIONS = {section.__name__: section for section in (summary, *DETAILS)}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--data", type=FOLDER, help="Real data, as docs/performance.md lists it.")
@click.option(
    "--threads", default=os.cpu_count(), show_default=True, help="For each side of a build."
)
@click.option("--keep", type=FOLDER, help="Keep generated data here, for later runs.")
@click.option("--page", type=FILE, help="Rewrite each section's table on this page.")
def main(sections, data, threads, keep, page):
    """With no section named, run `summary`."""
    if page and not data:
        raise click.UsageError("--page needs --data, or the page would lose its real data's rows.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(keep or Path(scratch), threads, data)
        for section in [SECTIONS[name] for name in sections] or [summary]:
            click.echo(f"\n{section.__name__}\n")
            started, results = time.perf_counter(), []
            for result in section(bench):
                if not results:
                    click.echo(header(result))
                results.append(result)
                click.echo(line(result))
            click.echo(f"\nTook {time.perf_counter() - started:.0f} s.")
            if page:
                publish(page, section.__name__, results)


main()
