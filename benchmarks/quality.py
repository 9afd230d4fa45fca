"""Accuracy of the defaults on real data: python -m benchmarks.quality DATA_FOLDER.

Rows 0, 5, 10, ... are held out.
"""

import sys

import duckdb

import sqlsim
from benchmarks.bench import REAL


def main(folder):
    for name, query in REAL.items():
        rated = name != "online-retail"
        order = "" if rated else " ORDER BY 1, 2"
        rows = duckdb.sql(query.format(folder.replace("'", "''")) + order).fetchall()
        for width in (3, 2) if rated else (2,):
            data = [row[:width] for row in rows]
            named = ["pearson_baseline"] if width == 3 else ["cosine"]
            with sqlsim.load(data) as ratings:
                for of, metrics in (("items", [None, *named]), ("users", [None])):
                    print(f"\n{name}, {of}, ratings {'used' if width == 3 else 'ignored'}")
                    print(ratings.evaluate(metrics, of, test=data[::5]))


if __name__ == "__main__":
    main(sys.argv[1])
