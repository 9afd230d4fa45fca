"""A shop's customers over time, on online-retail: python -m benchmarks.habits DATA [SECTION ...].

`again` prints a table of docs/recommender.md, and `age` one of docs/embedding.md.
"""

import sys
from datetime import UTC, datetime, timedelta
from statistics import fmean, stdev

import sqlsim
from benchmarks.held_out import by_time, measured

HOUR = 3600
AGES = {"New": 0, "An hour": 1, "A day": 24, "A week": 7 * 24, "Four weeks": 28 * 24}
FIRST = datetime(2011, 10, 4, 12, tzinfo=UTC)  # a Tuesday
NOONS = [FIRST + timedelta(weeks=week, days=day) for week in range(10) for day in (0, 2)]
TESTED = "SELECT user_id FROM test"


def recommender(connection, **settings):
    columns = {"user": "user_id", "item": "item_id", "time": "happened"}
    return sqlsim.connect(connection, table="train", **columns).recommender(**settings)


def again(folder):
    """All that was bought after the cut counts, whether or not it had been bought before."""
    yield "With repeats, by time", "nDCG@10"
    shop = by_time(folder, "online-retail", 0.9)
    shop.execute(
        """CREATE OR REPLACE TABLE test AS SELECT DISTINCT user_id, item_id FROM events
        WHERE happened > (SELECT max(happened) FROM train)"""
    )
    picks = recommender(shop).build("picks")
    picks.recommend_all("whole", users=TESTED, repeats=True)
    users = [user for (user,) in shop.sql("SELECT DISTINCT user_id FROM whole").fetchall()]
    rows = [(user, it.item, at) for user in users for at, it in enumerate(picks.again(user), 1)]
    shop.register("own", sqlsim.Rows(("user_id", "item_id", "rank"), rows).to_arrow())
    for name, table in (("`again`", "own"), ("`recommend(repeats=True)`", "whole")):
        yield name, f"{measured(shop, lambda *_, table=table: table)[1]:.3f}"


def age(folder):
    """At each noon, lists from models of each age, against the afternoon's first purchases."""
    yield "The model's age", "nDCG@10", "Loss, ± two standard errors"
    shop, found = by_time(folder, "online-retail", 0.9), {name: [] for name in AGES}
    rows_until(shop, FIRST.timestamp() - max(AGES.values()) * HOUR)
    settings = recommender(shop).build("picks").parameters  # which a refresh would keep
    for noon in (each.timestamp() for each in NOONS):
        shop.execute(
            f"""CREATE OR REPLACE TABLE test AS FROM firsts
            WHERE began > {noon} AND began <= {noon + 12 * HOUR}"""
        )
        for name, hours in AGES.items():
            rows_until(shop, noon - hours * HOUR)
            picks = recommender(shop, **settings).build("picks")
            rows_until(shop, noon)
            picks.recommend_all("listed", users=TESTED)
            found[name].append(measured(shop, lambda *_: "listed")[1])
    for name, ndcgs in found.items():
        losses = [(a - b) / fmean(found["New"]) for a, b in zip(found["New"], ndcgs, strict=True)]
        error = 2 * stdev(losses) / len(losses) ** 0.5
        yield name, f"{fmean(ndcgs):.3f}", f"{fmean(losses):.0%} ± {error:.0%}" * bool(AGES[name])


def rows_until(connection, time):
    connection.execute(f"CREATE OR REPLACE TABLE train AS FROM events WHERE happened <= {time}")


if __name__ == "__main__":
    for section in (again, age):
        if section.__name__ in (sys.argv[2:] or [section.__name__]):
            for row in section(sys.argv[1]):
                print(f"| {' | '.join(row)} |", flush=True)
