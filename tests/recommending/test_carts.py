"""A product's page is about the product, and a cart is heard beside a history."""

import random

import pytest

from tests.learned.shoppers import bare, history
from tests.learned.test_lists import fashions, scores

FIXED = {"penalty": 40, "sharpness": 1}


def items_of(listed):
    return [each.item for each in listed]


def test_a_products_page_is_what_it_is_without_times(database):
    # Each user takes both items at once, or their order would be a signal of its own.
    began = {user: at for user, *_, at in reversed(fashions())}
    orders = [(*row, began[row[0]]) for *row, _ in fashions()]
    timed = database.ratings(orders).recommender(**FIXED).build("timed")
    timeless = database.ratings(bare(fashions())).recommender(**FIXED).build("timeless")
    assert [each.id for each in timed.neighbours("teapot")] == ["old", "new"]
    assert timed.neighbours("teapot") == [pytest.approx(n) for n in timeless.neighbours("teapot")]
    page, plain = (each.recommend(basket=["teapot"], n=2) for each in (timed, timeless))
    assert scores(page) == pytest.approx(scores(plain))


@pytest.mark.parametrize("model", ["recommender", "similarity"])
def test_one_item_in_a_cart_is_heard_beside_a_long_history(database, model):
    rows = history(users=120, items=160, each=25)
    picks = getattr(database.ratings(rows), model)().build("picks")
    for user in range(0, 40, 3):
        cart = [user + 1]  # of another taste
        owned = [row[1] for row in rows if row[0] == user]
        page = picks.recommend(basket=cart, n=5, exclude=owned)
        assert set(items_of(page)) & set(items_of(picks.recommend(user, 5, basket=cart)))


@pytest.mark.parametrize("model", ["recommender", "similarity"])
def test_a_history_gets_a_third_of_the_carts_best_link(database, model):
    rows, draw = history(users=40, items=30, each=9), random.Random(0)
    picks = getattr(database.ratings(rows), model)().build("picks")

    def whole(*user, **cart):
        return scores(picks.recommend(*user, n=None, repeats=True, **cart))

    for user in range(4):
        item = draw.choice(sorted({*range(30)} - {row[1] for row in rows if row[0] == user}))
        weight, own, page = draw.choice([0.5, 1, 3]), whole(user), whole(basket=[item])
        say = min(1, max(page.values()) / 3 / max(own.values()))
        right = {each: weight * page.get(each, 0) + say * own.get(each, 0) for each in own | page}
        assert whole(user, basket={item: weight}) == pytest.approx(right)


@pytest.mark.parametrize("model", ["recommender", "similarity"])
def test_where_one_side_has_no_votes_the_list_is_the_others(database, model):
    picks = getattr(database.ratings(history(users=40, items=30, each=9)), model)().build("picks")
    for cart in ([], [999]):
        assert scores(picks.recommend(3, basket=cart)) == pytest.approx(scores(picks.recommend(3)))
    page = scores(picks.recommend(basket=[5]))
    assert scores(picks.recommend(999, basket=[5])) == pytest.approx(page)


@pytest.mark.parametrize("offset", [2**31, 2**63, 10**30])
def test_a_page_far_past_the_end_is_empty(database, offset):
    ratings = database.ratings(history(users=12, items=9, each=4))
    for model in (ratings.recommender().build("picks"), ratings.similarity()):
        assert model.recommend(1, offset=offset) == model.popular(offset=offset) == []
    assert ratings.similarity().recommend(1, offset=offset, order="rating") == []


def test_a_small_k_keeps_the_strongest_link_and_the_one_to_what_is_rising(database):
    older = [(user, "older", 1, -1) for user in range(35)]
    picks = database.ratings(older + fashions()).recommender(k=2).build("picks")
    assert [each.id for each in picks.neighbours("teapot")] == ["old", "new"]
    assert picks.recommend(999)[0].item == "new"
