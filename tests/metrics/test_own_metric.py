"""A user's metric is one SQL file, and gets every route."""

import json
import subprocess
import sys

import duckdb
import pytest

import sqlsim
from sqlsim.models.metric.definition import Definition, define
from tests.cases import TEXTBOOK
from tests.metrics.test_conformance import all_pairs, build

RUZICKA = """\
-- Weighted Jaccard.
-- @param cap = 10 (0..): the most that one rating counts
-- @bounded
SELECT least(rating, {{ cap }}) AS value FROM ratings;

SELECT
    SUM(LEAST(x, y)) AS shared,
    shared / sum(greatest(x, y)) AS score
FROM pairs;
"""
# Not symmetric, all in whole numbers, and with a term that is sometimes NULL.
HIGHER = "select (sum(case when x > y then 1 end) + 1) / (count(*) + 2) as score from pairs"


def by_hand(rows, score):
    profiles = {user: {i: r for u, i, r in rows if u == user} for user, *_ in rows}
    shared = {
        (a, b): [
            (profiles[a][item], profiles[b][item]) for item in profiles[a] if item in profiles[b]
        ]
        for a in profiles
        for b in profiles.keys() - {a}
    }
    scores = {pair: (score(both), len(both)) for pair, both in shared.items() if both}
    return {pair: (pytest.approx(s), n) for pair, (s, n) in scores.items() if s is not None}


def ruzicka(both):
    return sum(min(4, *pair) for pair in both) / sum(min(4, max(pair)) for pair in both)


def higher(both):
    wins = sum(x > y for x, y in both)
    return (wins + 1) / (len(both) + 2) if wins else None


@pytest.mark.parametrize(
    ("text", "params", "score"),
    [(RUZICKA, {"cap": 4}, ruzicka), (HIGHER, {}, higher)],
    ids=["ruzicka", "higher"],
)
def test_every_route_and_a_refresh_without_the_file(database, tmp_path, text, params, score):
    file = tmp_path / "mine.sql"
    file.write_text(text)
    ratings = database.ratings(TEXTBOOK)
    users = ratings.similarity(file, of="users", **params)
    pairs = by_hand(TEXTBOOK, score)
    users.create_view("mine")
    assert all_pairs(database.rows("SELECT * FROM mine")) == pairs
    assert users.between(1, 2) == users.explain(1, 2).score == pairs[1, 2][0]
    for route in database.routes:
        assert all_pairs([row[:4] for row in build(database, users, 9, route)]) == pairs

    users.build("best")
    file.unlink()
    database.insert(database.table, [(3, 102, 1.0)])
    ratings.stored("best").refresh()
    refreshed = database.rows("SELECT id, neighbour_id, score, overlap FROM best")
    assert all_pairs(refreshed) == by_hand([*TEXTBOOK, (3, 102, 1.0)], score)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("-- Mine.\nSELECT\n  n / x_cuont AS score\nFROM pairs", r"line 3: 'x_cuont'.*'x_count'"),
        ("SELECT x * y AS score FROM pairs", "'x' is not a name"),
        ("SELECT sum(x * n) AS score FROM pairs", "'n' is not a name"),
        ("SELECT max(x) AS score FROM pairs", "'max' is not a name"),
        ("SELECT sqrt(n, 2) AS score FROM pairs", "sqrt"),
        ("SELECT n + AS score FROM pairs", "syntax error"),
        ("SELECT n AS a,\n  n * AS b,\n  b AS score FROM pairs", "line 2: .*syntax error"),
        ("SELECT n AS a,\n\n  a  +  1\nFROM pairs", "line 3: Name this column"),
        ("SELECT 1 AS value FROM ratings;\nSELECT n AS score\nFROM pears", "line 3: Each"),
        ("SELECT count(x) AS score FROM pairs", "line 1: 'count' is not a name"),
        ("SELECT (n AS score FROM pairs", "brackets"),
        ("SELECT n FROM pairs", "Name this column"),
        ("SELECT n AS similarity FROM pairs", "AS score"),
        ("SELECT n AS score FROM orders", "orders"),
        ("SELECT n AS score FROM pairs; DROP TABLE ratings", "drop table"),
        ("SELECT 1 AS n, n AS score FROM pairs", "'n' is taken"),
        ("SELECT 'a' AS score FROM pairs", "cannot be used"),
        ("SELECT n * {{ alpha }} AS score FROM pairs", "'alpha'.*@param"),
        ("\n{% if %}\nSELECT n AS score FROM pairs", "line 2"),
        ("SELECT {{ 1 / 0 }} AS score FROM pairs", "division by zero"),
        ("-- @bonded\nSELECT n AS score FROM pairs", "'bounded'"),
        ("-- @param alpha\nSELECT n AS score FROM pairs", "name = default"),
        ("-- @param alpha = 1 (a..b)\nSELECT n AS score FROM pairs", "name = default"),
        ("", "FROM pairs"),
    ],
)
def test_a_mistake_points_to_the_file(tmp_path, text, said):
    file = tmp_path / "mine.sql"
    file.write_text(text)
    with pytest.raises(sqlsim.Error, match=rf"(?s)mine\.sql.*{said}"):
        sqlsim.load(TEXTBOOK).similarity(file)


def test_a_file_saved_by_windows(tmp_path):
    file = tmp_path / "mine.sql"
    file.write_text(RUZICKA.replace("\n", "\r\n"), encoding="utf-8-sig")
    users = sqlsim.load(TEXTBOOK).similarity(str(file), of="users", cap=4)
    assert users.between(1, 2) == by_hand(TEXTBOOK, ruzicka)[1, 2][0]


def test_a_columns_layout_and_comment_are_kept(tmp_path):
    file = tmp_path / "mine.sql"
    file.write_text(
        "-- Mine, café.\nSELECT\n"
        "\t-- Don't trust :one; ${pair} */ only\n\t-- rating.\n"
        "\tCASE\n\t\tWHEN n > 1 /* , */ THEN 1\n\tEND AS enough, -- trailing\n"
        "\tenough * Sum (x\n*y) AS score\nFROM pairs",
        encoding="utf-8",
    )
    formula = define(file, "items", "ratings", {}).formula
    assert formula.steps == (
        ("enough", "CASE\n    WHEN n > 1.0   THEN 1.0\nEND"),
        ("score", "enough * sum_1"),
    )
    assert formula.notes.keys() == {"enough", "sort_key"}
    assert formula.notes["enough"] == "Dont trust one pair only rating."


def test_each_guard_says_why():
    formula = define("pearson(weighted=True, min_score=0)", "items", "ratings", {}).formula
    guards = {"1e-14": "clamped", "1e-12": "after_weighted", "5e-13": "score"}
    for guard, step in guards.items():
        assert guard in dict(formula.steps)[step]
        assert guard in formula.notes[step]


RANKED = """SELECT rank() OVER (PARTITION BY id ORDER BY nullif(rating, 5), rating DESC) AS value
FROM ratings; SELECT sum(x * y) AS score FROM pairs"""


def test_a_window_ignores_the_sessions_order(tmp_path):
    (tmp_path / "ranked.sql").write_text(RANKED)
    connection = duckdb.connect()
    connection.execute("SET default_order = 'DESC'; SET default_null_order = 'NULLS FIRST'")
    connection.execute("CREATE TABLE r (user_id INT, item_id INT, rating DOUBLE)")
    connection.executemany("INSERT INTO r VALUES (?, ?, ?)", TEXTBOOK)
    users = sqlsim.connect(connection, "r").similarity(tmp_path / "ranked.sql", of="users")
    # User 1's 5, 3 and 2.5 rank 3, 2 and 1, and user 2's 2, 2.5 and 5 rank 1, 3 and 4.
    assert users.between(1, 2) == 3 * 1 + 2 * 3 + 1 * 4


def test_a_window_stored_without_a_direction_gains_one():
    spearman = define("spearman", "items", "ratings", {})
    released = json.dumps(spearman.to_json()).replace(" ASC", "")
    assert "ORDER BY value)" in released
    assert Definition.from_json(json.loads(released)) == spearman
    assert Definition.from_json(spearman.to_json()) == spearman


def test_a_stored_formula_is_read_without_the_parser():
    stored = define("spearman", "items", "ratings", {}).to_json()
    program = (
        "import sys; from sqlsim.models.metric.definition import Definition;"
        f"Definition.from_json({stored}); print('sqlsim.models.metric.statements' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
