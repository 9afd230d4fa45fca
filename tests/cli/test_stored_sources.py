"""`--stored` needs no source, whatever else the database holds."""

import sqlite3
from contextlib import closing

from tests.cli.conftest import BOOK


def test_tables_of_different_sources_each_answer(run, ask):
    with closing(sqlite3.connect("shop.db")) as shop, shop:
        shop.execute("CREATE TABLE orders (user_id INTEGER, item_id INTEGER)")
        shop.executemany(
            "INSERT INTO orders VALUES (?, ?)", [(u, i) for u in BOOK for i in BOOK[u]]
        )
    run("build shop.db everyone -m cooccurrence --table orders")
    run("build shop.db few -m cooccurrence --query 'SELECT * FROM orders WHERE user_id < 3'")
    for name, score in ("everyone", 4 + 2 + 3), ("few", 1 + 1 + 1):
        [best] = ask(f"recommend shop.db --stored {name} --user 1 -n 1")
        assert (best["item"], best["score"]) == (104, score)
