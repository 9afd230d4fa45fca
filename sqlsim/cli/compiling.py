"""Fill the cache of machine code ahead of the first job, by doing each usual job on a toy shop."""

from itertools import product

import click

import sqlsim
from sqlsim.cache import writable_folder
from sqlsim.cli.frame import main
from sqlsim.models.metric import metric_files

# Few items make a crowded join, and many a sparse one. Each has its own code, as has each pair of
# id types.
SHOPS = (
    (40, "BIGINT", "BIGINT", "stars"),
    (40, "BIGINT", "TEXT", False),
    (4000, "TEXT", "BIGINT", False),
    (4000, "TEXT", "TEXT", "stars"),
)
ORDERS = """SELECT (n // 10)::{1} AS user_id, (hash(n) % {0})::{2} AS item_id,
    1 + hash(n // 10, hash(n) % {0}) % 5 AS stars, n % 101 AS placed
    FROM range(6000) AS orders (n)"""


@main.command("compile")
def compile_kernel() -> None:
    """Compile the kernel now, so that no later job waits for it or goes without.

    Example:
        sqlsim compile
    """
    if not (folder := writable_folder()):
        raise sqlsim.Error("There is nowhere to keep the code. Set SQLSIM_CACHE_DIR to a folder.")
    for shop in SHOPS:
        orders, rating = ORDERS.format(*shop), shop[-1]
        with sqlsim.connect(":memory:", query=orders, rating=rating, time="placed") as ratings:
            for metric in metric_files.names() if shop == SHOPS[0] else ():
                ratings.similarity(metric).build("top", 5, route="kernel")
            top = ratings.similarity().build("top", 5, route="kernel")
            ratings.recommender().build("picks", route="kernel").recommend_all("lists")
            if rating:
                top.predict_many(product(ratings.most_rated("users"), ratings.most_rated()))
    click.echo(f"Compiled the kernel into {folder}.")
