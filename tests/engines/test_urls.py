"""A URL that is mistyped gets an error, and its password is nowhere in it."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main
from tests.cases import TEXTBOOK

SECRET = "hunter2"
# Whatever a slip makes of these, the only server that they name is a socket in an empty folder.
MISTYPED = [
    " postgresql://shop:hunter2@/shop?host={}",
    "\ufeffpostgresql://shop:hunter2@/shop?host={}",
    "'postgresql://shop:hunter2@/shop?host={}'",
    '"postgres://shop:hunter2@/shop?host={}"',
    "DATABASE_URL=postgresql://shop:hunter2@/shop?host={}",
    "jdbc:postgresql:///shop?user=shop&password=hunter2&host={}",
    "postgresql:/shop:hunter2@/shop?host={}",
    "postgresql//shop:hunter2@/shop?host={}",
    "postgresql:shop:hunter2@/shop?host={}",
    "shop:hunter2@/shop?host={}",
    "postgress://shop:hunter2@/shop?host={}",
    "postgresql:///shop:hunter2@/shop?host={}",
    "postgresql://shop;hunter2@/shop?host={}",
    "postgresql://shop:hunter2/shop?host={}",
    "postgresql://shop:x@hunter2@/shop?host={}",
    "postgresql://shop@/shop&password=hunter2?host={}",
    "postgresql://shop@/shop?sslmode=disable?password=hunter2&host={}",
    "postgresql://shop@/shop?pasword=hunter2&host={}",
    "postgresql://shop:hunter2@/shop?host={}",
    "sqlite://shop:hunter2@/?host={}",
    "mysql://shop:hunter2@/shop?unix_socket={}",
    "mysql:/shop:hunter2@/shop?unix_socket={}",
    "mariadb://shop:hunter2@/shop?unix_socket={}&pasword=hunter2",
    "host={} password=hunter2",
    "Host={};Password = hunter2",
]


def everything_in(error):
    """Also what a traceback leaves out, since error trackers follow it."""
    if error is None:
        return ""
    held = getattr(getattr(error, "pgconn", None), "password", "")
    return f"{error!r} {held} {everything_in(error.__cause__)} {everything_in(error.__context__)}"


@pytest.mark.parametrize("url", MISTYPED)
def test_no_error_holds_the_password(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = url.format(tmp_path)
    for attempt in (
        lambda: sqlsim.connect(url),
        lambda: sqlsim.connect(Path(url)),
        lambda: sqlsim.load(TEXTBOOK[:1], db=url),
        lambda: sqlsim.load(url),
    ):
        with pytest.raises(sqlsim.Error) as raised:
            attempt()
        assert SECRET not in everything_in(raised.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("url", MISTYPED[::3])
def test_no_command_prints_the_password(url, tmp_path):
    for command in (["status"], ["build"], ["neighbours", "--item", "1"], ["inspect"]):
        arguments = [command[0], url.format(tmp_path), *command[1:]] + ["near"] * (
            "build" in command
        )
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code
        assert result.output
        assert SECRET not in result.output


def test_a_database_that_we_do_not_serve_gets_the_way_forward(tmp_path):
    with pytest.raises(sqlsim.Error, match=r"does not run in Oracle.*sqlsim\.load"):
        sqlsim.connect(f"oracle://shop@/shop?unix_socket={tmp_path}")
