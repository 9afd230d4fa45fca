from collections import defaultdict

import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK, random_ratings


def baskets(*contents):
    return [(user, item) for user, items in enumerate(contents, 1) for item in items]


def items_of(recommendations):
    return [each.item for each in recommendations]


@pytest.fixture(params=["live", "stored"])
def recommender(request, database):
    def make(rows, metric="cosine", of="items"):
        similarity = database.ratings(rows).similarity(metric, of=of)
        return similarity.build(database.name()) if request.param == "stored" else similarity

    return make


def test_a_basket_needs_no_user(recommender):
    items = recommender(baskets("AB", "AB", "AC"))
    assert items_of(items.recommend(basket=["A", "unheard of"])) == ["B", "C"]


def test_reasons_come_strongest_first(recommender):
    [only] = recommender(baskets("AB", "AC", "BC", "BC")).recommend(1)
    assert only == ("C", pytest.approx(0.666667 + 0.408248, abs=1e-6), ("B", "A"), "neighbours")


def test_seen_items_are_hidden_unless_repeats_are_allowed(recommender):
    items = recommender(baskets("AB", "AB"))
    assert items.recommend(1) == []
    assert items_of(items.recommend(1, repeats=True)) == ["A", "B"]


def test_filters_apply_before_the_limit(recommender, database):
    items = recommender(baskets("A", "AB", "AB", "AB", "AC", "AC", "AD"))
    assert items_of(items.recommend(1, n=1, exclude=["B"])) == ["C"]
    assert items_of(items.recommend(1, n=1, among=["D", "Z"])) == ["D"]
    assert items_of(items.recommend(1, n=1, among="SELECT 'D'")) == ["D"]
    assert items.recommend(1, among=[]) == []


def test_a_stranger_gets_popular_items_and_is_told(recommender):
    items = recommender(baskets("AB", "AB", "AC"), metric=None)
    assert items.recommend(99, n=2) == [("A", 3, (), "popular"), ("B", 2, (), "popular")]
    assert items_of(items.recommend(basket=[], exclude="A")) == ["B", "C"]


def test_a_disliked_item_promotes_nothing(recommender):
    fans = [(user, item, 5) for user, item in baskets("", "AB", "AB", "CD", "CD")]
    items = recommender([(1, "A", 1), (1, "C", 4), *fans], metric=None)
    assert items_of(items.recommend(1)) == ["D"]
    assert sorted(items_of(items.recommend(1, liked=1))) == ["B", "D"]


def test_a_single_play_is_no_dislike(recommender):
    plays = [(1, "A", 1), (2, "A", 2), (2, "B", 1), (3, "C", 1), (4, "C", 2), (5, "C", 900)]
    assert items_of(recommender(plays, metric=None).recommend(1)) == ["B"]


def test_new_ratings_count_without_a_rebuild(database):
    top = database.ratings(baskets("AB", "CD")).similarity(of="items").build("best")
    database.insert(database.table, [(9, "C")])
    assert items_of(top.recommend(9)) == ["D"]


def test_ordering_by_predicted_rating(recommender):
    users = recommender(TEXTBOOK, "pearson", of="users")
    found = users.recommend(1, order="rating")
    predicted = users.predict_many((1, item) for item in (104, 106, 105))
    assert [(each.item, each.score) for each in found] == [(p.item, p.rating) for p in predicted]


def test_everyone_includes_only_those_with_something_to_get(recommender, database):
    assert recommender(baskets("A", "AB", "C")).recommend_all("lists") == 1
    listed = database.rows("SELECT user_id, item_id, rank, because_1, because_2 FROM lists")
    assert listed == [(1, "B", 1, "A", None)]


def reference_lists(rows, metric, of, k, n, power=1, shares=False, **params):
    """Sums of scores over each top k, with 3 stars and up as liking."""
    liked, seen, totals = defaultdict(list), {row[:2] for row in rows}, defaultdict(float)
    for user, item, rating in rows:
        liked[user if of == "users" else item] += [item if of == "users" else user] * (rating >= 3)
    for entity, found in reference.neighbours(rows, metric, of, k=k, **params).items():
        votes = {other: score**power for other, score, _ in found if score > 1e-12}
        for other, vote in votes.items():
            for rater in liked[other if of == "users" else entity]:
                pair = (entity, rater) if of == "users" else (rater, other)
                totals[pair] += vote / (sum(votes.values()) if shares else 1)
    lists = defaultdict(list)
    for (user, item), total in sorted(totals.items(), key=lambda e: (-round(e[1], 10), e[0])):
        if (user, item) not in seen and len(lists[user]) < n:
            lists[user].append((item, pytest.approx(total)))
    return lists


@pytest.mark.parametrize("of", ["users", "items"])
@pytest.mark.parametrize("metric", ["confidence", None], ids=["asymmetric", "default"])
def test_every_way_to_a_list_agrees_with_the_reference(database, metric, of):
    rows = random_ratings(seed=11, values=[1.0, 2.0, 3.0, 4.0, 5.0])
    settings = {} if metric else {"power": 2, "shares": True, "shrinkage": 10}
    live = database.ratings(rows).similarity(metric, of=of)
    for similarity, k in ((live, 100), (live.build("best", k=3), 3)):
        expected = reference_lists(rows, metric or "agreement", of, k, n=2, **settings)
        similarity.recommend_all("lists", n=2)
        found = defaultdict(list)
        for user, *rest in database.rows("SELECT user_id, item_id, score FROM lists ORDER BY rank"):
            found[user].append(tuple(rest))
        assert found == expected
        for user in sorted(expected)[:2]:
            assert [each[:2] for each in similarity.recommend(user, n=2)] == expected[user]


@pytest.mark.parametrize(
    ("of", "arguments", "named"),
    [
        ("items", {}, "user or a basket"),
        ("users", {"basket": [101]}, 'of="items"'),
        ("items", {"user": 1, "order": "ratings"}, "'rating'"),
        ("items", {"user": 1, "n": 0}, "n must"),
    ],
)
def test_a_mistake_is_named(of, arguments, named):
    with pytest.raises(sqlsim.Error, match=named):
        sqlsim.load(TEXTBOOK).similarity(of=of).recommend(**arguments)
