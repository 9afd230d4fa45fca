"""Ratings for the tests: published cases with known answers, and seeded random ones.

`mahout.json` holds the figures of Apache Mahout's similarity tests (Apache License 2.0), under our
metric names. `textbook.csv` is the running example of Mahout in Action (Owen et al., 2011).
"""

import csv
import json
import random
from pathlib import Path

HERE = Path(__file__).parent

MAHOUT = json.loads((HERE / "mahout.json").read_text())
TEXTBOOK = [
    (int(row["user"]), int(row["item"]), float(row["rating"]))
    for row in csv.DictReader((HERE / "textbook.csv").read_text().splitlines())
]
HALF_STARS = [step / 2 for step in range(1, 11)]


def random_ratings(seed, values=HALF_STARS, users=9, items=11):
    """Rows of (user, item, rating), with profiles from nearly empty to nearly full."""
    rng = random.Random(seed)
    return [
        (user, 100 + item, rng.choice(values))
        for user in range(1, users + 1)
        for item in sorted(rng.sample(range(1, items + 1), rng.randint(1, items - 1)))
    ]


def without_ratings(rows):
    return [row[:2] for row in rows]
