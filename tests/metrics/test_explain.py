"""The working behind a score, and several entities or metrics at once."""

import re

import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK, random_ratings


def test_a_student_can_follow_the_arithmetic(database):
    users = database.ratings(TEXTBOOK).similarity("pearson", of="users", weighted=True, shrinkage=3)
    working = users.explain(1, 5)
    assert [row[:3] for row in working.shared] == [(101, 5, 4), (102, 3, 3), (103, 2.5, 2)]
    steps = {step.name: step.value for step in working.steps}
    sums = {"n": 3, "sum_x": 10.5, "sum_y": 9, "sum_xy": 34, "sum_xx": 40.25, "sum_yy": 29}
    assert steps.items() >= sums.items()
    assert steps["metric_score"] == pytest.approx(0.944911182523068)
    assert steps["after_weighted"] == pytest.approx(0.9655694890769175)
    assert working.score == pytest.approx(0.9655694890769175 / 2)
    assert "sum_xy = sum(x * y) = 34" in str(working)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize("metric", reference.METRICS)
def test_the_working_ends_in_the_score(database, metric):
    rows = [(user, item, rating + 0.1) for user, item, rating in TEXTBOOK]
    working = database.ratings(rows).similarity(metric).explain(101, 104)
    score, overlap = reference.scores(rows, metric, "items")[101, 104]
    assert (working.score, working.overlap) == (pytest.approx(score), overlap)


@pytest.mark.parametrize(
    ("a", "b", "params", "reason"),
    [
        (101, 107, {}, "fewer than two"),
        (102, 107, {}, "no user in common"),
        (101, 101, {}, "itself"),
        (101, 102, {"min_overlap": 4}, "min_overlap"),
        (101, 102, {"min_score": 0.99}, "min_score"),
    ],
)
def test_an_undefined_score_has_its_reason(a, b, params, reason):
    working = sqlsim.load(TEXTBOOK).similarity("pearson", **params).explain(a, b)
    assert working.score is None
    assert reason in working.undefined_because


def test_several_seeds_and_a_matrix(database):
    items = database.ratings(TEXTBOOK).similarity("confidence")
    lists = reference.neighbours(TEXTBOOK, "confidence", "items", k=2)
    wanted = [
        (seed, other, pytest.approx(score), n, rank)
        for seed in (107, 101)
        for rank, (other, score, n) in enumerate(lists[seed], 1)
    ]
    assert items.neighbours_many([107, "101"], k=2) == wanted
    assert items.build("best", k=1).neighbours_many([107, "101"], k=2) == wanted
    matrix = items.matrix([107, 101, 102])
    assert list(matrix.columns) == ["id", "107", "101", "102"]
    assert matrix == [(107, None, 1, None), (101, 0.2, None, 0.6), (102, None, 1, None)]
    with pytest.raises(sqlsim.UnknownId, match="999"):
        items.matrix([101, 999])


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
def test_many_seeds(database):
    rows, seeds = random_ratings(seed=3, users=30), list(range(29, 4, -1))
    lists = reference.neighbours(rows, "pearson", "users", k=2)
    found = database.ratings(rows).similarity("pearson", of="users").neighbours_many(seeds, k=2)
    assert [row[:4] for row in found] == [
        pytest.approx((seed, *each)) for seed in seeds for each in lists[seed]
    ]


def test_metrics_side_by_side():
    table = sqlsim.load(TEXTBOOK).compare(
        1, ["pearson", ("jaccard", {"min_overlap": 3})], "users", 3
    )
    assert list(table.columns[1::2]) == ["pearson", "jaccard(min_overlap=3)"]
    assert [(row[1], row[3]) for row in table] == [(4, 2), (5, 5), (2, None)]


@pytest.mark.parametrize("of", ["users", "items"])
def test_the_working_is_in_a_textbooks_language(of):
    ratings, pair = sqlsim.load(TEXTBOOK), (1, 5) if of == "users" else (101, 103)
    adjusted = "pearson(weighted=True, min_overlap=2, min_score=-1)"
    for metric in [*reference.METRICS, adjusted, "spearman(ranks=whole)"]:
        printed = str(ratings.similarity(metric, of).explain(*pair))
        assert not re.findall(r"rater|entit|CASE|WHEN|OVER|nullif|coalesce|e-1[23]", printed)


@pytest.mark.parametrize(
    ("metric", "of", "said"),
    [
        ("adjusted_cosine", "users", "x (user 1) and y (user 5) = rating - overall mean"),
        ("adjusted_cosine", "items", "y (item 103) = rating - user's mean"),
        ("spearman", "users", "last place of its tie) / 2, among the ratings in common"),
        ("jaccard", "users", "y_count = all the items of user 5 = 6"),
        ("lift", "items", "users = all the users = 5"),
        ("loglikelihood", "users", "(-1 if n * items < x_count * y_count, else 1) * "),
    ],
)
def test_the_working_says_where_its_numbers_come_from(metric, of, said):
    pair = (1, 5) if of == "users" else (101, 103)
    assert said in str(sqlsim.load(TEXTBOOK).similarity(metric, of).explain(*pair))


def test_a_weight_is_not_called_a_rating():
    working = sqlsim.load(TEXTBOOK, weight=True).similarity("cosine").explain(101, 103)
    assert "x (item 101) and y (item 103) = weight\n" in str(working)
