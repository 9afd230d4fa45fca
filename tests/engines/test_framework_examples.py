"""The Django and FastAPI shops run, on SQLite and on PostgreSQL."""

import os
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import sqlsim

pytestmark = pytest.mark.parametrize("engine", ["sqlite", "postgres"])
EXAMPLES = Path(__file__).parents[2] / "examples"
SALES = """SELECT customer_id, sku FROM order_lines JOIN orders ON orders.id = order_id
    WHERE quantity > 0"""


def test_the_django_shop_passes_its_own_tests(engine, request, tmp_path):
    pytest.importorskip("django")
    settings = {"PGDATABASE": ""}
    if engine == "postgres":
        host = str(request.getfixturevalue("postgres_server").folder)
        settings = {"PGDATABASE": "postgres", "PGUSER": "postgres", "PGHOST": host}
    command = [sys.executable, EXAMPLES / "django_shop/manage.py", "test", "shop"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"Ran 2 tests" in done.stderr


def test_the_fastapi_shop_serves_its_pages(engine, database, tmp_path, monkeypatch):
    testclient = pytest.importorskip("fastapi.testclient")
    script = (EXAMPLES / "shop/shop.sql").read_text()
    if engine == "postgres":
        import psycopg

        database.rows(f"CREATE DATABASE {(name := database.name())}")
        url = database.server.url(database=name)
        with psycopg.connect(url) as connection:
            connection.execute(script)
    else:
        url = f"sqlite:///{tmp_path}/shop.db"
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.executescript(script)
    with sqlsim.connect(url, query=SALES, user="customer_id", item="sku") as sales:
        sales.recommender().build("picks")
    driver = "asyncpg" if engine == "postgres" else "aiosqlite"
    monkeypatch.setenv("SHOP_URL", url.replace("://", f"+{driver}://"))
    app = runpy.run_path(str(EXAMPLES / "fastapi_shop/app.py"))["app"]
    with testclient.TestClient(app) as client:
        assert set(client.get("/products/teapot").json()[:2]) == {"tea", "cup"}
        assert set(client.get("/customers/7").json()[:2]) == {"Hand grinder", "Mug"}
        assert len(client.get("/customers/1000").json()) == 3
