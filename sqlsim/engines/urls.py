"""Read a database's URL. No message, cause or context ever repeats a part of a mistyped one."""

import os
import re
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.engines.connections import ServerPool
from sqlsim.engines.postgres import Postgres, Psycopg
from sqlsim.errors import Error

SECRET = r"(?i:\b(?:password|passwd|pwd)\s*(?:[=:]|%3D))"
LIKE_A_URL = re.compile(rf"://|(?i:postgres(?:ql)?(?:\+\w+)?:)|:.*@|{SECRET}")
FORM = "postgresql://user:password@host/database"


def refuse_mistyped(target: object) -> None:
    """For what is about to be taken as a file's name, which an error would show."""
    name = os.fspath(target) if isinstance(target, os.PathLike) else target
    if not isinstance(name, str) or os.path.exists(name):  # noqa: PTH110
        return
    if LIKE_A_URL.search(os.path.splitdrive(name)[1]):
        raise Error(
            f"This is no file, and looks like a URL. A database's URL is written {FORM}, with no"
            " space, quote or jdbc: before it. Any other file must be downloaded first."
        )


def parsed(url: Any) -> Any:
    import sqlalchemy as sa

    with suppress(sa.exc.ArgumentError, ValueError):
        return sa.make_url(url)
    raise Error(f"Cannot read the database URL. Write it as {FORM}.")


def open_server(given: Any) -> Database:
    url = parsed(given)
    _refuse_stray_password(url, given if isinstance(given, str) else "")
    options = url.translate_connect_args(username="user", database="dbname")
    options |= {name: ",".join(each) for name, each in url.normalized_query.items()}
    if len(hosts := url.normalized_query.get("host", ())) > 1 or ":" in options.get("host", ""):
        options |= _hosts_and_ports(hosts)
    driver = _installed(url.drivername.partition("+")[2])
    connect = partial(_connect, driver, options)
    return Postgres(ServerPool(lambda: Psycopg(connect(), connect)), driver.Error)


def _hosts_and_ports(hosts: tuple[str, ...]) -> dict[str, str]:
    """SQLAlchemy's way to name several servers: ?host=one:5432&host=two:5433."""
    pairs = [re.fullmatch(r"([^:]*):(\d+)|(.*)", each) for each in hosts]
    if not any(pair and pair[2] for pair in pairs):
        return {}
    return {
        "host": ",".join(pair[1] or pair[3] or "" for pair in pairs if pair),
        "port": ",".join(pair[2] or "" for pair in pairs if pair),
    }


def _refuse_stray_password(url: Any, text: str) -> None:
    """In any part but its own, a password would be in the server's or the driver's message."""
    query = {name: values for name, values in url.normalized_query.items() if name != "user"}
    after = text.partition("://")[2].partition(":")[2].partition("@")[2] if url.password else ""
    if "@" in f"{url.host}{url.database}{after.replace('user=', '&').partition('&')[0]}":
        raise Error("Write any @ or / in the URL's password as %40 or %2F.")
    shown = [url.username, url.host, url.database, *query]
    shown += [value for name in query if "password" not in name for value in query[name]]
    is_garbled = re.search(r"[;/\s]", url.username or "") or re.search(r"[;\s]", url.host or "")
    if is_garbled or any(re.search(SECRET, part or "") for part in shown):
        raise Error(f"Cannot read the database URL. Write it as {FORM}.")


def _installed(named: str) -> Any:
    """Whatever driver the URL names, either of these will do."""
    for driver in ("psycopg2", "psycopg") if named == "psycopg2" else ("psycopg", "psycopg2"):
        with suppress(ImportError):
            return import_module(driver)
    raise Error("PostgreSQL needs psycopg. Install sqlsim with its postgres extra.")


def _connect(module: Any, options: dict[str, Any]) -> Any:
    try:
        connection = module.connect(**options)
    except (module.Error, UnicodeError) as error:  # which holds the connection's password
        cause = str(error).strip()
    else:
        connection.autocommit = True
        return connection
    if len(password := str(options.get("password", ""))) > 3 and password not in (
        options.get("user"),
        options.get("dbname"),
    ):
        cause = cause.replace(password, "***")
    raise Error(f"Cannot connect to the database: {cause}")
