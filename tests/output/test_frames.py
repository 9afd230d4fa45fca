"""Stored tables and results, on their way to an analyst's tools."""

import pytest

import sqlsim
from sqlsim.output import plots

BOUGHT = [(1, "tea"), (1, "cup"), (2, "tea"), (2, "cup"), (2, "pot"), (3, "tea"), (4, "mug")]


@pytest.mark.parametrize("file", ["shop.db", "shop.duckdb"])
def test_a_stored_table_goes_to_each_library(tmp_path, file):
    with sqlsim.load(BOUGHT, tmp_path / file) as ratings:
        top = ratings.similarity("confidence").build("top", k=1)
        rows = [("cup", "tea", 1, 2, 1), ("pot", "cup", 1, 1, 1), ("tea", "cup", 2 / 3, 2, 1)]
        assert top.to_polars().rows() == list(top.to_pandas().itertuples(index=False)) == rows
        matrix, down, across = top.to_scipy()
        assert down == across == ["cup", "pot", "tea"]
        assert matrix.toarray().tolist() == [[0, 0, 1], [1, 0, 0], [2 / 3, 0, 0]]


def test_a_slice_is_still_results():
    rows = sqlsim.Rows(("id", "score"), [("a", 1), ("b", 2)])
    assert rows[1:].to_dicts() == [{"id": "b", "score": 2}]
    assert rows[-1] == ("b", 2)


def test_a_notebook_can_draw_a_plot():
    figure = plots.heatmap([("a", None, 0.5), ("b", 0.5, None)])
    assert figure._repr_png_().startswith(b"\x89PNG")
