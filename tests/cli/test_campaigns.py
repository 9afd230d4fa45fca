"""The commands for buying again, an audience and many users' lists."""

import sqlsim


def test_they_give_what_python_does(run, ask):
    run("load book.csv --db book.db")
    run("build book.db picks -m recommender")
    source, picks = "book.db --stored picks", sqlsim.connect("book.db").stored("picks")
    found = ask(f"again {source} --user 5 --exclude 101 --boost 'SELECT 105, 99'")
    assert [row["item"] for row in found] == [
        each.item for each in picks.again(5, exclude=[101], boost={105: 99})
    ]
    assert found[0]["item"] == 105
    users = [row["user"] for row in ask(f"audience {source} --item 106 --exclude 3")]
    assert users == [each.user for each in picks.audience(106) if each.user != 3] != []
    some = "--users 'SELECT 1' --exclude-pairs 'SELECT 1, 104' -n 2"
    right = [each.item for each in picks.recommend(1, 2, exclude=[104])]
    assert [row["item_id"] for row in ask(f"recommend {source} {some}")] == right
    assert ask(f"recommend {source} {some} --into mail") == [{"name": "mail", "rows": 2}]
    run(f"recommend {source} --user 1 --into mail", status=2)
    assert "_excluded_pairs" in run(f"sql {source} --form recommend_all {some[:-5]}").stdout
