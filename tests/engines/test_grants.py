"""An object that is made again can be used by those who could use it before, and no others."""

import pytest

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
