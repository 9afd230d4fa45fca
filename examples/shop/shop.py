"""A shop adds recommendations to three pages, with no change to its own tables.

Run it with `python examples/shop/shop.py`. It works in a temporary folder. pages.sh shows the same
pages from SQL alone.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlsim

# A guest counts as a customer with one order.
SALES = """SELECT coalesce(customer_id, -orders.id) AS customer_id, sku, quantity
    FROM order_lines JOIN orders ON orders.id = order_id"""
IN_STOCK = "SELECT sku FROM products WHERE stock > 0"
FAMILIES = "SELECT sku, family FROM products"


def set_up(path: Path) -> None:
    """Once. After that, `sqlsim refresh shop.db` from cron keeps it up to date."""
    columns = {"user": "customer_id", "item": "sku", "weight": "quantity"}
    with sqlsim.connect(path, query=SALES, **columns) as sales:
        sales.recommender().build("picks")


def product_page(picks: sqlsim.StoredSimilarity, sku: str) -> list[sqlsim.Recommendation]:
    return picks.recommend(basket=[sku], n=3, among=IN_STOCK)


def cart_page(picks: sqlsim.StoredSimilarity, cart: list[str]) -> list[sqlsim.Recommendation]:
    return picks.recommend(basket=cart, n=3, among=IN_STOCK)


def home_page(picks: sqlsim.StoredSimilarity, customer: int) -> list[sqlsim.Recommendation]:
    return picks.recommend(customer, n=3, among=IN_STOCK, one_per=FAMILIES)


def main(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("shop.sql").read_text())
    set_up(path)

    with sqlsim.connect(path, read_only=True) as shop:
        picks = shop.stored("picks")  # keep one for the life of the server
        for title, found in (
            ("With a teapot", product_page(picks, "teapot")),
            ("With a press and beans", cart_page(picks, ["press", "beans"])),
            ("For customer 6", home_page(picks, 6)),
            ("For a new visitor", home_page(picks, 99)),
        ):
            print(f"{title}:", ", ".join(f"{each.item} ({each.basis})" for each in found))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "shop.db"))
