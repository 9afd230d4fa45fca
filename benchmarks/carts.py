"""A known customer with a cart, on held-out orders."""

import random
import sqlite3
from math import log2
from statistics import mean

import duckdb

import sqlsim

N = 10


def held_out_orders(folder):
    """Online-retail until 90% of its pairs had begun, and its customers' later orders, shuffled."""
    connection = duckdb.connect()
    lines = connection.read_parquet(f"{folder}/online-retail/order_lines.parquet")
    lines.filter("customer_id IS NOT NULL AND quantity > 0").create("lines")
    firsts = "SELECT min(ordered_at) AS began FROM lines GROUP BY customer_id, sku"
    cut = f"(SELECT quantile_disc(began, 0.9) FROM ({firsts}))"
    connection.execute(f"CREATE TABLE train AS FROM lines WHERE ordered_at <= {cut}")
    orders = connection.execute(
        f"""SELECT customer_id, list(DISTINCT sku ORDER BY sku), any_value(owned) FROM lines
        JOIN (SELECT customer_id, list(DISTINCT sku) AS owned FROM train GROUP BY ALL)
            USING (customer_id)
        WHERE ordered_at > {cut} GROUP BY customer_id, invoice ORDER BY customer_id, invoice"""
    ).fetchall()
    draw = random.Random(0)
    for _, items, _ in orders:
        draw.shuffle(items)
    train = connection.execute("SELECT customer_id, sku, epoch(ordered_at) FROM train").fetchall()
    shop = sqlite3.connect(":memory:", isolation_level=None)  # the quickest at one list
    shop.execute("CREATE TABLE lines (customer INTEGER, sku TEXT, at REAL)")
    shop.executemany("INSERT INTO lines VALUES (?, ?, ?)", train)
    shop.execute("CREATE INDEX by_customer ON lines (customer)")
    ratings = sqlsim.connect(shop, "lines", user="customer", item="sku", time="at")
    return ratings.recommender().build("picks"), orders


def carts(folder):
    yield (
        "nDCG@10, items in the cart",
        "History",
        "Cart",
        "Both",
        "Lists that share with the cart's",
    )
    picks, orders = held_out_orders(folder)
    for size in (1, 5):
        rows = []
        for customer, items, owned in orders:
            cart = items[:size]
            if wanted := set(items[size:]) - set(owned):
                page = picks.recommend(basket=cart, n=N)
                lists = [
                    picks.recommend(customer, N, exclude=cart),
                    picks.recommend(basket=cart, n=N, exclude=owned),
                    both := picks.recommend(customer, N, basket=cart),
                ]
                shares = bool({each.item for each in page} & {each.item for each in both})
                rows.append([*(ndcg(each, wanted) for each in lists), float(shares)])
        *ndcgs, sharing = map(mean, zip(*rows, strict=True))
        yield str(size), *ndcgs, f"{sharing:.0%}"


def ndcg(listed, wanted):
    gains = [1 / log2(rank + 2) for rank in range(N)]
    found = sum(gain for gain, each in zip(gains, listed, strict=False) if each.item in wanted)
    return found / sum(gains[: len(wanted)])
