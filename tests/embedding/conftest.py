import pytest

from tests.embedding.shops import Shop


@pytest.fixture
def blank(engine, tmp_path):
    """A database with nothing in it."""
    shop = Shop(engine, tmp_path)
    yield shop
    shop.close()


@pytest.fixture
def shop(blank):
    """The textbook's ratings in the table `reviews`."""
    return blank.create()
