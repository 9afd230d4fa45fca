"""A pre-forking, threaded server under load: python -m benchmarks.soak [sqlite] [postgres]

Its objects are made and used before the fork, as under `gunicorn --preload`. Beside it one process
changes the orders, another refreshes and rebuilds, and a third cancels async requests. The run
fails if a commit is lost, if an answer is right for no state that its request could have seen, or
if a worker keeps growing.
"""

import asyncio
import json
import math
import multiprocessing
import random
import sqlite3
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle
from pathlib import Path

import click
import psutil
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine

import sqlsim
from tests.servers import postgres_cluster

USERS, ITEMS, EACH = 200, 60, 15  # enough rows that live lists are worked out on a copy
WORKERS, CLIENTS, ROUNDS, N = 2, 6, 5, 5
COLUMNS = {"table": "orders", "user": "customer", "item": "sku"}
METRICS = {
    "jaccard": lambda both, a, b: both / (a + b - both),
    "cosine": lambda both, a, b: both / math.sqrt(a * b),
}
# What a worker may gain after the first round. Pools fill only as far as the load has needed.
SLACK = {"MB": 80, "threads": 12, "descriptors": 16}
FORK = multiprocessing.get_context("fork")


class History:
    """The orders after each commit. Every process works out the same ones."""

    def __init__(self):
        self._chance = chance = random.Random(0)
        self._states = [[frozenset(chance.sample(range(ITEMS), EACH)) for _ in range(USERS)]]
        self._lock = threading.Lock()
        self.begun, self.committed, self.stored = (FORK.Value("q", 0) for _ in range(3))

    def state(self, number):
        """Each customer's items. A commit swaps one item of one customer."""
        with self._lock:
            while len(self._states) <= number:
                state, user = list(self._states[-1]), self._chance.randrange(USERS)
                old = self._chance.choice(sorted(state[user]))
                new = self._chance.choice(sorted(set(range(ITEMS)) - state[user]))
                state[user] = state[user] - {old} | {new}
                self._states.append(state)
            return self._states[number]


class Shop:
    """The application's own way to its database."""

    def __init__(self, location):
        self.location = location

    def connect(self):
        if isinstance(self.location, Path):
            return closing(sqlite3.connect(self.location, timeout=30, isolation_level=None))
        import psycopg

        return psycopg.connect(self.location, autocommit=True)

    def async_engine(self, **options):
        if isinstance(self.location, Path):
            url = f"sqlite+aiosqlite:///{self.location}?timeout=30"
        else:
            url = sa.make_url(self.location).set(drivername="postgresql+asyncpg")
        return create_async_engine(url, pool_size=1, max_overflow=0, **options)

    def run(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def create(self, state):
        if isinstance(self.location, Path):
            self.run("PRAGMA journal_mode = WAL")
        self.run("CREATE TABLE orders (customer INTEGER, sku INTEGER)")
        self.run("CREATE TABLE visits (number INTEGER)")
        self.run("CREATE TABLE async_visits (number INTEGER)")
        self.run(f"INSERT INTO orders VALUES {', '.join(map(str, _pairs(state)))}")


def _pairs(state):
    return {(user, item) for user, items in enumerate(state) for item in items}


def make_server(shop):
    ratings = sqlsim.connect(shop.location, **COLUMNS)
    live = ratings.similarity("jaccard")
    stored = live.build("near", k=20)

    def afresh(item):
        with sqlsim.connect(shop.location, **COLUMNS) as own:
            return own.stored("near").neighbours(item, N)

    pages = {
        "live": lambda item: live.neighbours(item, N),
        "list": lambda user: live.recommend(user, N),
        "stored": lambda item: stored.neighbours(item, N),
        "afresh": afresh,
        "visit": lambda number: shop.run(f"INSERT INTO visits VALUES ({number})") or [],
    }
    for page in ("live", "list", "stored"):
        pages[page](0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, page, number = self.path.split("/")
            try:
                body = [row[:2] for row in pages[page](int(number))]
            except Exception as error:
                body = repr(error)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    return ratings, ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def change_orders(shop, history, stop):
    for number in count(1):
        before, after = _pairs(history.state(number - 1)), _pairs(history.state(number))
        [(user, old)], [(_, new)] = before - after, after - before
        history.begun.value = number
        shop.run(f"UPDATE orders SET sku = {new} WHERE customer = {user} AND sku = {old}")
        history.committed.value = number
        if stop.wait(0.05):
            return


def keep_fresh(ratings, history, stop):
    for metric, k in cycle([(None, None), ("cosine", 10), (None, None), ("jaccard", 20)]):
        since = history.committed.value
        if metric:
            ratings.similarity(metric).build("near", k=k)
        else:
            ratings.stored("near").refresh()
        history.stored.value = since
        if stop.wait(0.2):
            return


def cancel_requests(shop, stop, cancelled):
    """Each request has a short timeout, and then the application writes on the same pool."""

    def page(connection):
        stored = sqlsim.connect(connection).stored("near")
        return stored.neighbours(0, N, among="SELECT sku FROM orders")

    async def request(engine):
        async with engine.connect() as connection:
            await connection.run_sync(page)

    async def main():
        engines = [shop.async_engine(), shop.async_engine(isolation_level="AUTOCOMMIT")]
        chance, patience = random.Random(0), 0.05
        for number, engine in enumerate(cycle(engines), 1):
            try:
                await asyncio.wait_for(request(engine), chance.uniform(0, patience))
                patience *= 0.8  # so that timeouts fall all through a request
            except TimeoutError:
                cancelled.value += 1
                patience *= 1.05
            async with engine.begin() as connection:
                await connection.exec_driver_sql(f"INSERT INTO async_visits VALUES ({number})")
            assert shop.run("SELECT count(*) FROM async_visits") == [(number,)], "a commit was lost"
            if stop.wait(0.02):
                break
        for engine in engines:
            await engine.dispose()

    asyncio.run(main())


class Customers:
    """They ask for pages, and check each answer by plain arithmetic."""

    def __init__(self, address, history):
        self._address, self._history = address, history
        self._buyers = lru_cache(256)(self._buyers_at)
        self._visit_numbers = count()
        self.pages, self.visits, self.faults = [], [], []

    def browse(self, seed, until):
        chance, history = random.Random(seed), self._history
        while time.monotonic() < until:
            page = chance.choice(["live", "list", "stored", "afresh", "visit", "visit"])
            number = next(self._visit_numbers) if page == "visit" else chance.randrange(ITEMS)
            oldest = (history.stored if page in ("stored", "afresh") else history.committed).value
            with closing(HTTPConnection(*self._address, timeout=60)) as connection:
                connection.request("GET", f"/{page}/{number}")
                answer = json.load(connection.getresponse())
            states = range(oldest, history.begun.value + 1)
            self.pages.append(page)
            if page == "visit" and answer == []:
                self.visits.append(number)
            elif isinstance(answer, str) or not self._is_right(answer, page, number, states):
                self.faults.append(f"/{page}/{number} gave {answer} in {states}")

    def _is_right(self, answer, page, id, states):
        for state in states:
            seeds = self._history.state(state)[id] if page == "list" else {id}
            for metric in ["jaccard"] if page in ("live", "list") else METRICS:
                scores = self._scores(state, METRICS[metric], seeds)
                best = sorted(scores.values(), reverse=True)[:N]
                if len(dict(answer)) == N and all(
                    math.isclose(score, right) and math.isclose(score, scores.get(item, 0))
                    for (item, score), right in zip(answer, best, strict=True)
                ):
                    return True
        return False

    def _scores(self, state, metric, seeds):
        buyers = self._buyers(state)
        return {
            item: sum(metric(len(its & buyers[s]), len(its), len(buyers[s])) for s in seeds)
            for item, its in buyers.items()
            if item not in seeds
        }

    def _buyers_at(self, state):
        buyers = defaultdict(set)
        for user, item in _pairs(self._history.state(state)):
            buyers[item].add(user)
        return buyers


@contextmanager
def forked(function, *arguments):
    process = FORK.Process(target=function, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def size_of(worker):
    process = psutil.Process(worker.pid)
    megabytes = process.memory_info().rss // 2**20
    return {"MB": megabytes, "threads": process.num_threads(), "descriptors": process.num_fds()}


def soak(shop, seconds):
    """Gives what went wrong."""
    history, stop, sizes = History(), FORK.Event(), []
    cancelled = FORK.Value("q", 0)
    shop.create(history.state(0))
    ratings, server = make_server(shop)
    customers = Customers(server.server_address, history)
    with ratings, server, ExitStack() as stack:
        workers = [stack.enter_context(forked(server.serve_forever)) for _ in range(WORKERS)]
        jobs = [
            stack.enter_context(forked(change_orders, shop, history, stop)),
            stack.enter_context(forked(keep_fresh, ratings, history, stop)),
            stack.enter_context(forked(cancel_requests, shop, stop, cancelled)),
        ]
        for round_ in range(ROUNDS):
            seeds, until = range(round_, ROUNDS * CLIENTS, ROUNDS), time.monotonic()
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(customers.browse, seeds, [until + seconds / ROUNDS] * CLIENTS))
            time.sleep(0.2)  # for the last requests' threads to end
            sizes.append([size_of(worker) for worker in workers])
        stop.set()
        for job in jobs:
            job.join(60)
        faults = customers.faults + [
            f"a job ended with {j.exitcode}" for j in jobs if j.exitcode != 0
        ]

    if lost := set(customers.visits) - {number for (number,) in shop.run("SELECT * FROM visits")}:
        faults.append(f"{len(lost)} of {len(customers.visits)} commits were lost")
    if set(shop.run("SELECT * FROM orders")) != _pairs(history.state(history.committed.value)):
        faults.append("a change to the orders was lost")
    if not history.stored.value:
        faults.append("no refresh took in a change")
    if not cancelled.value:
        faults.append("no async request was cancelled")
    click.echo(f"  {cancelled.value} async requests cancelled")
    click.echo(f"  {dict(Counter(customers.pages))}, {history.committed.value} changed orders")
    for unit, slack in SLACK.items():
        largest = [max(size[unit] for size in each) for each in sizes]
        click.echo(f"  {unit} of the largest worker, by round: {largest}")
        if largest[-1] > largest[0] + slack:
            faults.append(f"a worker grew from {largest[0]} to {largest[-1]} {unit}")
    return faults


@contextmanager
def location_in(engine):
    if engine == "sqlite":
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder) / "shop.db"
    else:
        with postgres_cluster("fsync=off", "jit=off") as cluster:
            yield cluster.url()


@click.command()
@click.argument("engines", nargs=-1, type=click.Choice(["sqlite", "postgres"]))
@click.option("--seconds", default=180, show_default=True, help="On each engine.")
def main(engines, seconds):
    for engine in engines or ("sqlite", "postgres"):
        click.echo(engine)
        with location_in(engine) as location:
            if faults := soak(Shop(location), seconds):
                raise click.ClickException("\n".join([f"{len(faults)} faults:", *faults[:10]]))


if __name__ == "__main__":
    main()
