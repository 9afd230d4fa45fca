from pathlib import Path

import pytest

from tests.databases import ENGINES


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder with ml-latest-small and other real data")


@pytest.fixture(scope="session")
def shared_data(request):
    folder = request.config.getoption("--data")
    if not folder or not folder.is_dir():
        pytest.skip("needs real data: pass --data FOLDER")
    return folder.absolute()


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def database(engine, tmp_path):
    application = ENGINES[engine](tmp_path)
    yield application
    application.close()
