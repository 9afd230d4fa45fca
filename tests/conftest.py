import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.databases import ENGINES
from tests.servers import mariadb_server, mysql_server, postgres_server, spark  # noqa: F401

SERVERS = {"postgres": "postgres_server", "spark": "spark"}
SERVERS |= {"mariadb": "mariadb_server", "mysql": "mysql_server"}
# The long suites, which a bare `pytest` leaves out. Naming a path, or any --with, runs them.
SLOW = ("embedding/", "evaluation/", "faults/", "learned/")
SLOW += ("cli/test_manners", "kernel/test_routes", "metrics/test_conformance")


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder with ml-latest-small and other real data")
    parser.addoption("--rewrite-docs", action="store_true", help="write in what examples print")
    parser.addoption("--postgres-bin", type=Path, help="folder with another version's initdb")
    parser.addoption(
        "--with",
        action="append",
        default=[],
        choices=[*SERVERS, "slow"],
        dest="servers",
        help="also run the long suites, or test this engine and fail if it cannot start",
    )


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the processes that the tests start.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    is_bare = config.args_source is config.ArgsSource.TESTPATHS and not config.getoption("servers")
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")
            if is_bare:
                item.add_marker(pytest.mark.skip("the long suites run with --with slow"))
        engine = getattr(item, "callspec", None) and item.callspec.params.get("engine")
        for server, fixture in SERVERS.items():
            if engine == server or fixture in item.fixturenames:
                item.add_marker(server)
                if server not in config.getoption("servers"):
                    item.add_marker(pytest.mark.skip(f"{server} is tested with --with {server}"))


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(each.longrepr[2] for each in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} {reason}")


@pytest.fixture(scope="session")
def shared_data(request):
    folder = request.config.getoption("--data")
    if not folder or not folder.is_dir():
        pytest.skip("needs real data: pass --data=FOLDER")
    return folder.absolute()


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def database(engine, request):
    application = ENGINES[engine](request)
    yield application
    application.close()
