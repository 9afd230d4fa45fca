"""Read a database's URL. No message, cause or context ever repeats a part of a mistyped one."""

import os
import re
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from sqlsim.engines import backend
from sqlsim.engines.pools import ServerPool
from sqlsim.errors import Error

SECRET = r"(?i:\b(?:password|passwd|pwd)\s*(?:[=:]|%3D))"
LIKE_A_URL = re.compile(rf"://|(?i:postgres(?:ql)?(?:\+\w+)?:)|:.*@|{SECRET}")
FORM = "postgresql://user:password@host/database"
UNREADABLE = f"Cannot read the database URL. Write it as {FORM}."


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
    raise Error(UNREADABLE)


def open_server(given: Any) -> Any:
    from sqlsim.engines.postgres_session import Psycopg

    url = parsed(given)
    _refuse_stray_password(url, given if isinstance(given, str) else "")
    driver = _installed(url.drivername.partition("+")[2])
    connect = partial(_connect, driver, _options(url))
    return backend("postgresql")(ServerPool(lambda: Psycopg(connect(), connect)), driver.Error)


def _options(url: Any) -> dict[str, Any]:
    """As SQLAlchemy reads them, with its way to name several servers: ?host=a:5432&host=b:5433."""
    from sqlalchemy import exc
    from sqlalchemy.dialects.postgresql import psycopg2

    with suppress(exc.ArgumentError, ValueError):
        return dict(psycopg2.dialect().create_connect_args(url)[1])  # type: ignore[no-untyped-call]
    raise Error(UNREADABLE)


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
        raise Error(UNREADABLE)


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
