"""An object that is made again can be used by those who could use it before, and no others."""

import pytest

import sqlsim
from tests.cases import TEXTBOOK

pytestmark = pytest.mark.parametrize("engine", ["postgres"])


@pytest.fixture
def roles(database):
    """One that is let in, and one that is kept out although new tables are granted to it."""
    friend, stranger = database.name(), database.name()
    database.rows(
        f"""CREATE ROLE {friend}; CREATE ROLE {stranger};
        GRANT USAGE ON SCHEMA {database.schema} TO {friend}, {stranger};
        ALTER DEFAULT PRIVILEGES IN SCHEMA {database.schema} GRANT SELECT ON TABLES TO {stranger}"""
    )
    return friend, stranger


def may(database, roles, question):
    return [database.rows(f"SELECT {question.format(repr(role))}")[0][0] for role in roles]


def test_a_function_keeps_its_grants_when_its_arguments_change(database, roles):
    ratings = database.ratings(TEXTBOOK)
    ratings.similarity("cosine").create_macro("Near To")
    database.rows('REVOKE ALL ON FUNCTION "Near To" FROM PUBLIC')
    database.rows(f'GRANT EXECUTE ON FUNCTION "Near To" TO {roles[0]} WITH GRANT OPTION')
    ratings.similarity("cosine").build("near").create_macro("Near To")
    question = """has_function_privilege({}, '"Near To"'::regproc, 'EXECUTE%s')"""
    assert may(database, roles, question % "") == [True, False]
    assert may(database, roles, question % " WITH GRANT OPTION") == [True, False]


def test_a_view_keeps_its_grants_on_columns(database, roles):
    ratings = database.ratings(TEXTBOOK)
    ratings.similarity("cosine").create_view("live")
    database.rows(f"REVOKE ALL ON live FROM {roles[1]}; GRANT SELECT (id) ON live TO {roles[0]}")
    ratings.similarity("pearson").create_view("live")
    assert may(database, roles, "has_column_privilege({}, 'live', 'id', 'SELECT')") == [True, False]
    assert may(database, roles, "has_table_privilege({}, 'live', 'SELECT')") == [False, False]


def test_a_table_whose_columns_change_keeps_its_grants_and_policies(database, roles):
    ratings = database.ratings(TEXTBOOK)
    ratings.similarity("cosine").build("near")
    items = "sqlsim_items_near"
    database.rows(
        f"""REVOKE ALL ON {items} FROM {roles[1]}; GRANT SELECT ON {items} TO {roles[0]};
        ALTER TABLE {items} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON {items} FOR SELECT USING (item_id = 101)"""
    )
    ratings.recommender().build("near")
    assert may(database, roles, f"has_table_privilege({{}}, '{items}', 'SELECT')") == [True, False]
    database.rows(f"SET ROLE {roles[0]}")
    assert database.rows(f"SELECT item_id FROM {items}") == [(101,)]


@pytest.mark.parametrize("if_exists", ["append", "replace"])
def test_loading_again_keeps_the_grants_of_the_ratings_and_their_views(database, roles, if_exists):
    sqlsim.load(TEXTBOOK, db=database.connection)
    names = ("ratings", "user_pearson")
    for name in names:
        database.rows(f"REVOKE ALL ON {name} FROM {roles[1]}; GRANT SELECT ON {name} TO {roles[0]}")
    sqlsim.load([(9, 101, 2.0), (9, 102, 3.0)], db=database.connection, if_exists=if_exists)
    for name in names:
        question = f"has_table_privilege({{}}, '{name}', 'SELECT')"
        assert may(database, roles, question) == [True, False]
