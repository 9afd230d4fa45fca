"""Tenants in schemas of their own, with a shared schema further along the search path."""

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import right_list, right_table

pytestmark = pytest.mark.parametrize("engine", ["duckdb", "postgres"])
COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
THEIRS = [(user, item, 6 - rating) for user, item, rating in TEXTBOOK[3:]]


class Tenants:
    def __init__(self, database):
        self.database, self.rows = database, database.rows
        self.shared, self.acme = database.name(), f"Acme {database.name()}"
        for schema, rows in ((self.shared, TEXTBOOK), (self.acme, THEIRS)):
            self.rows(f'CREATE SCHEMA "{schema}"')
            self.rows(f'CREATE TABLE "{schema}".reviews (who INT, what INT, stars FLOAT8)')
            database.insert(f'"{schema}".reviews', rows)
        self.use(self.shared)
        self.ratings = sqlsim.connect(database.connection, "reviews", **COLUMNS)
        self.near = self.ratings.similarity("cosine").build("near", k=3)
        self.before = self.dump(self.shared)
        self.use(self.acme, self.shared)

    def use(self, *path):
        listed = ",".join(f'"{schema}"' for schema in path)
        is_duckdb = type(self.database).__name__ == "DuckDB"
        self.rows(f"SET search_path = '{listed}'" if is_duckdb else f"SET search_path = {listed}")

    def dump(self, schema):
        tables = self.rows(
            f"SELECT table_name FROM information_schema.tables WHERE table_schema = '{schema}'"
        )
        return {
            t: sorted(self.rows(f'SELECT * FROM "{schema}"."{t}"'), key=repr) for (t,) in tables
        }

    def stored(self, schema):
        columns = "id, rank, neighbour_id, score, overlap"
        return sorted(self.rows(f'SELECT {columns} FROM "{schema}".near'))


@pytest.fixture
def tenants(database):
    return Tenants(database)


@pytest.mark.parametrize("route", [None, "database"])
def test_a_tenant_builds_refreshes_and_drops_only_its_own(tenants, route):
    near = tenants.ratings.similarity("euclidean").build("near", k=2, route=route)
    assert tenants.stored(tenants.acme) == right_table(THEIRS, "euclidean", k=2)
    tenants.rows("INSERT INTO reviews VALUES (9, 101, 1), (9, 107, 2)")
    near.refresh()
    rows = [*THEIRS, (9, 101, 1.0), (9, 107, 2.0)]
    assert tenants.stored(tenants.acme) == right_table(rows, "euclidean", k=2)
    near.recommend_all("lists")
    near.drop()
    assert "near" not in tenants.dump(tenants.acme)
    tenants.ratings.uninstall()
    assert list(tenants.dump(tenants.acme)) == ["reviews"]
    assert tenants.dump(tenants.shared) == tenants.before


@pytest.mark.parametrize("has_records", [False, True])
def test_a_table_further_along_the_path_is_read_and_never_written(tenants, has_records):
    if has_records:
        tenants.ratings.similarity("euclidean").build("other", k=1)
    near = tenants.ratings.stored("near")
    assert near.neighbours(101, 3) == right_list(TEXTBOOK, "cosine", "items", 101, k=3)
    for write in (near.refresh, near.drop):
        with pytest.raises(sqlsim.Error, match=f"in the schema '.*{tenants.shared}'"):
            write()
    assert "near" not in tenants.ratings.uninstall()
    assert tenants.dump(tenants.shared) == tenants.before


def test_views_and_macros_of_one_name_stay_apart(tenants):
    items = tenants.ratings.similarity("cosine")
    for path in ([tenants.shared], [tenants.acme, tenants.shared]):
        tenants.use(*path)
        for _ in range(2):
            items.create_view("live")
            items.create_macro("near_to")
    assert set(tenants.ratings.uninstall()) >= {"live", "near_to"}
    tenants.use(tenants.shared)
    [(best, *_)] = right_list(TEXTBOOK, "cosine", "items", 101, k=1)
    assert tenants.rows("SELECT neighbour_id FROM near_to(101) LIMIT 1") == [(best,)]
    assert len(tenants.rows("SELECT * FROM live WHERE id = 101")) == 6


def test_a_table_whose_record_is_in_another_schema_is_still_ours(tenants):
    """As the first release left it, when the shared schema had the only records."""
    tenants.rows(f"CREATE TABLE near AS SELECT * FROM {tenants.shared}.near")
    tenants.rows("COMMENT ON TABLE near IS 'made by sqlsim'")
    tenants.rows(f"DROP TABLE {tenants.shared}.near")
    before = tenants.dump(tenants.shared)
    tenants.ratings.stored("near").refresh()
    assert tenants.stored(tenants.acme) == right_table(THEIRS, "cosine")
    assert tenants.dump(tenants.shared) == before


def test_a_temporary_table_hides_nothing_from_uninstall(tenants):
    tenants.use(tenants.shared)
    tenants.rows("CREATE TEMPORARY TABLE near AS SELECT 42 AS answer")
    tenants.ratings.uninstall()
    assert list(tenants.dump(tenants.shared)) == ["reviews"]
    assert tenants.rows("SELECT * FROM near") == [(42,)]


def test_an_old_object_follows_its_connections_search_path(tenants):
    def answers(rows, metric):
        expected = right_list(rows, metric, "items", 101, k=2)
        return tenants.near.neighbours(101, 2, complete=False) == expected

    live = tenants.ratings.similarity("cosine")
    assert answers(TEXTBOOK, "cosine")
    tenants.ratings.similarity("euclidean").build("near", k=2)
    assert answers(THEIRS, "euclidean")
    assert tenants.near.k == 2
    theirs = live.predict(2, 105).rating
    tenants.use(tenants.shared)
    assert answers(TEXTBOOK, "cosine")
    assert tenants.near.k == 3
    assert live.predict(2, 105).rating != pytest.approx(theirs)


def test_loaded_ratings_further_along_the_path_are_never_changed(tenants):
    tenants.use(tenants.shared)
    sqlsim.load(TEXTBOOK, db=tenants.database.connection)
    tenants.use(tenants.acme, tenants.shared)
    ratings = sqlsim.connect(tenants.database.connection)
    for write in (lambda: ratings.add([(9, 101, 1.0)]), lambda: ratings.remove(1)):
        with pytest.raises(sqlsim.Error, match="first schema"):
            write()
    sqlsim.load(THEIRS, db=tenants.database.connection, if_exists="replace").add([(9, 101, 1.0)])
    assert tenants.rows("SELECT count(*) FROM ratings") == [(len(THEIRS) + 1,)]
    assert tenants.rows(f"SELECT count(*) FROM {tenants.shared}.ratings") == [(len(TEXTBOOK),)]
    assert tenants.rows(f"SELECT count(*) > 0 FROM {tenants.shared}.user_pearson") == [(True,)]
