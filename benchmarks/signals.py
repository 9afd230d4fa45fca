"""What kinds of event, order and attributes gain: a table of docs/recommender.md."""

import time

import sqlsim
from benchmarks.held_out import MEASURES, every_fifth, in_memory

COLUMNS = {"table": "train", "user": "user_id", "item": "item_id"}
DESCRIBED = {"attributes": "SELECT * FROM described"}


def built(connection, **signals):
    """A recommender of the table `train`, and the CPU seconds that it took."""
    started = time.process_time()
    picks = sqlsim.connect(connection, **COLUMNS | signals).recommender().build("picks")
    return picks, time.process_time() - started


def ndcg(connection, picks, n=10, **filters):
    picks.recommend_all("listed", n=n, **filters)
    return connection.sql(MEASURES.format(lists="listed", n=n)).fetchall()[0][1] or 0.0


def kinds(folder, data, n):
    connection = in_memory()
    for part in ("train", "test"):
        rows = connection.read_parquet(f"{folder}/{data}/{part}.parquet")
        rows.select("user AS user_id, item AS item_id, * EXCLUDE (user, item)").create(part)
    plain = built(connection)[1]  # on the same rows, with their kinds ignored
    buys = {"table": None, "query": "FROM train WHERE event = 'buy'"}
    alone = built(connection, **buys)[0]
    without = ndcg(connection, alone, n)
    connection.execute("CREATE TABLE of_buys AS FROM listed")
    picks, seconds = built(connection, event="event", goal="buy")
    yield f"{data}, nDCG@{n}", without, ndcg(connection, picks, n), f"{seconds / plain:.1f} times"
    viewed = "(user_id, item_id) IN (SELECT (user_id, item_id) FROM train)"
    if connection.execute(f"DELETE FROM test WHERE {viewed}").fetchall()[0][0]:
        measures = (MEASURES.format(lists=each, n=n) for each in ("of_buys", "listed"))
        yield (
            f"{data}, the buys that had not been viewed",
            *(connection.sql(each).fetchall()[0][1] for each in measures),
            "",
        )


def next_item(folder):
    connection = in_memory()
    connection.read_parquet(f"{folder}/beauty/attributes.parquet").create("described")
    events = connection.read_parquet(f"{folder}/beauty/events.parquet")
    events.select("user AS user_id, item AS item_id, step, part").create("events")
    connection.execute("CREATE TABLE test AS FROM events WHERE part = 'test'")

    def measure(**signals):
        connection.execute("CREATE OR REPLACE TABLE train AS FROM events WHERE part = 'train'")
        picks, seconds = built(connection, **signals)
        connection.execute("INSERT INTO train FROM events WHERE part = 'valid'")
        return ndcg(connection, picks), seconds

    without, plain = measure()
    for name, more in (("order", {}), ("order and attributes", DESCRIBED)):
        figure, seconds = measure(time="step", **more)
        yield f"beauty, with {name}, nDCG@10", without, figure, f"{seconds / plain:.1f} times"


def titled(folder):
    """online-retail by every fifth row, with each item's commonest description."""
    connection = every_fifth(folder, "online-retail")
    connection.read_parquet(f"{folder}/online-retail/order_lines.parquet").create_view("lines")
    return connection.execute(
        """CREATE TABLE described AS
        SELECT sku, arg_min(description, (-times, description)) AS description
        FROM (SELECT sku, description, count(description) AS times FROM lines GROUP BY ALL)
        WHERE sku IN (SELECT item_id FROM pairs) GROUP BY sku"""
    )


def with_new_items(connection):
    return connection.execute(
        """CREATE TABLE fresh AS
        SELECT sku FROM described QUALIFY row_number() OVER (ORDER BY sku) % 5 = 1;
        CREATE OR REPLACE TABLE train AS FROM pairs WHERE item_id NOT IN (FROM fresh);
        CREATE OR REPLACE TABLE test AS FROM pairs WHERE item_id IN (FROM fresh)"""
    )


def attributes(folder):
    connection = titled(folder)
    for name, filters in (("every fifth row", {}), ("among new items", {"among": "FROM fresh"})):
        figures, seconds = [], []
        for signals in ({}, DESCRIBED):
            picks, taken = built(connection, **signals)
            figures.append(ndcg(connection, picks, **filters))
            seconds.append(taken)
        yield f"online-retail, {name}, nDCG@10", *figures, f"{seconds[1] / seconds[0]:.1f} times"
        if not filters:
            with_new_items(connection)


def signals(folder):
    yield "Measure", "Without the signal", "With it", "A build's CPU time"
    built(titled(folder), **DESCRIBED)  # so that the kernel is compiled
    yield from kinds(folder, "taobao", 10)
    yield from kinds(folder, "rec15", 5)
    yield from next_item(folder)
    yield from attributes(folder)
