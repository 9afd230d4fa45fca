"""SQL that was made once stays equal to Python, after a refresh and under any search path."""

import gzip
import shutil
from pathlib import Path

import duckdb
import jinja2
import pytest

import sqlsim
from tests.learned.shoppers import history
from tests.recommending.test_pages import printed_list, scores

with_macros = pytest.mark.parametrize("engine", ["duckdb", "postgres"])
either_model = pytest.mark.parametrize("model", ["recommender", "similarity"])
ROWS = history(users=30, items=20, each=7)
USERS = range(0, 30, 4)


def change_the_scale(database):
    """Every pair is rated again, out of 20, and the times, which had one value, now differ."""
    database.insert(
        database.table, [(u, i, 4 * stars - at % 4, 1 + at) for u, i, stars, at in ROWS]
    )


def dbt_rows(database, model, source):
    names = {"config": lambda **_: "", "var": lambda _, given: given, "ref": lambda _: source}
    rows = database.rows(jinja2.Template(model).render(names))
    return [(user, item, pytest.approx(score)) for user, item, score, *_ in rows if user in USERS]


def in_python(picks):
    return [(user, each.item, each.score) for user in USERS for each in picks.recommend(user, 4)]


def from_macro(database, name):
    rows = (f"SELECT {user}, item_id, score FROM {name}({user}, n := 4)" for user in USERS)
    return [(*row[:2], pytest.approx(row[2])) for sql in rows for row in database.rows(sql)]


@either_model
def test_printed_lists_and_dbt_models_follow_a_new_scale(database, model):
    picks = getattr(database.ratings([(*row[:3], 0) for row in ROWS]), model)().build("picks")
    printed, dbt = picks.sql("recommend"), picks.sql("dbt_lists", k=4)
    change_the_scale(database)
    picks.refresh()
    for user in USERS[:3]:
        assert printed_list(database, printed, user, 4) == scores(picks.recommend(user, 4))
    assert dbt_rows(database, dbt, database.table) == in_python(picks)


@with_macros
def test_a_macro_follows_new_settings(database):
    ratings = database.ratings(ROWS)
    ratings.recommender(blend=0, emphasis=0).build("picks").create_macro("for_user")
    picks = ratings.recommender(blend=3, emphasis=0.5, memory=2).build("picks")
    assert from_macro(database, "for_user") == in_python(picks)


@with_macros
@either_model
def test_they_work_when_their_schema_is_not_on_the_search_path(database, model):
    home = database.name()
    database.rows(f"CREATE SCHEMA {home}; CREATE SCHEMA {home}_other; SET search_path = {home}")
    ratings = database.ratings(ROWS)
    picks = getattr(ratings, model)().build("picks")
    picks.create_macro("for_user", "recommend")
    ratings.similarity("cosine").create_macro("alike")
    printed, dbt, right = picks.sql("recommend"), picks.sql("dbt_lists", k=4), in_python(picks)
    nearest = [(each.id,) for each in ratings.similarity("cosine").neighbours(3)]

    database.rows(f"SET search_path = {home}_other")
    assert from_macro(database, f"{home}.for_user") == right
    assert dbt_rows(database, dbt, f"{home}.{database.table}") == right
    assert printed_list(database, printed, 0, 4) == [row[1:] for row in right[:4]]
    assert database.rows(f"SELECT neighbour_id FROM {home}.alike(3)") == nearest


@pytest.mark.parametrize("engine", ["postgres"])
def test_a_function_finds_the_tables_of_the_users_own_queries(database):
    picks = database.ratings(ROWS).recommender().build("picks")
    database.rows("CREATE TABLE stock AS SELECT 999::bigint AS sku")
    picks.create_macro("in_stock", among="SELECT sku FROM stock")
    database.rows("SET search_path = ''")
    assert database.rows(f"SELECT item_id FROM {database.schema}.in_stock(1)") == [(999,)]


def test_a_macro_works_in_a_copy_of_its_file(tmp_path):
    with sqlsim.load(ROWS, db=tmp_path / "first.duckdb") as ratings:
        picks = ratings.recommender().build("picks")
        picks.create_macro("for_user")
        right = [(each.item,) for each in picks.recommend(1)]
    with duckdb.connect(shutil.copy(tmp_path / "first.duckdb", tmp_path / "copy.duckdb")) as copy:
        assert copy.execute("SELECT item_id FROM for_user(1)").fetchall() == right


@pytest.mark.parametrize("suffix", ["db", "duckdb"])
def test_a_recommender_of_format_4_answers_as_it_did_until_a_refresh_rebuilds_it(tmp_path, suffix):
    file = tmp_path / f"old.{suffix}"
    released = Path(__file__).parent.parent / "released" / f"format-4.{suffix}.gz"
    file.write_bytes(gzip.decompress(released.read_bytes()))
    lists = "SELECT user_id, item_id, round(score, 9), because_1 FROM {} ORDER BY user_id, rank"
    with sqlsim.connect(file) as ratings:
        picks, rows = ratings.stored("picks"), ratings._db.rows
        former = rows(lists.format("picked"))
        found = [(user, *each[:2]) for user in range(1, 6) for each in picks.recommend(user, 2)]
        assert found == [pytest.approx(row[:3], abs=1e-9) for row in former]
        picks.recommend_all("again", 2)
        assert rows(lists.format("again")) == former

        assert picks.refresh().rebuilt
        assert rows("SELECT count(rise) FROM sqlsim_items_picks") == [(7,)]
        assert not picks.refresh().rebuilt
