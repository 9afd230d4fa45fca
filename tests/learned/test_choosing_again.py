"""A refresh keeps the settings that were given, and chooses the others after much change."""

import json

import pytest

from sqlsim.build import learning
from tests.learned.shoppers import history
from tests.learned.test_settings import crazes, fads_and_tastes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (fads_and_tastes()[:800], fads_and_tastes()),
        (fads_and_tastes(), crazes()[: len(fads_and_tastes())]),
    ],
    ids=["grown", "replaced by as many"],
)
def test_a_refresh_after_much_change_equals_a_build(shop, before, after):
    picks = shop(before, time="at").recommender(penalty=150, memory=7).build("picks")
    first = picks.parameters
    fresh = shop(after, time="at").recommender(penalty=150, memory=7).build("fresh")
    picks.refresh()
    assert picks.parameters == fresh.parameters != first
    assert picks.recommend(7) == fresh.recommend(7)


def test_small_changes_keep_the_settings_until_they_add_up(shop, monkeypatch):
    rows, times, choose = crazes(), [], learning._chosen
    monkeypatch.setattr(learning, "_chosen", lambda *given: times.append(size) or choose(*given))
    size = 3000
    picks = shop(rows[:size], time="at").recommender().build("picks")
    for size in range(3200, 6400, 400):
        shop(rows[:size], time="at")
        assert picks.refresh().rows_written
    assert times[0] == 3000 and 3200 < times[1] <= 6000 and len(times) <= 4


def test_a_table_of_lists_chooses_again_too(shop):
    lists = "SELECT user_id, item_id FROM {} ORDER BY user_id, rank"
    shop(crazes()[:800], time="at").recommender(memory=7).recommend_all("kept", n=3)
    ratings = shop(fads_and_tastes(), time="at")
    ratings.recommender(memory=7).recommend_all("fresh", n=3)
    ratings.refresh("kept")
    assert shop.rows(lists.format("kept")) == shop.rows(lists.format("fresh"))


def test_times_may_come_and_go(shop):
    timed = history(users=60, items=20, each=5)
    timeless = [row[:3] for row in timed]
    picks = shop(timeless, time="at").recommender().build("picks")
    given = shop(timed, time="at").recommender(memory=7).build("given")
    picks.refresh()
    assert picks.parameters["half_life"] == 0.02

    plain = shop(timeless, time="at").recommender().build("plain")
    for each in (picks, given):
        each.refresh()
        assert (each.label, each.recommend(3)) == (plain.label, plain.recommend(3))
    shop(timed, time="at")
    given.refresh()
    assert given.parameters["memory"] == 7


def test_an_older_record_keeps_what_may_have_been_given(shop):
    shop(crazes()[:800], time="at").recommender(blend=0).build("picks")
    [(text,)] = shop.rows("SELECT details FROM sqlsim_objects WHERE name = 'picks'")
    details = json.loads(text)
    del details["definition"]["given"], details["definition"]["sketch"]
    details["definition"]["settings"]["negatives"] = True
    older = json.dumps(details).replace("'", "''")
    shop.rows(f"UPDATE sqlsim_objects SET details = '{older}' WHERE name = 'picks'")

    ratings = shop(fads_and_tastes(), time="at")
    picks = ratings.stored("picks")
    first = picks.parameters
    picks.refresh()
    assert picks.parameters == ratings.recommender(blend=0).build("fresh").parameters != first


def test_an_older_label_still_names_its_model(shop):
    ratings = shop(history(users=40, items=20, each=5))
    found = ratings.evaluate("recommender(penalty=3, negatives=True)", folds=2, only="lists")
    assert found[0][0] == "recommender(penalty=3)"
