import shutil

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import Shop


@pytest.fixture
def blank(engine, tmp_path):
    """A database with nothing in it."""
    shop = Shop(engine, tmp_path)
    yield shop
    shop.close()


@pytest.fixture(scope="session")
def loaded_files(tmp_path_factory):
    """A file for each engine, made once: a load renders every ready view."""
    shops = [Shop(engine, tmp_path_factory.mktemp("loaded")) for engine in ("sqlite", "duckdb")]
    for each in shops:
        sqlsim.load(TEXTBOOK, db=each.path).close()
    return {each.engine: each.path for each in shops}


@pytest.fixture
def ratings(blank, loaded_files):
    """The textbook's ratings, as `load` leaves them in the blank database."""
    shutil.copy(loaded_files[blank.engine], blank.path)
    return sqlsim.connect(blank.connection)


@pytest.fixture
def shop(blank):
    """The textbook's ratings in the table `reviews`."""
    return blank.create()
