"""Write this version's databases, for later versions to open: python -m tests.released.make.

Run it when a migration is added. It never replaces the files of an earlier format.
"""

import gzip
import tempfile
from pathlib import Path

import sqlsim
from sqlsim.store import migrations
from tests.cases import TEXTBOOK

if __name__ == "__main__":
    for suffix in ("db", "duckdb"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"format-{migrations.known()[-1].version}.{suffix}")
            events = [(*row, 100 + at) for at, row in enumerate(TEXTBOOK)]
            with sqlsim.load([(1, 101, 1.0, 50), *events], db=file) as ratings:  # with a repeat
                users = ratings.similarity("pearson", of="users", shrinkage=2)
                users.build("similar_users", k=2)
                users.create_view("user_shrunk")
                ratings.similarity().build("similar_items").recommend_all("lists")
                ratings.recommender().build("picks").recommend_all("picked", n=2)
            with Path(__file__).with_name(f"{file.name}.gz").open("xb") as kept:
                kept.write(gzip.compress(file.read_bytes(), mtime=0))
