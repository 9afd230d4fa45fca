"""Tenants of one DuckDB file, whose stored tables share the first schema of their paths."""

import duckdb
import pytest

import sqlsim


def test_a_table_is_refreshed_only_along_a_path_that_finds_the_same_source(tmp_path):
    def stored():
        return {item for (item,) in connection.execute("SELECT id FROM near").fetchall()}

    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        for each in "pq":
            connection.execute(
                f"""CREATE SCHEMA {each}; CREATE TABLE {each}.sales (user_id INT, item_id TEXT);
                INSERT INTO {each}.sales VALUES (1, '{each}-a'), (1, '{each}-b')"""
            )
        connection.execute("SET search_path = 'main,p'")
        sqlsim.connect(connection, table="sales").similarity("jaccard").build("near")
        connection.execute("INSERT INTO p.sales VALUES (1, 'p-c')")
    moved = (tmp_path / "shop.duckdb").rename(tmp_path / "moved.duckdb")
    with duckdb.connect(moved) as connection:
        connection.execute("SET search_path = 'main,q'")
        ratings = sqlsim.connect(connection, table="sales")
        with pytest.raises(sqlsim.Error, match="search path"):
            ratings.refresh()
        assert stored() == {"p-a", "p-b"}
        connection.execute("SET search_path = 'main,p,q'")
        ratings.refresh()
        assert stored() == {"p-a", "p-b", "p-c"}
