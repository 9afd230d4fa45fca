"""What the user has put on one of our tables outlasts its rebuilds."""

import pytest

from tests.cases import TEXTBOOK
from tests.embedding.shops import right_table

INDEXES = {
    "sqlite": "SELECT name FROM sqlite_master",
    "duckdb": "SELECT index_name FROM duckdb_indexes()",
    "postgres": "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()",
}


@pytest.mark.parametrize("engine", INDEXES)
@pytest.mark.parametrize("route", [None, "database"])
@pytest.mark.parametrize("change", ["rebuild", "refresh with wider ids"])
def test_indexes_and_grants_stay(database, engine, route, change):
    rows, items = TEXTBOOK, database.ratings(TEXTBOOK).similarity("cosine")
    near = items.build("near", k=3, route=route)
    database.rows("CREATE UNIQUE INDEX backwards ON near (neighbour_id, id)")
    if engine == "postgres":
        database.rows(f"CREATE ROLE {(role := database.name())}; GRANT SELECT ON near TO {role}")
    if change == "rebuild":
        items.build("near", k=3, route=route)
    else:
        rows = [(user, f"sku {item}", rating) for user, item, rating in TEXTBOOK]
        database.rows(f"DROP TABLE {database.table}")
        database.create(["who BIGINT", "what TEXT", "stars FLOAT8"], unique=False)
        database.insert(database.table, rows)
        near.refresh()
    stored = database.rows("SELECT id, rank, neighbour_id, score, overlap FROM near")
    assert sorted(stored) == right_table(rows, "cosine")
    assert ("backwards",) in database.rows(INDEXES[engine])
    if engine == "postgres":
        assert database.rows(f"SELECT has_table_privilege('{role}', 'near', 'SELECT')") == [(True,)]


@pytest.mark.parametrize("engine", ["postgres"])
def test_a_tables_readers_may_read_a_companion_that_it_gains(database):
    items, role = database.ratings(TEXTBOOK).similarity("cosine"), database.name()
    items.build("near")
    database.rows(f"CREATE ROLE {role}; GRANT SELECT ON near TO {role}")
    database.rows("DROP TABLE sqlsim_items_near")
    items.build("near")
    may_read = f"SELECT has_table_privilege('{role}', 'sqlsim_items_near', 'SELECT')"
    assert database.rows(may_read) == [(True,)]
