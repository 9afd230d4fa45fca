"""Views, tables and similarities as files, and as pictures."""

import io
import json
import sqlite3
import sys
from contextlib import closing

import pyarrow.parquet
import pytest

import sqlsim
from sqlsim.output import plots

# Jaccard: 9 and 10 share both of their users, and 11 has one of the two.
BASKETS = [(1, 9), (1, 10), (1, 11), (2, 9), (2, 10)]


@pytest.fixture(params=["shop.db", "shop.duckdb"])
def shop(request, tmp_path):
    with sqlsim.load(BASKETS, db=tmp_path / request.param) as ratings:
        yield ratings


def test_views_tables_and_similarities(shop, tmp_path):
    path, items = tmp_path / "out.csv", shop.similarity("jaccard")
    pairs = ["9,10,1.0,2", "9,11,0.5,1", "10,9,1.0,2", "10,11,0.5,1", "11,9,0.5,1", "11,10,0.5,1"]
    for export in (items.export, lambda path: shop.export("item_jaccard", path)):
        assert export(path) == 6
        assert path.read_text().split() == ["id,neighbour_id,score,overlap", *pairs]
    top = items.build("top", k=1)
    for export in (top.export, lambda path: items.export(path, k=1)):
        export(path)
        assert path.read_text().split()[1:] == [f"{pair},1" for pair in pairs[::2]]
    top.export(tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["id"].to_pylist() == [9, 10, 11]
    items.recommend_all("picks")
    shop.export("picks", tmp_path / "out.json")
    [pick] = json.loads((tmp_path / "out.json").read_text())
    assert (pick["user_id"], pick["item_id"]) == (2, 11)


def test_mahouts_forms_hold_each_pair_once(shop, tmp_path):
    path, top = tmp_path / "out.csv", shop.similarity("jaccard").build("top", k=1)
    top.export(path, mahout="itemsimilarity")
    assert path.read_text() == "9\t10\t1.0\n9\t11\t0.5\n"
    shop.export("top", path, mahout="taste")
    assert path.read_text() == "item_id_a,item_id_b,similarity\n9,10,1.0\n9,11,0.5\n"
    with pytest.raises(sqlsim.Error, match="each direction"):
        shop.similarity("confidence").export(path, mahout="taste")
    with pytest.raises(sqlsim.Error, match="hold similarities"):
        shop.export("ratings", path, mahout="taste")


def test_nothing_to_export(shop, tmp_path):
    none = shop.similarity("jaccard", min_overlap=9).build("none")
    assert (
        none.export(tmp_path / "out.json")
        == none.export(tmp_path / "out", mahout="itemsimilarity")
        == 0
    )
    assert json.loads((tmp_path / "out.json").read_text()) == []


def test_a_database_is_never_overwritten(shop, tmp_path):
    with pytest.raises(sqlsim.Error, match="is a database"):
        shop.export("ratings", min(tmp_path.glob("shop.*")), "csv")


def test_ids_of_mixed_types(tmp_path):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE ratings (user, item)")
        connection.execute("INSERT INTO ratings VALUES (1, 7), (1, '=a')")
        sqlsim.connect(connection).similarity("jaccard").export(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split()[1:] == ["7,'=a,1.0,1", "'=a,7,1.0,1"]


def test_a_heat_map_puts_similar_ids_together(tmp_path):
    films = ["a1", "b1", r"a$\no$", "b2"]
    ratings = sqlsim.load([(film[0], film) for film in films] + [("both", "a1"), ("both", "b1")])
    figure = plots.heatmap(ratings.similarity("jaccard").matrix(films), {"b2": "b title"})
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert "".join(name[0] for name in names) in ("aabb", "bbaa")
    assert "b title" in names
    figure.savefig(io.BytesIO())  # which would fail if an id were taken for a formula


def test_a_scatter_has_the_shared_ratings(tmp_path):
    ratings = sqlsim.load({1: {"a": 1, "b": 2}, 2: {"a": 1, "b": 2}, 3: {"a": 4, "b": 5, "c": 1}})
    figure = plots.scatter(ratings.similarity("pearson").explain("a", "b"))
    [points] = figure.axes[0].collections
    assert points.get_offsets().tolist() == [[1, 2], [4, 5]]
    assert points.get_sizes()[0] == 2 * points.get_sizes()[1]
    assert [text.get_text() for text in figure.axes[0].texts] == ["2", "1\n2", "3"]
    assert figure.axes[0].get_xlabel() == "Rating of a"
    [axes] = plots.scatter(ratings.similarity("cosine", "users").explain(1, 3), {"a": "Up"}).axes
    assert [text.get_text() for text in axes.texts] == ["Up", "b"]
    assert axes.get_ylabel() == "Rating by user 3"
    plots.save(figure, tmp_path / "out.png")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sqlsim.Error, match=r"\[plot\]"):
        plots.check("out.png")
