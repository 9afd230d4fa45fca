"""Each command gives the textbook's answer."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

import sqlsim

PEARSON_1_5 = approx(0.944911182523068)


def test_neighbours(run, ask):
    assert ask("neighbours book.csv --user 1 --metric pearson -k 2") == [
        {"id": 4, "score": 1.0, "overlap": 2},
        {"id": 5, "score": PEARSON_1_5, "overlap": 3},
    ]
    result = run("neighbours - --user 1 -m pearson -k 2", input=Path("book.csv").read_text())
    assert result.stdout == "id   score  overlap\n 4  1.0000        2\n 5  0.9449        3\n"
    assert "--shrinkage" in result.stderr


def test_the_example_has_sensible_neighbours(run, ask):
    found = ask("neighbours examples/films.csv --item Alien -k 3")
    assert {each["id"] for each in found} == {"Blade Runner", "The Matrix", "The Terminator"}
    assert run("neighbours examples/films.csv --item Alien").stderr == ""


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ("--exclude 4", [5, 2]),
        ("--among 2 --among 4", [4, 2]),
        ("--among-query 'SELECT 5'", [5]),
        ("--min-overlap 3", [5, 2]),
        ("-p min_score=2", []),
    ],
)
def test_filters_and_parameters(ask, more, ids):
    assert [each["id"] for each in ask(f"neighbours book.csv --user 1 -m pearson {more}")] == ids


def test_pairs(run, ask):
    [pair] = ask("between book.csv --user 1 --user 5 -m pearson")
    assert pair == {"id": 1, "neighbour_id": 5, "score": PEARSON_1_5}
    assert "undefined" in run("between book.csv 1 3 --of users -m pearson").stderr
    [working] = ask("explain book.csv --user 1 5 -m pearson")
    assert (working["score"], len(working["shared"])) == (PEARSON_1_5, 3)
    assert ask("matrix book.csv 1 5 --of users -m pearson")[0] == {
        "id": 1,
        "1": None,
        "5": PEARSON_1_5,
    }
    several = ask("neighbours book.csv --user 1 --user 5 -m pearson -k 1")
    assert [(each["id"], each["neighbour_id"]) for each in several] == [(1, 4), (5, 1)]
    [best] = ask("compare book.csv --user 1 -m pearson:min_overlap=3 -m jaccard -k 1")
    assert (best["pearson(min_overlap=3)"], best["jaccard score"]) == (5, 0.75)


def test_a_metric_file_with_its_own_parameter(ask):
    Path("mine.sql").write_text(
        "-- Mine.\n-- @param gain = 1\nSELECT count(*) * {{ gain }} AS score FROM pairs;"
    )
    assert ask("between book.csv --user 1 5 -m mine.sql -p gain=10")[0]["score"] == 30


def test_titles(run, ask):
    [found] = ask("neighbours book.csv --item 'film 102' -m jaccard -k 1 --labels titles.csv")
    assert found == {"id": 103, "title": "Film 103", "score": 0.75, "overlap": 3}
    table = run("recommend book.csv --basket 102 -m jaccard -n 1 --labels titles.csv").stdout
    assert table.split("\n")[1].startswith(" 103  Film 103  0.7500  Film 102")


@pytest.mark.parametrize("asked", ["neighbours book.csv --item", "recommend book.csv --basket"])
@pytest.mark.parametrize("typed", ["toy story", "Toy Stroy (1995)"])
def test_a_near_title_is_suggested(run, asked, typed):
    Path("films.csv").write_text("id,title\n101,Toy Story 2 (1999)\n102,Toy Story (1995)\n103,Up\n")
    message = run(f"{asked} '{typed}' --labels films.csv", 1).stderr
    assert "Did you mean 'Toy Story (1995)' or 'Toy Story 2 (1999)'?" in message


def test_a_label_file_takes_the_reading_options(run, ask, db):
    Path("films.tsv").write_text('id\ttitle\n102\t"Great" Film\n103\t"Up\n')
    for source in (db, "book.csv"):
        line = f"neighbours {source} --item 102 -m jaccard -k 1 --labels films.tsv"
        assert "--quote ''" in run(line, 1).stderr
        assert ask(f"{line} --quote ''")[0]["title"] == '"Up'


def test_an_export_takes_titles(run, db):
    run(f"build {db} top -m jaccard -k 1")
    for what in ("book.csv -m jaccard -k 1", f"{db} top"):
        header, _, second, *_ = run(f"export {what} --labels titles.csv").stdout.splitlines()
        assert header.startswith("id,title,neighbour_id,neighbour_title,score")
        assert second.startswith("102,Film 102,103,Film 103,0.75")
    assert (
        "Leave out --labels" in run(f"export {db} top --labels titles.csv --mahout taste", 1).stderr
    )


def test_a_hint_names_the_flag(run, ask):
    Path("anime.csv").write_text("user,item,rating\n1,a,-1\n1,b,9\n2,b,7\n")
    for command in ("load", "inspect"):
        assert "pass --missing -1" in run(f"{command} anime.csv").stderr
    assert "missing=-1" in ask("load anime.csv")[0]["hints"][0]
    assert run("load anime.csv --missing -1").stderr == ""


def test_baskets_and_matrices(run, ask):
    Path("baskets.csv").write_text("tea,cup,pot\ntea,cup\ntea\n")
    assert "pass --baskets, with --user-column 1" in run("load baskets.csv", 1).stderr
    assert ask("between baskets.csv tea cup --baskets -m jaccard")[0]["score"] == approx(2 / 3)
    Path("class.csv").write_text("n,user,A,B,C,Notes\n3,Ann,5,3,1,late\n")
    assert ask("load class.csv --skip-columns 1 --skip-columns Notes")[0]["loaded"] == 3


def test_a_query_leaves_out_returns(ask):
    Path("orders.csv").write_text("customer,sku,quantity\n1,a,1\n1,b,2\n2,a,1\n2,b,-1\n")
    query = "--query 'SELECT * FROM file WHERE quantity > 0'"
    assert ask(f"between orders.csv a b -m jaccard {query}")[0]["score"] == 0.5
    assert ask(f"load orders.csv {query}")[0]["loaded"] == 3


def test_predictions_and_lists(run, ask):
    how = "--of users -m pearson --method weighted_mean -k 2"
    assert ask(f"predict book.csv --user 1 --item 104 {how}")[0]["rating"] == approx(4.257081)
    Path("pairs.csv").write_text("user,item\n9,104\n1,104\n")
    found = ask(f"predict book.csv --pairs pairs.csv {how}")
    assert [(each["user"], each["basis"]) for each in found] == [(9, "baseline"), (1, "neighbours")]
    assert ask("recommend book.csv --user 1 -m jaccard -n 1")[0]["item"] == 104
    assert "popular" in run("recommend book.csv --user 9").stderr
    measured = ask("evaluate book.csv -m jaccard --folds 2 --only ratings")
    assert [each["predictor"] for each in measured] == ["jaccard", "baseline"]


def test_load_reports_what_it_did(run):
    Path("messy.csv").write_text("Stars;Film;Customer\n4,5;a;1\n3,5;a;1\n2;;1\n")
    assert run("load messy.csv --db messy.db").stdout.splitlines() == [
        "Columns: user = Customer, item = Film, rating = Stars",
        "Read 3 rows, merged 1 repeat, and left out 1 with no user, item or rating.",
        "Loaded 1 rating.",
    ]
    with closing(sqlite3.connect("messy.db")) as connection:
        assert connection.execute("SELECT * FROM ratings").fetchall() == [(1, "a", 4.0, None)]


def test_the_life_of_a_stored_table(run, ask, db):
    assert ask(f"build {db} top --of users -m pearson -k 1")[0]["name"] == "top"
    before = Path(db).read_bytes()
    assert ask(f"neighbours {db} --stored top --user 1 -k 1")[0]["id"] == 4
    assert ask(f"inspect {db}")[0]["ratings"] == 21
    assert Path(db).read_bytes() == before
    with sqlsim.connect(db) as ratings:
        ratings.remove(4)
    assert ask(f"status {db}")[0]["stale"] is True
    assert "Refreshed top" in run(f"refresh {db}").stdout
    assert run(f"export {db} top").stdout.splitlines()[1].startswith("1,5,0.9449")
    assert "compares users" in run(f"neighbours {db} --stored top --item 101", 1).stderr
    assert "Refreshed top" in run(f"refresh {db} missing top", 1).stdout
    run(f"recommend {db} --all --into picks --stored top")
    run(f"drop {db} top")
    assert [each["name"] for each in ask(f"status {db}")] == ["picks"]
    run(f"uninstall {db}")
    assert ask(f"status {db}") == []


def test_an_applications_own_tables(run, ask):
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE reviews (who INTEGER, sku TEXT, stars INTEGER);"
            "INSERT INTO reviews VALUES (1, '007', 1), (1, '7', 2), (2, '007', 3), (2, '7', 5);"
            "CREATE TABLE products (price REAL, sku TEXT, name TEXT);"
            "INSERT INTO products VALUES (2.5, '7', 'Tea');"
        )
        source = "--table reviews --user-column who --item-column sku --rating-column stars"
        printed = run(f"sql pearson --of items --dialect sqlite {source}").stdout
        assert sorted(shop.execute(printed)) == [("007", "7", 1, 2), ("7", "007", 1, 2)]
        printed = run(f"sql shop.db pearson --form neighbours {source}").stdout
        assert shop.execute(printed, {"id": "7", "k": 1}).fetchall() == [("007", 1, 2)]
    found = ask(f"neighbours shop.db --item 007 -m pearson {source} --labels products")
    assert found == [{"id": "7", "title": "Tea", "score": 1, "overlap": 2}]


def test_printed_migrations_run(run):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(run("migrations --item-type text").stdout)
        connection.execute("INSERT INTO ratings VALUES (1, '007', 4, NULL)")
        assert connection.execute("SELECT item_id FROM ratings").fetchall() == [("007",)]


def test_metrics(run, ask):
    assert {"pearson", "jaccard"} < {each["name"] for each in ask("metrics")}
    assert "--norms" in run("metrics cosine").stdout


def test_a_recommender_with_no_such_link_gives_no_score_and_no_error(run, db):
    run(f"build {db} picks -m recommender")
    result = run(f"between {db} 106 107 --stored picks --format csv")  # nobody has both
    assert result.stdout == "id,neighbour_id,score\n106,107,\n"
    assert "no link" in result.stderr
