"""What comes next."""

import sqlite3

import pytest

import sqlsim


def test_the_next_episode_comes_first_and_none_before_it(database):
    rows = [(viewer, episode, 1.0, episode) for viewer in (1, 2) for episode in range(1, 31)]
    after = database.ratings(rows).similarity("follows")
    found = {each.id: each.score for each in after.neighbours(10, k=None)}
    assert found == pytest.approx({10 + gap: 2 / gap for gap in range(1, 13)})
    assert after.explain(10, 12).score == 1
    assert "soon after" in after.explain(10, 9).undefined_because
    for model in after, after.build("next_up"):
        assert [each.item for each in model.recommend(basket=[10], n=2)] == [11, 12]


def test_the_lines_of_one_order_follow_only_the_order_before(database):
    rows = [(1, "tea", 1.0, 1), (1, "pot", 1.0, 1), (1, "mug", 1.0, 2), (1, "cup", 1.0, 2)]
    after = database.ratings(rows).similarity("follows")
    pairs = {row[:3] for row in database.rows(after.sql())}
    assert pairs == {(a, b, 1) for a in ("tea", "pot") for b in ("mug", "cup")}


def test_a_long_history_is_not_joined_to_all_of_itself():
    def steps(length):
        connection, taken = sqlite3.connect(":memory:"), []
        connection.execute("CREATE TABLE ratings (user, item, time)")
        connection.executemany("INSERT INTO ratings VALUES (1, ?1, ?1)", zip(range(length)))
        every_pair = sqlsim.connect(connection).similarity("follows").sql()
        connection.set_progress_handler(lambda: taken.append(1), 1000)
        connection.execute(every_pair).fetchall()
        return len(taken)

    assert steps(400) < 5 * steps(100)


@pytest.mark.parametrize("row", [(1, 2), (1, 2, 1.0, None)])
def test_it_needs_times(database, row):
    with pytest.raises(sqlsim.Error, match="time="):
        database.ratings([row]).similarity("follows")
