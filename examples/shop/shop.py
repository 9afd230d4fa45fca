"""A shop adds recommendations to its pages, with no change to its own tables.

Run it with `python examples/shop/shop.py`. It works in a temporary folder. pages.sh shows the same
pages from SQL alone.
"""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import sqlsim

IN_STOCK = "SELECT sku FROM products WHERE stock > 0"
IN_CATEGORY = """SELECT sku FROM products JOIN categories USING (sku)
    WHERE stock > 0 AND category = ?"""
FAMILIES = "SELECT sku, family FROM products"
PROMOTIONS = "SELECT sku, factor FROM promotions"
CUSTOMERS = "SELECT customer_id FROM orders UNION SELECT customer_id FROM views"  # and no guests


def set_up(path: Path) -> None:
    """Once. After that, `sqlsim refresh shop.db` from cron keeps it up to date."""
    with closing(sqlite3.connect(path)) as connection:
        for script in ("shop.sql", "extras.sql"):
            connection.executescript(Path(__file__).with_name(script).read_text())
    with sqlsim.connect(
        path,
        table="events",
        user="customer_id",
        item="sku",
        weight="quantity",
        event="kind",
        goal="purchase",
        attributes="SELECT sku, name, category FROM products JOIN categories USING (sku)",
    ) as events:
        events.recommender().build("picks")


def pages(picks: sqlsim.StoredRecommender) -> Iterator[tuple[str, Sequence[sqlsim.Recommendation]]]:
    """Each is one request, which reads the stored tables and at most one customer's rows."""
    page = partial(picks.recommend, n=3, among=IN_STOCK, one_per=FAMILIES)
    yield "With a teapot", page(basket=["teapot"])
    yield "With the new decaf", page(basket=["decaf"])
    yield "For customer 2's cart", page(2, basket={"press": 1, "beans": 2})
    yield "For customer 6", page(6)
    yield "For one who only looked", page(8)
    yield "For a new visitor", page(99)
    yield "Coffee for customer 1", page(1, among=(IN_CATEGORY, ["coffee"]))
    yield "With a teapot, in the sale", page(basket=["teapot"], boost=PROMOTIONS)
    yield "Customer 1 buys again", picks.again(1, n=3, among=IN_STOCK)


def main(path: Path) -> None:
    set_up(path)
    with sqlsim.connect(path, read_only=True) as shop:
        picks = shop.stored("picks")  # keep one for the life of the server
        for title, found in pages(picks):
            print(f"{title}:", ", ".join(each.item for each in found))
        # This is for a mailing, and not for a request: it compares customers.
        prospects = picks.audience("grinder", n=3, among=CUSTOMERS)
        print("Tell of the grinder:", ", ".join(str(each.user) for each in prospects))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "shop.db"))
