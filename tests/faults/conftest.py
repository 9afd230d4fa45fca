from tests.embedding.conftest import blank, loaded_files, ratings, shop  # noqa: F401
