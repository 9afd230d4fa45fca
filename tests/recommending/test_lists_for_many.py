"""`recommend_all` gives each user what `recommend` would, whatever is asked of it."""

import random

import pytest

import sqlsim
from tests.embedding.shops import on_files

ITEMS = "abcdefghijklmn"
rng = random.Random(2)
ROWS = [(rng.randint(1, 14), rng.choice(ITEMS)) for _ in range(45)]
USERS = sorted({user for user, _ in ROWS})


def one_by_one(model, n, users, exclude_pairs, **options):
    return [
        (user, each.item, pytest.approx(each.score), rank, *(*each.because, None, None, None)[:3])
        for user in sorted(users)
        for rank, each in enumerate(
            model.recommend(user, n, exclude=exclude_pairs.get(user), **options), 1
        )
    ]


@pytest.mark.parametrize("kind", ["recommender", "similarity"])
def test_random_requests_give_each_users_own_list(database, engine, kind):
    model, rng = getattr(database.ratings(ROWS), kind)().build("model"), random.Random(5)
    for turn in range(1 if engine == "spark" else 4):
        users = rng.sample(USERS, 3)
        options = {
            "users": users,
            "exclude_pairs": {user: rng.sample(ITEMS, 5) for user in users[:2]},
            "one_per": {item: rng.randrange(4) for item in ITEMS[:11]} if turn != 1 else None,
            "boost": {item: rng.choice([0, 0.5, 9]) for item in ITEMS[5:]} if turn != 2 else None,
            "among": [*ITEMS[9:], "new"] if turn == 3 else None,
            "repeats": turn == 2,
        }
        assert model.recommend_all(n=4, **options) == one_by_one(model, 4, **options) != []


def test_a_refresh_keeps_every_option_and_follows_its_query(database):
    picks = database.ratings(ROWS).recommender().build("picks")
    text = database.types.get("TEXT", "TEXT")
    database.rows(f"CREATE TABLE sent (customer BIGINT, sku {text})")
    database.insert("sent", [(None, "a"), (2, None)])
    options = {"users": [1, 2, 77], "one_per": dict.fromkeys("abcde", "x"), "boost": {"n": 50}}

    def check(barred):
        found = database.rows("SELECT * FROM lists ORDER BY 1, 4")
        known = options | {"users": [user for user in (1, 2, 77) if user in users]}
        assert found == one_by_one(picks, 3, exclude_pairs=barred, **known)
        return found

    users = USERS
    assert picks.recommend_all("lists", 3, exclude_pairs="SELECT * FROM sent", **options) == 6
    first = check({})[0]
    database.insert("sent", [first[:2]])
    sqlsim.connect(database.connection).refresh()
    check({first[0]: [first[1]]})
    database.insert(database.table, [(77, "a"), (78, "a")])
    picks.refresh()
    users = [*USERS, 77]
    assert len(check({first[0]: [first[1]]})) == 9


@on_files
def test_lists_come_as_a_frame_and_bad_pairs_are_refused(database):
    picks = database.ratings(ROWS).recommender()
    frame = picks.recommend_all(n=2).to_pandas()
    assert list(frame.user_id) == sorted(USERS * 2)
    best = tuple(picks.recommend_all(n=1, users=[1])[0][:2])
    assert picks.recommend_all(n=1, users=[1], exclude_pairs=[best])[0][1] == frame.item_id[1]
    assert picks.recommend_all(users=[]) == []
    for given in (["ab"], [(1, 2, 3)], 5, "SELECT 1"):
        with pytest.raises(sqlsim.Error, match="exclude_pairs takes"):
            picks.recommend_all(exclude_pairs=given)
