"""`load` into each engine, and `add` and `remove` afterwards."""

import re
from datetime import datetime
from uuid import UUID

import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main
from sqlsim.engines.duck import NEW_FILE
from tests import reference
from tests.cases import TEXTBOOK
from tests.embedding.shops import Shop, near, on_files, right_list

pytestmark = on_files


def loaded(shop):
    return shop.rows("SELECT user_id, item_id, rating FROM ratings ORDER BY 1, 2")


def test_a_second_load_is_refused_unless_it_appends_or_replaces(blank, ratings):
    with pytest.raises(sqlsim.Error, match="append or replace"):
        sqlsim.load([(9, 101, 1)], db=blank.connection)
    assert loaded(blank) == TEXTBOOK

    report = sqlsim.load([(9, 101, 1), (1, 101, 4)], db=blank.connection, if_exists="append").report
    assert (report.loaded, report.already_there) == (2, 1)
    assert loaded(blank) == [(1, 101, 4), *TEXTBOOK[1:], (9, 101, 1)]

    pairs = [("ann", "tea"), ("bob", "tea")]
    sqlsim.load(pairs, db=blank.connection, if_exists="replace")
    assert loaded(blank) == [(*pair, None) for pair in pairs]
    assert blank.rows("SELECT * FROM user_cosine WHERE id = 'ann'") == [("ann", "bob", 1, 1)]
    assert "user_pearson" not in blank.names()


def test_appending_keeps_to_the_rule_for_repeats(blank, ratings):
    def after(rating, day, **options):
        row = (1, 1, rating, datetime(2020, 1, day))
        sqlsim.load([row], db=blank.connection, if_exists="append", **options)
        return loaded(blank)[0][2]

    assert [after(3, 10), after(4, 9), after(2, 12, duplicates="sum")] == [3, 3, 5]


def test_a_load_that_fails_changes_nothing(blank, ratings):
    before = blank.dump()
    for rows, options, message in (
        ([(9, 101, 1), (9, 102, "five")], {"if_exists": "replace"}, "five"),
        ([(9, 101, 1), ("ann", 101, 1)], {"if_exists": "append"}, "'ann' does not fit"),
        ([(9, 101)], {"if_exists": "append"}, "ratings in the table but no"),
        ([(9, 101, 1), (1, 101, 1)], {"if_exists": "append", "duplicates": "error"}, "already"),
        ([(9, 101, 1)], {"if_exists": "apend"}, "Did you mean 'append'"),
    ):
        with pytest.raises(sqlsim.Error, match=message):
            sqlsim.load(rows, db=blank.connection, **options)
    assert blank.dump() == before


def test_a_load_that_fails_leaves_no_new_file(blank):
    for rows, options in (([(1, 1, "five")], {}), (TEXTBOOK, {"if_exists": "apend"})):
        with pytest.raises(sqlsim.Error):
            sqlsim.load(rows, db=blank.path, **options)
    assert list(blank.path.parent.iterdir()) == []


def test_the_applications_own_ratings_table_is_read_and_never_written(blank):
    blank.create("Ratings (user_id INT, item_id INT, rating DOUBLE)")
    before = blank.dump()
    for if_exists in ("error", "append", "replace"):
        with pytest.raises(sqlsim.Error, match="did not make"):
            sqlsim.load([(9, 101, 1)], db=blank.connection, if_exists=if_exists)
    ratings = sqlsim.connect(blank.connection)
    assert ratings.similarity("pearson", of="users").between(1, 5) == near(0.944911182523068)
    with pytest.raises(sqlsim.Error, match="is yours"):
        ratings.remove(1)
    assert blank.dump() == before


def test_a_ready_view_gives_way_to_the_applications_table(blank):
    blank.create("user_pearson (answer INT)", [(42,)])
    ratings = sqlsim.load(TEXTBOOK, db=blank.connection)
    ratings.uninstall()
    assert blank.rows("SELECT * FROM user_pearson") == [(42,)]
    assert loaded(blank) == TEXTBOOK
    sqlsim.connect(blank.connection).add([(9, 101, 1)])
    assert len(loaded(blank)) == 22


def test_adding_and_removing_show_at_once(blank, ratings):
    metrics = ("pearson", "pearson_baseline")
    users = {metric: ratings.similarity(metric, of="users") for metric in metrics}
    rows = {(user, item): rating for user, item, rating in TEXTBOOK}

    def check():
        current = [(*pair, rating) for pair, rating in rows.items()]
        for metric, similarity in users.items():
            assert similarity.neighbours(1) == right_list(current, metric, "users", 1)
        view = "SELECT neighbour_id, score, overlap FROM user_pearson WHERE id = 1 ORDER BY 2 DESC"
        assert blank.rows(view) == right_list(current, "pearson", "users", 1)

    check()
    assert ratings.add([(1, 104, 4.0), (1, 101, 0.7)]).already_there == 1
    rows |= {(1, 104): 4.0, (1, 101): 0.7}
    check()
    assert (ratings.remove(1, 104), ratings.remove(1, 104), ratings.remove(user=2)) == (1, 0, 4)
    rows = {pair: rating for pair, rating in rows.items() if pair != (1, 104) and pair[0] != 2}
    check()
    with pytest.raises(sqlsim.UnknownId):
        users["pearson"].neighbours(2)
    with pytest.raises(sqlsim.Error, match="Name the user"):
        ratings.remove()


def test_a_loaded_file_refuses_a_repeat_from_any_client(blank, ratings):
    with pytest.raises(Exception, match=r"(?i)unique|duplicate key"):
        blank.rows("INSERT INTO ratings VALUES (1, 101, 2, NULL)")


def test_the_first_rows_added_to_an_empty_load_decide_its_types(blank):
    rows = [(f"user {user}", UUID(int=item), rating) for user, item, rating in TEXTBOOK]
    ratings = sqlsim.load([], db=blank.connection)
    ratings.add(rows)
    first = UUID(int=101)
    expected = right_list(rows, "pearson", "items", first)
    for each in (ratings, sqlsim.connect(blank.connection)):
        assert each.similarity("pearson").neighbours(first) == expected


def test_every_ready_view_works_in_the_engines_shell(blank, ratings):
    script, expected = [], {}
    for metric in reference.METRICS:
        for of, id in (("users", 1), ("items", 101)):
            view = f"{of[:-1]}_{metric}"
            script.append(f"SELECT '{view}', * FROM {view} WHERE id = {id} ORDER BY score DESC;")
            expected |= {(view, b): (s, n) for b, s, n in right_list(TEXTBOOK, metric, of, id)}
    found = blank.shell("\n".join(script))
    assert {(view, int(b)): (float(s), int(n)) for view, _, b, s, n in found} == expected


def test_the_printed_migrations_make_what_load_makes(blank, loaded_files):
    def schema(shop):
        found = shop.rows("SELECT sql FROM sqlite_master WHERE type <> 'view' AND sql IS NOT NULL")
        ledger = shop.rows("SELECT version, name FROM sqlsim_migrations ORDER BY version")
        return sorted(re.sub(r"\s+", " ", sql) for (sql,) in found), ledger

    if blank.engine == "duckdb":  # each storage format spells a constraint in its own way
        blank.open(config=NEW_FILE).close()
    blank.shell(CliRunner().invoke(main, ["migrations", "--dialect", blank.engine]).stdout)
    applied = Shop(blank.engine, loaded_files[blank.engine].parent)
    assert schema(blank) == schema(applied)
    applied.close()

    ratings = sqlsim.connect(blank.connection)
    ratings.add(TEXTBOOK)
    top = ratings.similarity("cosine").build("top")
    assert top.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)
