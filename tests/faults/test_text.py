"""Whatever is in an id, a name, a path or a parameter stays text."""

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import Shop, check, on_files, right_list

pytestmark = on_files
IDS = [
    "'); DROP TABLE reviews; --",
    '"{{ 7 * 7 }}" {% raw %} {0}',
    "%s %(id)s 100% ?",
    ":id $id $1 \\:k \\",
    "é😀\u2028漢\x85",
    "two \n\n lines\r\n",
    "/* SELECT sku FROM reviews",
]
AWKWARD = "a'b\"c; {{ d }} {e} %s :f $g ? é😀 \\ -- /* h\n i"
ROWS = [(IDS[user], IDS[item - 101], rating) for user, item, rating in TEXTBOOK]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def test_in_ids(blank):
    blank.create("reviews (customer_id TEXT, sku TEXT, stars DOUBLE)", ROWS)
    ratings = blank.ratings()
    check(ratings, ROWS)
    live = ratings.similarity("euclidean")
    expected = right_list(ROWS, "euclidean", "items", IDS[0])
    for similarity in (live, ratings.stored("checked")):
        assert similarity.neighbours(IDS[0], among=IDS) == expected
        assert similarity.neighbours(IDS[0], exclude=IDS) == []
        assert {row.id for row in similarity.neighbours_many(IDS, 1)} == set(IDS)
        assert {each.item for each in similarity.recommend(basket=IDS[5:6])} == set(IDS[:5])
        assert similarity.explain(IDS[5], IDS[4]).overlap == 1
    with pytest.raises(sqlsim.UnknownId):
        live.neighbours(AWKWARD)


def test_in_loaded_ids_and_paths(engine, tmp_path):
    shop = Shop(engine, tmp_path, "a'b\"c; {{ d }} %41 :f #g é😀 [h]")
    with sqlsim.load(ROWS[:-1], db=shop.path) as ratings:
        ratings.add(ROWS[-1:])
        assert ratings.remove(item=IDS[1]) == 3
    assert list(tmp_path.iterdir()) == [shop.path]
    with sqlsim.connect(shop.path) as ratings:
        rows = [row for row in ROWS if row[1] != IDS[1]]
        found = ratings.similarity("cosine").neighbours(IDS[0])
        assert found == right_list(rows, "cosine", "items", IDS[0])


def test_in_the_names_of_tables_and_columns(blank):
    names = {role: f"{role} {AWKWARD}" for role in ("user", "item", "rating")}
    columns = zip(map(quoted, names.values()), ("INT", "INT", "DOUBLE"), strict=True)
    blank.create(f"{quoted(AWKWARD)} ({', '.join(map(' '.join, columns))})")
    ratings = blank.ratings(AWKWARD, **names)
    items = ratings.similarity("cosine")
    makers = [items.build, items.create_view, *[items.create_macro] * (blank.engine == "duckdb")]
    for at, make in enumerate(makers):
        make(f"{at}. {AWKWARD}")
    blank.insert(quoted(AWKWARD), [(3, 102, 1.0)])
    top = sqlsim.connect(blank.connection).stored(f"0. {AWKWARD}")
    top.refresh()
    expected = right_list([*TEXTBOOK, (3, 102, 1.0)], "cosine", "items", 101)
    assert top.neighbours(101) == items.neighbours(101) == expected
    assert top.recommend(1)
    assert len(blank.rows(f"SELECT * FROM {quoted(f'1. {AWKWARD}')} WHERE id = 101")) == 6
    for statement in ratings.inspect().missing_indexes:
        blank.rows(statement)
    assert len(ratings.uninstall()) == len(makers) + 2


def test_in_a_query(blank):
    text = AWKWARD + "\n\n  ); "
    blank.create(
        "reviews (customer_id INT, sku INT, stars DOUBLE, note TEXT)",
        [(*row, text) for row in TEXTBOOK],
    )
    where = "FROM reviews WHERE note = '{}'".format(text.replace("'", "''"))
    ratings = blank.ratings(None, query=f"SELECT * {where}")
    check(ratings, TEXTBOOK)
    assert len(ratings.stored("checked").neighbours(101, among=f"SELECT sku {where}")) == 6


def test_in_parameters(shop):
    ratings = shop.ratings()
    items = ratings.similarity("cosine")
    for text in ("1; DROP TABLE reviews", "{{ 7 * 7 }}", "1 + 1"):
        for use, name in (
            (ratings.similarity, "shrinkage"),
            (ratings.similarity, "metric"),
            (lambda **given: ratings.similarity("adjusted_cosine", **given), "subtract"),
            (lambda **given: items.neighbours(101, **given), "k"),
            (lambda **given: items.sql("top", **given), "k"),
            (lambda **given: items.recommend(1, **given), "liked"),
            (lambda **given: items.predict(1, 104, scale=(given["scale"], 5)), "scale"),
            (shop.ratings, "max_per_user"),
        ):
            with pytest.raises(sqlsim.Error):
                use(**{name: text})
