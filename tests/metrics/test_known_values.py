"""Published and textbook values, asked of every engine and of the reference itself."""

from typing import NamedTuple

import pytest

import sqlsim
from tests import reference
from tests.cases import MAHOUT, TEXTBOOK


class Case(NamedTuple):
    """The scores of one entity against some others. None is undefined."""

    rows: list
    metric: str
    params: dict
    expected: dict
    of: str = "users"
    entity: object = 1
    tolerance: float = 5e-7


def two_users(first, second):
    """Users 1 and 2, who give these ratings to the same items."""
    return [
        (user, item, rating)
        for user, ratings in enumerate([first, second], start=1)
        for item, rating in enumerate(ratings)
    ]


def textbook(metric, scores, **params):
    return Case(TEXTBOOK, metric, params, dict(zip([2, 3, 4, 5], scores, strict=True)))


def mahout(case):
    params = {"weighted": case["weighted"]}
    if case["metric"] == "loglikelihood":
        params["signed"] = False
    rows = [tuple(row) for row in case["ratings"]]
    expected = {case["b"]: case["expected"]}
    return Case(rows, case["metric"], params, expected, case["of"], case["a"], tolerance=1e-9)


LOW_AND_HIGH = two_users([1, 2], [4, 5])
UNCORRELATED = two_users([2, 4, 3, 3, 2, 2, 5], [2, 4, 2, 2, 3, 3, 2])
PARTLY_SHARED = [*two_users([1, 2, 3], [2, 4, 5]), (1, 3, 5), (2, 4, 1)]
RATED_TWICE = [(1, 0, 5, 2), (1, 0, 1, 1), (1, 1, 3, 1), (1, 2, 4, 1)]
RATED_TWICE += [(2, 0, 5, 1), (2, 1, 2, 1), (2, 2, 4, 1)]
PURCHASES = [(1, "A"), (1, "B"), (2, "A"), (2, "B"), (3, "A"), (3, "C"), (4, "C"), (5, "C")]

CASES = {
    "textbook-pearson": textbook("pearson", [-0.764265, None, 1, 0.944911]),
    "textbook-weighted": textbook("pearson", [-0.852666, None, 1, 0.965569], weighted=True),
    "textbook-euclidean": textbook("euclidean", [0.202552, 0.285714, 0.666667, 0.472136]),
    "textbook-cosine": textbook("cosine", [0.796450, 1, 0.997054, 0.995169]),
    "textbook-adjusted": textbook("adjusted_cosine", [-0.709278, -1, 0.965616, 0.810302]),
    "textbook-spearman": textbook("spearman", [-1, None, 1, 1]),
    "textbook-rmsd": textbook("rmsd", [0.305527, 0.285714, 0.738796, 0.607719]),
    "textbook-jaccard": textbook("jaccard", [0.75, 0.166667, 0.4, 0.5]),
    "textbook-loglikelihood": textbook("loglikelihood", [0.835039, -0.554158, 0.164195, 0.554158]),
    "textbook-cityblock": textbook("cityblock", [0.5, 0.166667, 0.25, 0.25]),
    "pearson-in-full": Case(TEXTBOOK, "pearson", {}, {5: 0.944911182523068}, tolerance=1e-12),
    "weighted-in-full": Case(
        TEXTBOOK, "pearson", {"weighted": True}, {5: 0.9655694890769175}, tolerance=1e-12
    ),
    "threshold-keeps-its-equal": Case(TEXTBOOK, "pearson", {"min_score": 1}, {4: 1, 5: None}),
    "cosine-ignores-level": Case(LOW_AND_HIGH, "cosine", {}, {2: 0.977802}),
    "adjusted-sees-level": Case(LOW_AND_HIGH, "adjusted_cosine", {}, {2: -0.8}),
    "distance": Case(two_users([1.8, 4], [4.5, 2.5]), "euclidean", {}, {2: 0.244577}),
    "uncorrelated": Case(UNCORRELATED, "pearson", {}, {2: 0}),
    "zero-weighs-upwards": Case(UNCORRELATED, "pearson", {"weighted": True}, {2: 0.875}),
    "zero-weighs-upwards-reversed": Case(
        UNCORRELATED, "pearson", {"weighted": True}, {1: 0.875}, entity=2
    ),
    "tied-ranks": Case(two_users([1, 2, 2, 5], [1, 3, 2, 4]), "spearman", {}, {2: 0.948683}),
    "means-of-the-overlap": Case(PARTLY_SHARED, "pearson", {}, {2: 0.981981}),
    "means-of-the-profile": Case(
        PARTLY_SHARED, "adjusted_cosine", {"subtract": "user_mean"}, {2: 0.318896}
    ),
    "norms-of-the-profile": Case(
        PARTLY_SHARED, "adjusted_cosine", {"subtract": "user_mean", "norms": "whole"}, {2: 0.160357}
    ),
    "repeat-takes-latest": Case(RATED_TWICE, "pearson", {}, {2: 0.981981}),
    "repeat-takes-mean": Case([row[:3] for row in RATED_TWICE], "pearson", {}, {2: 0.188982}),
    "repeat-counts-once": Case(RATED_TWICE, "cooccurrence", {}, {2: 3}),
    "purchases": Case(PURCHASES, "cosine", {}, {"B": 0.816497, "C": 0.333333}, "items", "A"),
    **{f"mahout-{number}-{case['metric']}": mahout(case) for number, case in enumerate(MAHOUT)},
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_case
def test_the_reference_gives_the_known_value(case):
    scores = reference.scores(case.rows, case.metric, case.of, **case.params)
    found = {other: scores.get((case.entity, other), [None])[0] for other in case.expected}
    assert found == pytest.approx(case.expected, abs=case.tolerance)


@every_case
def test_the_engine_gives_the_known_value(database, case):
    similarity = database.ratings(case.rows).similarity(case.metric, of=case.of, **case.params)
    found = {other: similarity.between(case.entity, other) for other in case.expected}
    assert found == pytest.approx(case.expected, abs=case.tolerance)


def test_the_two_nearest_users_imply_the_textbook_prediction(database):
    nearest = database.ratings(TEXTBOOK).similarity("pearson", of="users").neighbours(1, k=2)
    rating = {user: rating for user, item, rating in TEXTBOOK if item == 104}
    estimate = sum(n.score * rating[n.id] for n in nearest) / sum(n.score for n in nearest)
    assert estimate == pytest.approx(4.257081, abs=5e-7)


@pytest.mark.parametrize("scale", [1, 87_500])
def test_an_integer_column_neither_truncates_nor_overflows(database, scale):
    rows = two_users([2 * scale, 4 * scale, 4 * scale], [3 * scale, 4 * scale, 4 * scale])
    users = database.ratings(rows, rating_type="INTEGER").similarity("pearson", of="users")
    assert 1 - 1e-12 < users.between(1, 2) <= 1


@pytest.mark.parametrize("constant", [3.0, 0.7])
def test_a_constant_profile_is_in_no_list(database, constant):
    rows = two_users([constant] * 3, [1.0, 2.0, 3.0])
    users = database.ratings(rows).similarity("pearson", of="users")
    assert users.between(1, 2) is None
    assert users.neighbours(1) == users.neighbours(2) == []
    assert database.rows(users.sql()) == []


def test_an_integer_id_given_as_text_is_found(database):
    users = database.ratings(TEXTBOOK).similarity("pearson", of="users")
    assert [neighbour.id for neighbour in users.neighbours("1")] == [4, 5, 2]


@pytest.mark.parametrize("file", ["shop.db", "shop.duckdb"])
def test_scores_follow_an_insert_and_a_delete(tmp_path, file):
    rows = [(1, "A", 1.0), (1, "B", 1.0), (2, "A", 1.0)]
    with sqlsim.load(rows, db=tmp_path / file) as ratings:
        live = ratings.similarity("jaccard", of="items")
        stored = live.build("similar_items", k=5)

        def scores():
            stored.refresh()
            return live.between("A", "B"), stored.between("A", "B")

        assert scores() == (0.5, 0.5)
        ratings.add([(2, "B", 1.0)])
        assert scores() == (1, 1)
        ratings.remove(2, "B")
        assert scores() == (0.5, 0.5)
