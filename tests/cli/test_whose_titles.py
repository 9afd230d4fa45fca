"""Titles find their ids whatever the keys' type, and stay with the axis that they are for."""

import pickle
from pathlib import Path

import pytest

import sqlsim
from sqlsim.output import plots

PAIRS = [(1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (3, 3)]
FILMS = {1: "Alien", 2: "Brazil", 3: "Cars"}


@pytest.fixture(autouse=True)
def files(folder):
    Path("seen.csv").write_text("user,item\n" + "".join(f"{u},{i}\n" for u, i in PAIRS))
    Path("movies.csv").write_text("movieId,title\n1,Alien\n2,Brazil\n3,Cars\n")
    Path("names.csv").write_text("user_id,name\n1,Ada\n2,Ben\n3,Cy\n")
    Path("customers.csv").write_text("id,name\n1,Ada\n2,Ben\n3,Cy\n")


@pytest.mark.parametrize("id", [int, str])
@pytest.mark.parametrize("key", [int, str])
def test_a_mapping_may_have_numbers_or_text_for_keys(id, key):
    rows = sqlsim.Rows(("item", "because"), [(id(1), (id(2), id(9)))])
    titles = {key(number): title for number, title in FILMS.items()}
    [(_, title, _, reasons)] = rows.labelled(titles, "item", "because")
    assert (title, reasons) == ("Alien", ("Brazil", "9"))


def test_labels_are_keyed_as_results_are_and_found_by_text_too():
    ratings = sqlsim.load("seen.csv")
    titles = pickle.loads(pickle.dumps(ratings.labels("movies.csv")))
    assert titles == FILMS
    assert titles[ratings.similarity("jaccard").neighbours(1)[0].id] == "Brazil"
    assert (titles["1"], titles.get("2"), "3" in titles) == ("Alien", "Brazil", True)
    assert (titles.get("4", "none"), 4 in titles) == ("none", False)
    with pytest.raises(KeyError):
        titles["4"]


def test_text_ids_keep_text_keys():
    ratings = sqlsim.load([(1, "007"), (1, "7")])
    assert ratings.labels({"007": "Bond", 7: "Seven"}) == {"007": "Bond", "7": "Seven"}


@pytest.mark.parametrize(
    "line",
    [
        "neighbours seen.csv --of {of} 1",
        "between seen.csv --of {of} 1 2",
        "matrix seen.csv --of {of} 1 2",
        "compare seen.csv --of {of} 1",
        "export seen.csv --of {of}",
    ],
)
def test_titles_stay_with_their_axis(run, line):
    def shown(of, file):
        return run(f"{line.format(of=of)} -m jaccard --labels {file}").stdout

    assert "Brazil" in shown("items", "movies.csv")
    assert "Brazil" not in shown("users", "movies.csv")
    for file in ("names.csv", "customers.csv"):
        assert "Ben" in shown("users", file)
        assert "Ben" not in shown("items", file)


def test_a_stored_table_of_users_gets_no_films(run):
    run("load seen.csv --db seen.db")
    run("build seen.db alike -m jaccard --of users")
    assert "Brazil" not in run("export seen.db alike --labels movies.csv").stdout
    assert "Ben" in run("export seen.db alike --labels names.csv").stdout
    run("neighbours seen.db --user Alien -m jaccard --labels movies.csv", 1)


def test_a_scatter_plots_users_get_no_films():
    ratings = sqlsim.load("seen.csv")
    explanation = ratings.similarity("jaccard", of="users").explain(3, 2)
    [axes] = plots.scatter(explanation, ratings.labels({2: "Brazil"})).axes
    assert axes.get_ylabel() == "Rating by user 2"
