"""A user's metric is one SQL file, and gets every route."""

import pytest

import sqlsim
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
