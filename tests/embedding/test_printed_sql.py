"""Every form of printed SQL, in the engines' own shells."""

import jinja2
import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK
from tests.embedding.shops import near, on_duckdb, on_files, on_sqlite, right_list, right_table
from tests.recommending.test_pages import assert_printed_as_python

VALUES = {
    "pairs": {},
    "top": {},
    "neighbours": {"id": 101, "k": 2},
    "between": {"id": 101, "neighbour_id": 102},
    "predict": {"user": 1, "item": 104},
    "recommend": {"user": 1, "n": 2},
}


def in_shell(shop, statements):
    """Each statement's rows, as numbers, with its parameters bound as that shell binds them."""
    script = []
    for sql, values in statements:
        if shop.engine == "sqlite":
            script += [f".parameter set :{name} {value}" for name, value in values.items()]
            script += [f"{sql};"]
        else:
            arguments = ", ".join(f'"{name}" := {value}' for name, value in values.items())
            script += [f"PREPARE it AS {sql};", f"EXECUTE it({arguments});".replace("()", "")]
        script += ["SELECT 'end';"]
    results = [[]]
    for row in shop.shell("\n".join(script)):
        if row == ["end"]:
            results.append([])
        else:
            results[-1].append(tuple(float(cell) for cell in row if cell not in ("", "NULL")))
    return results[:-1]


@on_files
@pytest.mark.parametrize("stored", [False, True], ids=["live", "stored"])
def test_every_form_gives_the_right_rows(shop, stored):
    items = shop.ratings().similarity("euclidean")
    items = items.build("top") if stored else items
    scores = reference.scores(TEXTBOOK, "euclidean", "items")
    prediction, recommended = items.predict(1, 104), items.recommend(1, 2)
    statements = [
        (items.sql(form, k=3 if form == "top" else None), VALUES[form]) for form in VALUES
    ]
    statements.append((items.sql("neighbours", k=1), {"id": 101}))
    pairs, top, neighbours, between, predict, recommend, best = in_shell(shop, statements)

    assert sorted(pairs) == [(*pair, near(s), n) for pair, (s, n) in sorted(scores.items())]
    assert sorted((a, rank, *rest) for a, *rest, rank in top) == right_table(TEXTBOOK, "euclidean")
    assert neighbours == right_list(TEXTBOOK, "euclidean", "items", 101, k=2)
    assert best == neighbours[:1]
    assert between == [(101, 102, near(scores[101, 102][0]), 3)]
    assert predict == [(1, 104, near(prediction.rating), prediction.support)]
    assert [row[1:3] for row in recommend] == [(r.item, near(r.score)) for r in recommended]


@on_files
def test_the_textbook_prediction_for_users(shop):
    users = shop.ratings().similarity("pearson", of="users")
    sql = users.sql("predict", k=2, method="weighted_mean")
    assert in_shell(shop, [(sql, VALUES["predict"])]) == [
        [(1, 104, pytest.approx(4.257081, abs=1e-6), 2)]
    ]


@on_files
def test_every_metrics_one_entity_query(shop):
    ratings = shop.ratings()
    statements = [
        (ratings.similarity(metric, of="users").sql("neighbours"), {"id": 1, "k": 10})
        for metric in reference.METRICS
    ]
    expected = [right_list(TEXTBOOK, metric, "users", 1) for metric in reference.METRICS]
    assert in_shell(shop, statements) == expected


@on_duckdb
def test_a_macro_takes_k_and_the_metrics_numbers(shop):
    ratings = shop.ratings()
    ratings.similarity("tversky", alpha=0.5).create_macro("alike")
    printed = ratings.similarity("pearson", of="users").sql("macro")
    shop.shell(f"{printed};")
    calls = {
        "alike(101)": right_list(TEXTBOOK, "tversky", "items", 101, alpha=0.5),
        "alike(101, k := 2, alpha := 2, beta := 0, shrinkage := 3)": right_list(
            TEXTBOOK, "tversky", "items", 101, 2, alpha=2, beta=0, shrinkage=3
        ),
        "similar_users(1, min_overlap := 3, significance := 5, min_score := 0)": right_list(
            TEXTBOOK, "pearson", "users", 1, min_overlap=3, significance=5, min_score=0
        ),
    }
    assert in_shell(shop, [(f"FROM {call}", {}) for call in calls]) == list(calls.values())


@on_duckdb
def test_every_metric_makes_a_macro_whatever_the_columns_are_called(blank):
    blank.create("reviews (k INT, alpha INT, b DOUBLE)")
    ratings = blank.ratings(user="k", item="alpha", rating="b")
    for metric in reference.METRICS:
        ratings.similarity(metric).create_macro("alike")
        assert blank.rows("FROM alike(101)") == right_list(TEXTBOOK, metric, "items", 101), metric


@on_duckdb
def test_a_query_whose_column_a_macro_would_replace_is_refused(blank):
    blank.create("reviews (customer_id INT, sku INT, k DOUBLE)")

    def create(where):
        query = f"SELECT customer_id, sku FROM reviews WHERE {where} > 2"
        sqlsim.connect(blank.connection, query=query).similarity("jaccard").create_macro("alike")

    with pytest.raises(sqlsim.Error, match="names 'k'"):
        create("k")
    create("reviews.k")
    rows = [row[:2] for row in TEXTBOOK if row[2] > 2]
    assert blank.rows("FROM alike(101)") == right_list(rows, "jaccard", "items", 101)


@on_sqlite
def test_sqlite_has_no_macros(shop):
    with pytest.raises(sqlsim.Error, match=r"sql\('neighbours'\)"):
        shop.ratings().similarity().create_macro("alike")


@on_files
def test_the_dbt_model_reads_whichever_source_it_is_given(blank):
    columns = '(customer_id INT, sku INT, "{{ stars }}" DOUBLE, PRIMARY KEY(customer_id, sku))'
    blank.create(f"reviews {columns}")
    blank.rows("CREATE TABLE twice AS SELECT * FROM reviews UNION ALL SELECT * FROM reviews")
    model = blank.ratings(rating="{{ stars }}").similarity("pearson").sql("dbt", k=3)
    sql = jinja2.Template(model, undefined=jinja2.StrictUndefined).render(
        config=lambda **_: "",
        ref=lambda name: f'"{name}"',
        var=lambda name, default: {"sqlsim_source": "twice"}[name],
    )
    blank.rows("DROP TABLE reviews")
    blank.shell(
        f"CREATE TABLE model AS ({sql});"
        if blank.engine == "duckdb"
        else f"CREATE TABLE model AS {sql};"
    )
    assert blank.stored("model") == right_table(TEXTBOOK, "pearson")


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
@pytest.mark.parametrize("of", ["items", "users"])
def test_the_live_defaults_printed_lists_are_pythons(database, of):
    live = database.ratings(TEXTBOOK).similarity(of=of)
    assert_printed_as_python(database, live, [1, 3, 99], [[101, 107]] * (of == "items"))
