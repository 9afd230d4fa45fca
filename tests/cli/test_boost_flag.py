"""`--boost` reaches lists, and SQL that has no place for it refuses it."""

import pytest


@pytest.mark.parametrize("command", ["popular", "recommend --user 1"])
def test_a_boost_multiplies_a_score_before_the_limit(run, ask, db, command):
    run(f"build {db} top -m cooccurrence")
    before = {row["item"]: row["score"] for row in ask(f"{command} {db} --stored top")}
    [first] = ask(f"{command} {db} --stored top -n 1 --boost 'SELECT 106, 50'")
    assert (first["item"], first["score"]) == (106, 50 * before[106])


def test_neighbours_take_no_boost(run, db):
    refused = run(f"sql {db} --form neighbours --boost 'SELECT 106, 50'", status=1)
    assert "no place for that filter" in refused.output
