"""The application's own migrations, with our objects present."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import on_duckdb, on_sqlite, right_list, right_table

NEW = (3, 102, 1.0)


@pytest.fixture
def connection(shop):
    bind = sa.create_engine(f"sqlite:///{shop.path}")
    with bind.connect() as connection:
        yield connection
    bind.dispose()


def rebuild_reviews(connection):
    operations = Operations(MigrationContext.configure(connection))
    with operations.batch_alter_table("reviews", recreate="always") as batch:
        batch.alter_column("stars", nullable=False)
        batch.add_column(sa.Column("comment", sa.Text))
    connection.exec_driver_sql(f"INSERT INTO reviews (customer_id, sku, stars) VALUES {NEW}")


@on_sqlite
def test_a_batch_migration_succeeds_and_a_refresh_after_it_is_right(shop, connection):
    top = shop.ratings().similarity("pearson").build("top", k=3)
    with connection.begin():
        rebuild_reviews(connection)
    top.refresh()
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "pearson")


@on_sqlite
def test_a_view_is_dropped_and_restored_around_a_batch_migration(shop, connection):
    shop.ratings().similarity("pearson").create_view("live")
    with pytest.raises(sa.exc.OperationalError, match="live"), connection.begin():
        connection.exec_driver_sql("BEGIN")
        rebuild_reviews(connection)

    with connection.begin():
        sqlsim.connect(connection).drop("live")
        rebuild_reviews(connection)
        sqlsim.connect(connection, "reviews").similarity("pearson").create_view("live")
    found = shop.rows(
        "SELECT neighbour_id, score, overlap FROM live WHERE id = 101 ORDER BY score DESC"
    )
    assert found == right_list([*TEXTBOOK, NEW], "pearson", "items", 101)


@on_sqlite
def test_autogenerate_can_read_our_tables_and_be_told_to_skip_them(shop, connection):
    models = sa.MetaData()
    models.reflect(connection)
    shop.ratings().similarity("pearson").build("top")

    def include_name(name, kind, parents):
        return kind != "table" or not (name.startswith("sqlsim_") or name == "top")

    assert (
        len(compare_metadata(MigrationContext.configure(connection), models)) == 6
    )  # one an index
    context = MigrationContext.configure(connection, opts={"include_name": include_name})
    assert compare_metadata(context, models) == []


@on_duckdb
def test_duckdb_tables_can_be_altered_and_a_refresh_follows_a_new_type_of_id(shop):
    items = shop.ratings().similarity("pearson")
    top = items.build("top", k=3)
    items.create_view("live")
    items.create_macro("near")
    shop.rows("ALTER TABLE reviews ALTER sku TYPE VARCHAR")
    top.refresh()
    rows = [(user, str(item), rating) for user, item, rating in TEXTBOOK]
    assert shop.stored("top") == right_table(rows, "pearson")
    assert top.neighbours("101") == right_list(rows, "pearson", "items", "101")
