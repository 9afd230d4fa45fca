"""Real processes to kill, starve and interrupt. They fork from one that has the imports done."""

import multiprocessing
import os
import resource
import signal
import threading
from contextlib import contextmanager, suppress

import sqlsim
from sqlsim.engines.connections import SinglePool
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.sqlite import SQLite
from sqlsim.query.dialects import DUCKDB, SQLITE
from sqlsim.query.templates import environment, steps, templates

PATIENCE = 60  # seconds, after which a process is taken to hang
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, "pandas", "pyarrow.dataset", "tests.embedding.shops"])

for dialect in (SQLITE, DUCKDB):
    for file in ("ratings", "similarity", "popularity", "recommend", "stored", "checks", "blocks"):
        for step in steps(file):
            environment(dialect).get_template(templates(file, step, dialect)[0])


class Child:
    def __init__(self, function, *arguments):
        self.pipe, theirs = CONTEXT.Pipe()
        self.process = CONTEXT.Process(target=_report, args=(theirs, function, arguments))
        self.process.start()
        theirs.close()

    def result(self):
        """What the function returned or raised, or None if the process died."""
        try:
            assert self.pipe.poll(PATIENCE), "the process hangs"
            with suppress(EOFError):
                return self.pipe.recv()
        finally:
            self.process.join(5)
            self.process.kill()


def _report(pipe, function, arguments):
    try:
        pipe.send(function(*arguments))
    except BaseException as error:
        pipe.send(error)


def killed_at(step, operation, shop):
    """Die at the given use of the connection, counted from the start of the write transaction.

    Gives the number of uses if there were fewer.
    """
    uses, release = [], SinglePool.__exit__

    def count(pool, *exception):
        release(pool, *exception)
        uses.append(1)
        if len(uses) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(transaction):
        @contextmanager
        def watching(db):
            earlier, SinglePool.__exit__ = SinglePool.__exit__, count
            with transaction(db):
                yield
            SinglePool.__exit__ = earlier

        return watching

    for engine in (SQLite, DuckDB):
        engine.transaction = watched(engine.transaction)
    if shop.engine == "sqlite":
        shop.rows("PRAGMA cache_size = 1")  # so that uncommitted pages reach the file
    operation(shop.connection)
    shop.close()
    return len(uses)


def with_little_room(room, operation, path):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    operation(path)


def interrupted_build(path, route):
    with sqlsim.connect(path) as ratings:
        items = ratings.similarity("spearman")
        threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            items.build("top", route=route)
        except KeyboardInterrupt:
            return ratings.stored("top").metric  # the connection still works


def refresh(db):
    with sqlsim.connect(db) as ratings:
        return ratings.stored("top").refresh().rows
