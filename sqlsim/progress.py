"""Progress bars: on standard error, only on a terminal, and only once work has taken a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with each amount of work done."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=description, total=total, delay=0.5, leave=False, bar_format=shape) as bar:
        yield bar.update


@contextmanager
def working(description: str) -> Iterator[None]:
    """A clock, for one long step that cannot tell how far it is."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    finished = threading.Event()

    def tick() -> None:
        from tqdm import tqdm

        with tqdm(desc=description, leave=False, bar_format="{desc}: {elapsed}") as clock:
            while not finished.wait(0.5):
                clock.refresh()

    ticker = threading.Timer(0.5, tick)
    ticker.start()
    try:
        yield
    finally:
        ticker.cancel()
        finished.set()
        ticker.join()
