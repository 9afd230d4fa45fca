from dataclasses import dataclass

import duckdb
import pytest

from sqlsim.reading import Options, Staged, read


@dataclass
class Result:
    staged: Staged
    rows: list
    times: list
    types: list


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def stage(connection):
    """Read a source, and give its (user, item, rating) rows and its times in the source's order."""

    def stage(source, **options):
        staged = read(source, connection, Options(**options))
        relation = connection.sql("SELECT user_id, item_id, rating, rated_at FROM staged")
        rows = relation.fetchall()
        types = [str(kind) for kind in relation.types]
        assert types[2:] == ["DOUBLE", "TIMESTAMP"]
        assert len(rows) == staged.read - staged.left_out
        return Result(staged, [row[:3] for row in rows], [row[3] for row in rows], types[:2])

    return stage


@pytest.fixture
def stage_text(stage, tmp_path):
    def stage_text(content, **options):
        path = tmp_path / "ratings.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return stage(path, **options)

    return stage_text
