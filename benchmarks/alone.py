"""One build in a process of its own, described by JSON. Prints its seconds and peak memory."""

import json
import signal
import sys
import threading
from pathlib import Path

import psutil

from benchmarks.bench import Bench, build, seconds


def main(folder, threads, data, metric, peer=None, memory_limit=None, interrupt=0, **options):
    """`interrupt` presses Ctrl-C after that many seconds, and times only what follows."""
    config = {"memory_limit": memory_limit} if memory_limit else {}
    connection = Bench(Path(folder), threads).duckdb(data, **config)

    def work():
        try:
            if peer:
                from benchmarks import peers

                peers.build(connection, getattr(peers, peer), metric, threads)
            else:
                build(connection, metric, **options)
        except KeyboardInterrupt:
            if not interrupt:
                raise

    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.002):
            peak[0] = max(peak[0], psutil.Process().memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    if interrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        threading.Timer(
            interrupt, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]
        ).start()
    taken = seconds(work) - interrupt
    done.set()
    rater = "item_id" if options.get("of") == "users" else "user_id"
    sizes = f"SELECT count(*) AS size FROM ratings GROUP BY {rater}"
    [(joined,)] = connection.sql(f"SELECT sum(size * size) FROM ({sizes})").fetchall()
    print(json.dumps({"seconds": taken, "megabytes": peak[0] / 1e6, "joined_rows": joined}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
