"""Engines, drivers and paths that are not the usual ones."""

import sqlite3
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import sqlsim
from sqlsim.engines import sqlite
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, check, on_sqlite, right_table


def test_an_old_sqlite_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(sqlsim.Error, match=r"needs SQLite 3\.35.*3\.31\.1"):
        sqlsim.load(TEXTBOOK, db=tmp_path / "films.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\share\a b.db"), "file:////nas/share/a%20b.db"),
        (PureWindowsPath(r"C:\data\a.db"), "file:///C:/data/a.db"),
        (PurePosixPath("/data/50%?#.db"), "file:///data/50%25%3F%23.db"),
    ],
)
def test_a_uri_has_no_host(path, uri):
    assert sqlite.uri_of(path) == uri


@on_sqlite
def test_text_ids_compare_by_bytes_under_case_sensitive_like(blank):
    rows = [(user, "aAbBcCd"[item - 101], rating) for user, item, rating in TEXTBOOK]
    blank.create("reviews (customer_id INTEGER, sku TEXT COLLATE NOCASE, stars DOUBLE)", rows)
    blank.rows("PRAGMA case_sensitive_like = true")
    check(blank.ratings(), rows)


@on_sqlite
@pytest.mark.skipif(sys.version_info < (3, 12), reason="sqlite3 has autocommit from Python 3.12")
@pytest.mark.parametrize("autocommit", [False, True])
@pytest.mark.parametrize("bind", ["engine", "idle session", "session"])
def test_a_build_lasts_under_either_autocommit(shop, autocommit, bind):
    import sqlalchemy as sa
    from sqlalchemy.orm import Session

    engine = sa.create_engine(f"sqlite:///{shop.path}", connect_args={"autocommit": autocommit})
    with closing(Session(engine)) as session:
        if bind == "session":
            session.begin()
        ratings = sqlsim.connect(engine if bind == "engine" else session, "reviews", **COLUMNS)
        ratings.similarity("cosine").build("top", k=3)
        if bind == "session":
            session.commit()
    engine.dispose()
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")
