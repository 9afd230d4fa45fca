"""Model objects, the caller's functions, `among`, and the parts of a result."""

import random
from collections import Counter, defaultdict
from math import ceil, log2
from statistics import mean, median

import pandas
import polars
import pytest

import sqlsim

DRAW = random.Random(4)
ROWS = [
    (f"u{user}", item, DRAW.randint(1, 5), 1_700_000_000 + DRAW.randrange(10**6))
    for user in range(30)
    for item in sorted({100 + int(20 * DRAW.random() ** 2) for _ in range(DRAW.randint(4, 14))})
]
HOW = {"split": "time", "test_share": 0.3, "n": 3, "only": "lists"}
ITEMS = list(range(119, 99, -1))


@pytest.fixture(scope="module")
def ratings():
    with sqlsim.load(ROWS) as loaded:
        yield loaded


def descending(training):
    return {user: [ITEMS[0], *ITEMS] for user in training.users}


def popular(training):
    counts = Counter(row.item for row in training)
    return [
        (user, item)
        for user in training.users
        for item in sorted(counts, key=lambda item: (-counts[item], item))
    ]


def framed(library):
    def scored(training):
        pairs = [(item, user, float(item)) for user in training.users for item in sorted(ITEMS)]
        return library.DataFrame(
            dict(zip(("item_id", "user_id", "score"), zip(*pairs, strict=True), strict=True))
        )

    return scored


def by_user(rows):
    found = defaultdict(list)
    for row in rows:
        found[row.user].append(row.item)
    return found


def ndcg(listed, wanted):
    ideal = sum(1 / log2(at + 2) for at in range(min(3, len(wanted))))
    return sum(1 / log2(at + 2) for at, item in enumerate(listed) if item in wanted) / ideal


@pytest.fixture(scope="module")
def result(ratings):
    return ratings.evaluate([descending, popular, framed(pandas), framed(polars)], **HOW)


def test_the_split_is_given_whole(result):
    past = {row[:3] for row in ROWS if row[3] <= pandas.Timestamp(result.rounds[0].cut).timestamp()}
    assert {row[:3] for row in result.training()} == past
    assert set(result.test()) == {row[:3] for row in ROWS} - past
    matrix, users, items = result.training().to_scipy()
    assert {(users[u], items[i], value) for (u, i), value in matrix.todok().items()} == past
    with pytest.raises(sqlsim.Error, match="no round 2"):
        result.test(2)


def test_a_functions_lists_follow_our_rules_and_each_group_is_measured_apart(result):
    had, wanted = by_user(result.training()), by_user(result.test())
    lists = {u: [i for i in ITEMS if i not in had[u]][:3] for u in wanted if u in had}
    assert by_user(row for row in result.lists() if row.predictor == "descending") == lists
    assert result[0].ndcg == pytest.approx(mean(ndcg(lists[u], wanted[u]) for u in lists))
    middle, counts = median(len(had[u]) for u in lists), Counter(r.item for r in result.training())
    head = set(sorted(counts, key=lambda item: (-counts[item], item))[: ceil(len(counts) / 5)])
    groups = {
        "light users": {u: wanted[u] for u in lists if len(had[u]) <= middle},
        "heavy users": {u: wanted[u] for u in lists if len(had[u]) > middle},
        "head items": {u: {*wanted[u]} & head for u in lists},
        "tail items": {u: {*wanted[u]} - head for u in lists},
    }
    for row, (name, tests) in zip(result.groups[:4], groups.items(), strict=True):
        scores = [ndcg(lists[u], items) for u, items in tests.items() if items]
        assert (row.group, row.users, row.ndcg) == (name, len(scores), pytest.approx(mean(scores)))
        assert name in str(result)


def test_lists_may_be_rows_or_frames_and_no_label_is_shared(result):
    scores = {row.predictor: row.ndcg for row in result}
    assert scores["popular (own)"] == pytest.approx(scores["popular"])
    assert scores["scored"] == scores["scored (own)"] == scores["descending"] != scores["popular"]


@pytest.mark.parametrize(
    ("lists", "message"),
    [(None, "must return"), ({0: [100]}, "no user"), ({"u1": [0, 1]}, "no item")],
)
def test_wrong_lists_are_refused(ratings, lists, message):
    with pytest.raises(sqlsim.Error, match=message):
        ratings.evaluate(lambda training: lists, **HOW)


def test_objects_are_trained_again_as_they_were_asked_for(ratings):
    top, picks = ratings.similarity("jaccard").build("top", k=2), ratings.recommender().build("p")
    found = ratings.evaluate([top, picks, ratings.similarity("jaccard", "users")], **HOW)
    assert [(row.predictor, row.k) for row in found[:3]] == [
        ("jaccard", 2),
        ("recommender", None),
        ("jaccard of users", None),
    ]
    assert found[0].ndcg == pytest.approx(ratings.evaluate("jaccard", k=2, **HOW)[0].ndcg)
    assert found[2].ndcg == pytest.approx(ratings.evaluate("jaccard", "users", **HOW)[0].ndcg)


def test_among_limits_every_list_and_the_test(ratings, result):
    even = "SELECT item_id FROM ratings WHERE item_id % 2 = 0"
    found = ratings.evaluate([None, descending], among=even, repeats=True, **HOW)
    assert {row.predictor for row in found.lists()} == {row.predictor for row in found}
    assert {row.item % 2 for row in found.lists()} == {0}
    assert list(found.test()) == [row for row in result.test() if row.item % 2 == 0]


def test_a_function_is_told_what_each_basket_holds(ratings):
    found = ratings.evaluate(descending, split="basket", n=20)
    held = by_user(found.training().baskets)
    assert held.keys() == by_user(found.test()).keys() == set(found.training().users)
    assert found[0].recall == 1
