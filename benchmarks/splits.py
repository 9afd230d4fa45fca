"""The figures of docs/quality.md: python -m benchmarks.splits DATA_FOLDER."""

import sys
from pathlib import Path

import duckdb

import sqlsim
from benchmarks.bench import REAL

ORDER_LINES = {
    "query": "FROM file WHERE quantity > 0",
    "user": "customer_id",
    "item": "sku",
    "time": "ordered_at",
}
FILES = {
    "online-retail/order_lines.parquet": ORDER_LINES,
    "movietweetings/ratings.dat": {},
    "ml-latest-small/ratings.csv": {},
}


def show(title, ratings, *models, **options):
    print(f"\n{title}, {options.get('split', 'every fifth row')}")
    print(ratings.evaluate(*models, **options), flush=True)


def by_each_split(folder):
    for file, options in FILES.items():
        with sqlsim.load(Path(folder, file), **options) as ratings:
            show(file, ratings, split="time")
            show(file, ratings, split="latest", only="lists")
            show(file, ratings, split="kfold", only="lists")
            if options:
                show(f"{file}, with repeats", ratings, split="time", repeats=True)


def by_every_fifth_row(folder):
    for name, query in REAL.items():
        rated = name != "online-retail"
        order = "" if rated else " ORDER BY 1, 2"
        rows = duckdb.sql(query.format(folder.replace("'", "''")) + order).fetchall()
        for width in (3, 2) if rated else (2,):
            data = [row[:width] for row in rows]
            named = "pearson_baseline" if width == 3 else "cosine"
            with sqlsim.load(data) as ratings:
                for of, metrics in (("items", [None, named]), ("users", [None])):
                    title = f"{name}, {of}, ratings {'used' if width == 3 else 'ignored'}"
                    show(title, ratings, metrics, of, test=data[::5])


if __name__ == "__main__":
    by_each_split(sys.argv[1])
    by_every_fifth_row(sys.argv[1])
