"""Which engine a file gets, and who can open it afterwards."""

import duckdb

import sqlsim
from tests.cases import TEXTBOOK


def test_a_new_duckdb_file_stays_in_the_format_of_version_1(tmp_path):
    path = tmp_path / "films.duckdb"
    sqlsim.load(TEXTBOOK, db=path).close()
    with sqlsim.connect(path) as ratings:
        ratings.similarity().build("top")
    with duckdb.connect(path) as connection:
        [(tags,)] = connection.sql(
            "SELECT tags FROM duckdb_databases() WHERE path NOTNULL"
        ).fetchall()
    assert tags["storage_version"].startswith("v1.")


def test_an_existing_file_is_known_by_its_header_and_not_its_name(tmp_path):
    duckdb.connect(tmp_path / "a.db").close()
    (tmp_path / "b.db").touch()
    for name, header in (("a.db", b"DUCK"), ("b.db", b"SQLite")):
        sqlsim.load([(1, 2), (1, 3)], db=tmp_path / name).close()
        path = (tmp_path / name).rename(tmp_path / f"{name}.duckdb")
        assert header in path.read_bytes()[:16]
        with sqlsim.connect(path) as ratings:
            assert ratings.similarity("jaccard").between(2, 3) == 1
