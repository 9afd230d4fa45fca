"""Titles in and out, in Python and on the command line."""

import pickle

import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main

TITLES = {1: "Toy Story (1995)", 2: "Heat (1995)", 3: "4", 5: "Emma", 6: "Emma"}
SEEN = [(1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (3, 3), (3, 4), (3, 5), (3, 6), (4, 1)]


@pytest.fixture(scope="module")
def ratings():
    with sqlsim.load(SEEN) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def films(ratings):
    return ratings.similarity("jaccard").titled(TITLES)


def test_titles_go_in_and_come_out(films):
    [first, _] = found = films.neighbours("toy story (1995)")
    assert (first.id, first.title, first.score) == (2, "Heat (1995)", pytest.approx(2 / 3))
    assert pickle.loads(pickle.dumps(found))[0].title == "Heat (1995)"
    assert [row.id for row in films.neighbours(1, exclude=["Heat (1995)"])] == [3]
    assert [row.id for row in films.neighbours(1, among=("SELECT ? AS id", [3]))] == [3]
    [row] = films.build("top").recommend(basket={"Toy Story (1995)": 2}, n=1)
    assert (row.title, row.because_titles) == ("Heat (1995)", ("Toy Story (1995)",))


def test_many_users_lists_have_named_fields_and_titles(ratings, films):
    [plain] = ratings.similarity("jaccard").recommend_all(n=1, users=[4])
    assert (plain.user_id, plain.item_id, plain.because_1) == (4, 2, 1)
    [titled] = films.recommend_all(n=1, users=[4])
    assert (titled.user_id, titled.item_id, titled.item_id_title) == (4, 2, "Heat (1995)")


def test_users_do_not_get_the_titles_of_items(ratings):
    viewers = ratings.similarity("jaccard", "users").titled(TITLES)
    assert viewers.neighbours(1).columns == ("id", "score", "overlap")
    assert "because_titles" not in viewers.recommend(4).columns


@pytest.mark.parametrize(
    ("text", "message"),
    [("Toy Story", r"mean 'Toy Story \(1995\)'"), ("4", "id:3, id:4"), ("emma", "id:., id:.")],
)
def test_nothing_is_guessed(films, text, message):
    with pytest.raises(sqlsim.Error, match=message):
        films.neighbours(text)


def test_an_id_can_always_be_given(films):
    assert films.neighbours("id:4") == films.neighbours(4) != films.neighbours(3)


def test_without_titles_the_message_says_how_to_get_them(ratings):
    with pytest.raises(sqlsim.UnknownId, match=r"ids are numbers\. To ask by title, call titled"):
        ratings.similarity().neighbours("Toy Story")
    with pytest.raises(sqlsim.Error, match="title, name or description"):
        ratings.similarity().titled()


def test_titles_come_from_the_attributes(tmp_path):
    sqlsim.load(SEEN, tmp_path / "films.db").close()
    (path := tmp_path / "movies.csv").write_text("movieId,studio_name,title\n1,P,Up\n2,W,Heat\n")
    with sqlsim.connect(tmp_path / "films.db", attributes=path) as ratings:
        assert ratings.labels() == {1: "Up", 2: "Heat"}
        ratings.similarity("jaccard").build("top")
    with sqlsim.connect(tmp_path / "films.db") as ratings:
        assert ratings.stored("top").titled().neighbours("Up")[0].title == "Heat"
    words = ["neighbours", str(tmp_path / "films.db"), "Up", "--stored", "top"]
    assert "Heat" in CliRunner().invoke(main, words).output


@pytest.mark.parametrize(("other", "title"), [("colour", "Red teapot"), ("name", "Ruby")])
def test_a_description_is_the_title_if_there_is_no_other(tmp_path, other, title):
    (path := tmp_path / "products.csv").write_text(f"sku,description,{other}\n1,Red teapot,Ruby\n")
    with sqlsim.load(SEEN, attributes=path) as ratings:
        assert ratings.labels() == {1: title}


def test_a_printed_list_fits_too_and_keeps_its_fields(ratings):
    long = {id: f"Film {id} {'and so on ' * 3 * id}" for id in range(1, 7)}
    found = ratings.similarity("jaccard").titled(long).recommend(2)
    header, *lines = str(found).splitlines()
    assert header.split() == ["item", "title", "score", "because", "basis"]
    assert [len(line) <= 120 and "Film 3" in line for line in lines] == [True] * 3
    assert (found[0].because, found[0].because_titles) == ((3,), (long[3],))


def test_reasons_fit_on_a_screen(tmp_path):
    (seen := tmp_path / "seen.csv").write_text(
        "user,item\n" + "".join(f"{u},{i}\n" for u, i in SEEN)
    )
    long = "".join(f"{id},Film {id} {'and so on ' * 3 * id}\n" for id in range(1, 7))
    (titles := tmp_path / "titles.csv").write_text(f"id,title\n{long}")
    words = ["recommend", str(seen), "--user", "2", "-m", "jaccard", "--labels", str(titles)]
    _, *lines = CliRunner().invoke(main, words).stdout.splitlines()
    assert len(lines) == 3
    assert all("Film 3" in line and len(line) <= 120 for line in lines)
