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
LIKE_A_URL = re.compile(rf"://|(?i:(?:postgres(?:ql)?|mysql|mariadb)(?:\+\w+)?:)|:.*@|{SECRET}")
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


def open_postgres(given: Any) -> Any:
    from sqlsim.engines.postgres_session import Psycopg

    url = parsed(given)
    _refuse_stray_password(url, given if isinstance(given, str) else "")
    driver = _installed(url, "postgres", {"psycopg": "psycopg", "psycopg2": "psycopg2"})
    connect = partial(_connect, driver, _options(url, "postgresql+psycopg2"))
    return backend("postgresql")(ServerPool(lambda: Psycopg(connect(), connect)), driver.Error)


def open_mysql(given: Any) -> Any:
    from sqlsim.engines.mysql import MySQL, Own

    url = parsed(given)
    _refuse_stray_password(url, given if isinstance(given, str) else "")
    if not url.database:
        raise Error("The URL names no database. Write it as mysql://user:password@host/database.")
    driver = _installed(url, "mysql", {"pymysql": "pymysql", "mysqldb": "MySQLdb"})
    options = _options(url, f"mysql+{driver.__name__.lower()}") | {"charset": "utf8mb4"}
    return MySQL(ServerPool(lambda: Own(partial(_connect, driver, options))), driver.Error)


def _options(url: Any, scheme: str) -> dict[str, Any]:
    """As SQLAlchemy reads them, with its way to name several servers: ?host=a:5432&host=b:5433."""
    from sqlalchemy import exc

    with suppress(exc.ArgumentError, ValueError):
        return dict(url.set(drivername=scheme).get_dialect()().create_connect_args(url)[1])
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


def _installed(url: Any, extra: str, modules: dict[str, str]) -> Any:
    """Whatever driver the URL names, either of these will do."""
    for driver in sorted(modules, key=lambda each: each != url.drivername.partition("+")[2]):
        with suppress(ImportError):
            return import_module(modules[driver])
    raise Error(f"This URL needs {next(iter(modules))}. Install sqlsim with its {extra} extra.")


def _connect(module: Any, options: dict[str, Any]) -> Any:
    try:
        connection = module.connect(**options)
    except (module.Error, TypeError, UnicodeError) as error:  # which holds the password
        cause = str(error).strip()
    else:
        if callable(connection.autocommit):
            connection.autocommit(True)
        else:
            connection.autocommit = True
        return connection
    password = str(options.get("password", options.get("passwd", "")))
    if len(password) > 3 and password not in map(options.get, ("user", "dbname", "database", "db")):
        cause = cause.replace(password, "***")
    raise Error(f"Cannot connect to the database: {cause}")
