from tests.embedding.conftest import blank, shop  # noqa: F401
