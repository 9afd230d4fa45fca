"""What a user will have again, and who will want an item."""

import random

import pytest

import sqlsim
from tests.embedding.shops import on_files
from tests.learned.test_signals import shop
from tests.recommending.test_full_pages import on_servers_too
from tests.recommending.test_sql_pages import run

rng = random.Random(4)
# User 0 had "a" at three times, "b" twice at one time, and "c" once.
OWN = [(0, "a", 1), (0, "a", 2), (0, "a", 3), (0, "b", 3), (0, "b", 3), (0, "c", 2)]
ORDERS = OWN + [(rng.randint(1, 12), rng.choice("abcdefghij"), at) for at in range(70)]
USERS = range(13)


def connected(database, timed=True, **options):
    rows = [(user, item, 1, at) for user, item, at in ORDERS]
    database.ratings(rows)
    columns = {"user": "who", "item": "what", "time": "moment" if timed else False} | options
    return sqlsim.connect(database.connection, table=database.table, rating=False, **columns)


def scores(found):
    return [(each[0], pytest.approx(each.score, abs=1e-9), each.because) for each in found]


def test_a_habit_adds_to_the_votes_of_an_item(database):
    picks = connected(database).recommender().build("picks")
    items = {row[0]: row[1:] for row in database.rows("SELECT * FROM sqlsim_items_picks")}
    links = {row[:2]: row[2] for row in database.rows("SELECT * FROM picks")}
    first = min(1, 3 * (1 - len({row[:2] for row in ORDERS}) / len(set(ORDERS))))
    habits = {"a": (1 + 30 / 31 + 30 / 32) * (2 + first) / 3, "b": first, "c": 30 / 31 * first}
    strengths, expected = {"a": 1, "b": 1, "c": 100 / 102}, {}
    for item, habit in habits.items():
        trend, _, bonus, rise = items[item][:4]
        votes = sum(each * links.get((own, item), 0) for own, each in strengths.items())
        expected[item] = votes * rise + bonus + 3 * habit * trend**0.3
    found = picks.again(0)
    assert {each.item: each.score for each in found} == pytest.approx(expected)
    assert (found[0].item, found[0].because[0]) == ("a", "a")
    listed = picks.recommend(0, None, repeats=True)
    assert [each for each in listed if each.item in habits] == scores_and_basis(found)
    assert picks.again(99) == []


def scores_and_basis(found):
    return [(*row, each.basis) for row, each in zip(scores(found), found, strict=True)]


@on_files
def test_again_takes_what_other_lists_take_and_counts_the_newest_rows(database):
    picks = connected(database).recommender().build("picks")

    def items(*arguments, **options):
        return "".join(each.item for each in picks.again(0, *arguments, **options))

    order = items()
    assert items(1, offset=1) == order[1]
    assert items(among=["a", "c", "d"], exclude=["a"]) == "c"
    assert items(boost={"c": 1e3, "d": 1e6}, one_per={"a": 1, "b": 1, "d": 1}) == "ca"
    database.insert(database.table, [(0, "z", 1, 99), *((0, "c", 1, at) for at in range(90, 99))])
    assert items() == "cabz"
    assert items(among=["z", "y"]) == "z"


@pytest.mark.parametrize("timed", [True, False])
@on_files
def test_loaded_and_unbuilt_ratings_have_the_same_habits(database, engine, tmp_path, timed):
    ratings = connected(database, timed)
    picks = ratings.recommender().build("picks")
    lines = [f"{u},{i},{1_600_000_000 + at}" if timed else f"{u},{i}" for u, i, at in ORDERS]
    header = "user,item,time" if timed else "user,item"
    (tmp_path / "orders.csv").write_text("\n".join([header, *lines]))
    with sqlsim.load(tmp_path / "orders.csv", tmp_path / f"shop.{engine}") as loaded:
        for other in (ratings.recommender(), loaded.recommender(), loaded.recommender().build("p")):
            assert [row[:3] for row in other.again(0)] == scores(picks.again(0))
        if not timed:
            loaded.add([(0, "c")] * 5)
            assert (other.again(0)[0].item, other.is_stale()) == ("c", True)
    assert picks.again(0)[0].item == "a"


@on_files
def test_what_was_returned_or_disliked_does_not_come_again(database):
    rows = [(user, item, 1, at) for user, item, at in ORDERS] + [(0, "c", -1, 5), (0, "b", -1, 5)]
    ratings = database.ratings(rows)
    weighed = sqlsim.connect(
        database.connection, table=database.table, user="who", item="what", weight="stars"
    )
    assert [each.item for each in weighed.recommender().again(0)] == ["a", "b"]
    assert [each.item for each in ratings.recommender().again(0)] == ["a"]
    with pytest.raises(sqlsim.Error, match="Ask a recommender"):
        ratings.similarity().again(0)


MODELS = {
    "recommender": lambda ratings: ratings.recommender().build("m"),
    "unbuilt": lambda ratings: ratings.recommender(),
    "default": lambda ratings: ratings.similarity().build("m", k=4),
    "users": lambda ratings: ratings.similarity("jaccard", of="users").build("m", k=4),
}


def expected_audience(model, item, users, repeats):
    lists = {user: model.recommend(user, None, repeats=repeats) for user in users}
    rows = [
        (user, each.score, each.because)
        for user in users
        for each in lists[user]
        if each.item == item and each.because
    ]
    return scores(map(sqlsim.Prospect._make, sorted(rows, key=lambda row: -round(row[1], 10))))


@pytest.mark.parametrize(
    ("kind", "repeats"), [("recommender", True), *((kind, False) for kind in MODELS)]
)
def test_an_audience_has_the_scores_of_its_own_lists(database, engine, kind, repeats):
    if engine == "spark" and kind == "unbuilt":
        pytest.skip("Spark has to build first")
    model, users = MODELS[kind](connected(database)), USERS[:7]
    expected = expected_audience(model, "d", users, repeats)
    assert len(expected) > 2
    among = f"SELECT who FROM {database.table} WHERE who < 7"
    assert model.audience("d", None, among=among, repeats=repeats) == expected
    found = model.audience("d", 1, offset=1, among=users, exclude=[expected[0][0]], repeats=repeats)
    assert found == expected[2:3]
    assert model.audience("unheard of") == []


@on_servers_too
def test_sql_gives_what_python_does(database, engine):
    picks = connected(database).recommender().build("picks")

    def check(form, values, right, **filters):
        assert run(database, picks.sql(form, **filters), values) == right != []
        if engine in ("duckdb", "postgres"):
            picks.create_macro("asked", form, **filters)
            assert database.rows(f"SELECT * FROM asked({str([*values.values()])[1:-1]})") == right

    def because(row):
        return (*row.because, None, None, None)[:3]

    filters = {"exclude": ["b"], "boost": {"c": 2}, "one_per": {"a": 1, "d": 1}}
    listed = enumerate(picks.again(0, 5, offset=1, **filters), 2)
    right = [(it.item, pytest.approx(it.score), it.basis, at, *because(it)) for at, it in listed]
    check("again", {"user": 0, "n": 5, "offset": 1}, right, **filters)
    for repeats in (False, True):
        found = picks.audience("d", 4, exclude=[0], repeats=repeats)
        right = [(it.user, pytest.approx(it.score), *because(it)) for it in found]
        check("audience", {"item": "d", "n": 4, "repeats": repeats}, right, exclude=[0])
    filters |= {"users": [0, 3], "exclude_pairs": {0: ["e", "f"]}}
    right = [
        (a, b, pytest.approx(c), *rest) for a, b, c, *rest in picks.recommend_all(n=3, **filters)
    ]
    check("recommend_all", {"n": 3}, right, **filters)


@on_files
def test_printed_sql_reads_the_repeats_of_loaded_ratings(engine, tmp_path):
    rows = [(user, item, 1_600_000_000 + at) for user, item, at in ORDERS]
    lines = ["user,item,time", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "orders.csv").write_text("\n".join(lines))
    with sqlsim.load(tmp_path / "orders.csv", tmp_path / f"shop.{engine}") as loaded:
        picks = loaded.recommender().build("picks")
        found = loaded._db.rows(picks.sql("again"), {"user": 0, "n": 3, "offset": 0})
        assert [row[:2] for row in found] == [pytest.approx(row[:2]) for row in picks.again(0)]


@pytest.mark.parametrize("repeats", [False, True])
def test_with_every_signal_an_audience_still_has_its_own_lists_scores(database, repeats):
    draw = random.Random(8)
    rows = [(*row[:2], draw.choice(["buy", "view", "view"]), row[2]) for row in ORDERS]
    titles = {item: f"{draw.choice(['red', 'blue'])} mug" for item in "abdefz"}
    ratings = shop(database, rows, titles, time="moment", event="deed", goal="buy")
    picks, users = ratings.recommender().build("picks"), USERS[:5]
    for item in "dz":  # nobody has had z
        expected = expected_audience(picks, item, users, repeats)
        assert picks.audience(item, None, among=users, repeats=repeats) == expected != []
    bought = {item for user, item, deed, _ in rows if (user, deed) == (3, "buy")}
    assert {each.item for each in picks.again(3, None)} == bought != set()
    options = {"n": 4, "boost": {"z": 3}, "one_per": {"a": 1, "b": 1}, "repeats": repeats}
    listed = [pytest.approx(each[:2]) for each in picks.recommend(3, **options)]
    assert [row[1:3] for row in picks.recommend_all(users=[3], **options)] == listed
