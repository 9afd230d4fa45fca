"""Attributes whose first column is not the items' ids."""

import sqlite3

import pytest

import sqlsim

SKUS = ("tea", "cup", "pot", "jam")


@pytest.fixture
def shop():
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.execute("CREATE TABLE sales (customer INTEGER, sku TEXT)")
    connection.execute("CREATE TABLE products (id INTEGER PRIMARY KEY, sku TEXT, name TEXT)")
    connection.executemany("INSERT INTO sales VALUES (1, ?)", zip(SKUS))
    connection.executemany("INSERT INTO products VALUES (NULL, ?1, 'red ' || ?1)", zip(SKUS))
    yield connection
    connection.close()


def test_row_numbers_do_not_become_new_items(shop):
    sales = sqlsim.connect(shop, "sales", attributes="products")
    with pytest.raises(sqlsim.Error, match="they are in 'sku'"):
        sales.recommender().build("picks")
    assert not sales.status()


def test_only_new_items_may_be_described(shop):
    sales = sqlsim.connect(shop, "sales", attributes={"green": "tea", "black": "tea"})
    assert [
        each.id for each in sales.similarity("jaccard", by="attributes").neighbours("green")
    ] == ["black"]
