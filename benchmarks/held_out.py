"""Real data as tables `train` and `test`, and the measures of a list."""

import duckdb

TIMED = {  # user_id, item_id, amount, happened
    "ml-latest-small": "FROM '{}/ml-latest-small/ratings.csv'",
    "movietweetings": "SELECT #1::BIGINT, #2, #3::DOUBLE, #4::BIGINT FROM read_csv("
    "'{}/movietweetings/ratings.dat', sep = '::', header = false, all_varchar = true)",
    "online-retail": "SELECT customer_id, sku, quantity, epoch(ordered_at)"
    " FROM '{}/online-retail/order_lines.parquet' WHERE customer_id IS NOT NULL AND quantity > 0",
}
MEASURES = """
WITH wanted AS (SELECT user_id, count(*) AS size FROM test GROUP BY user_id),
ideal AS (SELECT n, sum(1 / log2(n + 1)) OVER (ORDER BY n) AS gain FROM range(1, {n} + 1) AS r (n)),
found AS (
    SELECT user_id, count(*) AS hits, sum(1 / log2(rank + 1)) AS gain
    FROM {lists} INNER JOIN test USING (user_id, item_id)
    GROUP BY user_id
)
SELECT avg(coalesce(hits, 0) / size), avg(coalesce(found.gain, 0) / ideal.gain)
FROM wanted LEFT JOIN found USING (user_id) INNER JOIN ideal ON ideal.n = least(size, {n})
WHERE user_id IN (SELECT user_id FROM train)
"""


def every_fifth(folder, data, total="sum"):
    """Rows 0, 5, 10, ... are held out. Gowalla has its own standard split."""
    if data == "gowalla":
        connection = in_memory()
        for part in ("train", "test"):
            connection.read_parquet(f"{folder}/gowalla/{part}.parquet").create(part)
        return connection
    connection, rows = _events(folder, data), "FROM events"
    if data == "online-retail":
        rows = (
            f"SELECT user_id, item_id, {total}(amount) AS amount {rows} GROUP BY ALL ORDER BY ALL"
        )
    connection.execute(f"CREATE TABLE pairs AS {rows}")
    connection.execute("CREATE TABLE train AS FROM pairs WHERE rowid % 5 > 0")
    return connection.execute("CREATE TABLE test AS FROM pairs WHERE rowid % 5 = 0")


def by_time(folder, data, share):
    """The rows until that share of the pairs had begun, and the next tenth of the pairs."""
    connection = _events(folder, data)
    firsts = "SELECT user_id, item_id, min(happened) AS began FROM events GROUP BY ALL"
    cut, end = (
        f"(SELECT quantile_cont(began, {each:.2f}) FROM firsts)" for each in (share, share + 0.1)
    )
    return connection.execute(
        f"""CREATE TABLE firsts AS {firsts};
        CREATE TABLE train AS FROM events WHERE happened <= {cut};
        CREATE TABLE test AS FROM firsts WHERE began > {cut} AND began <= {end}"""
    )


def measured(connection, model, n=10):
    """Recall and nDCG. A model names a table of (user_id, item_id, rank), or declines."""
    lists = model(connection, n)
    return (
        connection.sql(MEASURES.format(lists=lists, n=n)).fetchall()[0] if lists else (None, None)
    )


def in_memory():
    return duckdb.connect().execute("SET enable_progress_bar = false")


def _events(folder, data):
    rows = TIMED[data].format(str(folder).replace("'", "''"))
    named = f"FROM ({rows}) AS t (user_id, item_id, amount, happened)"
    return in_memory().execute(f"CREATE TABLE events AS {named}")
