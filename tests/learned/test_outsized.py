"""Crawlers, an id that guests share, and new accounts do not rule the lists."""

import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main
from tests import reference
from tests.learned.shoppers import history

PEOPLE = history(users=150, items=200, each=12)
GUESTS = [(0, item) for item in range(200)] + [(1 + n // 4, n * 7 % 90) for n in range(80)]


def top_tens(ratings):
    picks = ratings.recommender().build("picks")
    return [[each.item for each in picks.recommend(user)] for user in range(0, 150, 10)]


@pytest.mark.parametrize("options", [{}, {"time": "at"}, {"time": "at", "weight": "amount"}])
@pytest.mark.parametrize(("users", "items"), [(10, 200), (1, 12_500)])
def test_the_recommender_does_not_learn_from_them(shop, options, users, items):
    crawled = [(900 + u, i, 1, 10**6 + u * items + i) for u in range(users) for i in range(items)]
    assert top_tens(shop(PEOPLE + crawled, **options)) == top_tens(shop(PEOPLE, **options))


def test_the_default_similarity_skips_crawlers(database):
    people = [row[:2] for row in history(users=40, items=60, each=6)]
    crawled = [(900 + user, item) for user in range(10) for item in range(60)]
    wanted = reference.scores(people, "asymmetric_cosine", "items", damping=0.5, shrinkage=20)
    similarity = database.ratings(people + crawled).similarity(of="items")
    queries = [similarity.sql()]
    for route in database.routes:
        similarity.build(table := database.name(), route=route)
        queries.append(f"SELECT id, neighbour_id, score, overlap FROM {table}")
    for query in queries:
        found = {(a, b): (pytest.approx(score), n) for a, b, score, n in database.rows(query)}
        assert found == wanted
    live = {
        (0, each.id): (pytest.approx(each.score), each.overlap)
        for each in similarity.neighbours(0, k=None)
    }
    assert live == {pair: scored for pair, scored in wanted.items() if pair[0] == 0}


def test_a_refresh_of_the_default_for_ratings_drops_a_user_who_becomes_a_crawler(shop):
    rows = "SELECT id, neighbour_id, round(score, 9), overlap FROM {} ORDER BY id, rank"
    crawled = [(900, item, 1 + item % 5) for item in range(200)]
    top = shop(PEOPLE + crawled[:100], rating="amount").similarity(of="items").build("top", k=200)
    shop(PEOPLE + crawled, rating="amount").similarity(of="items").build("fresh", k=200)
    shop(PEOPLE, rating="amount").similarity(of="items").build("people", k=200)
    shop(PEOPLE + crawled, rating="amount")
    top.refresh()
    refreshed, fresh, people = (shop.rows(rows.format(each)) for each in ("top", "fresh", "people"))
    assert refreshed == fresh
    assert {(a, b, n) for a, b, _, n in fresh} == {(a, b, n) for a, b, _, n in people}


def test_they_still_get_a_list_and_their_items_are_known(database):
    picks = database.ratings([*GUESTS, (1, 500), (2, 500)]).recommender().build("picks")
    assert [each.item for each in picks.recommend(0)] == [500]
    assert len(picks.popular(300)) == 201


def test_new_accounts_do_not_make_a_trend(shop):
    rows = history(users=150, items=400, each=40)
    accounts = [(900 + n, 999, 5, 10**6 + n) for n in range(10)]
    picks = shop(rows + accounts, time="at").recommender(half_life=0.02, blend=1).build("picks")
    assert not any(each.item == 999 for user in range(50) for each in picks.recommend(user))


def test_load_inspect_and_build_name_them(database):
    ratings = database.ratings(GUESTS)
    reports = sqlsim.load(GUESTS).report, ratings.inspect(), ratings.similarity().build("a").report
    for report in reports:
        [hint] = report.hints
        assert "User 0 has 200 of the 280 pairs" in hint and "NOT IN (0)" in hint


def test_ordinary_users_are_not_named(shop):
    everyone_has_most = [(user, item) for user in range(20) for item in range(user, 100)]
    assert not shop(PEOPLE).inspect().hints + shop(everyone_has_most).inspect().hints


def test_the_commands_name_them(tmp_path):
    file, db = tmp_path / "orders.csv", tmp_path / "shop.db"
    file.write_text("customer,product\n" + "".join(f"{u},{i}\n" for u, i in GUESTS))
    for words in (["load", file, db], ["inspect", file], ["inspect", db], ["build", db, "alike"]):
        said = CliRunner().invoke(main, list(map(str, words))).stderr
        assert said.count("User 0 has 200") == 1 and "--query" in said
