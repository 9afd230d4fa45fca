"""Write this version's databases, for later versions to open: python -m tests.released.make.

Run it when a migration is added. It never replaces the files of an earlier format.
"""

import gzip
import tempfile
from pathlib import Path

import sqlsim
from sqlsim.store import migrations
from tests.cases import TEXTBOOK

EVENTS = [(*row, 100 + at) for at, row in enumerate(TEXTBOOK)]


def of_ratings(file):
    with sqlsim.load([(1, 101, 1.0, 50), *EVENTS], db=file) as ratings:  # with a repeat
        users = ratings.similarity("pearson", of="users", shrinkage=2)
        users.build("similar_users", k=2)
        users.create_view("user_shrunk")
        ratings.similarity().build("similar_items").recommend_all("lists")
        ratings.recommender().build("picks").recommend_all("picked", n=2)


def of_signals(file):
    rows = [(user, item, "buy" if stars > 2.5 else "view", at) for user, item, stars, at in EVENTS]
    titles = {101: "red teapot", 102: "green tea", 108: "blue teapot"}
    columns = {"user": 1, "item": 2, "event": 3, "time": 4}
    with sqlsim.load(rows, db=file, **columns, goal="buy", attributes=titles) as events:
        events.similarity(by="attributes").build("alike")
        events.recommender().build("picks").recommend_all("picked", n=3)


if __name__ == "__main__":
    for name, make in ("format", of_ratings), ("signals", of_signals):
        for suffix in ("db", "duckdb"):
            with tempfile.TemporaryDirectory() as folder:
                make(file := Path(folder, f"{name}-{migrations.known()[-1].version}.{suffix}"))
                with Path(__file__).with_name(f"{file.name}.gz").open("xb") as kept:
                    kept.write(gzip.compress(file.read_bytes(), mtime=0))
