"""Progress bars: on standard error, only on a terminal, and only once work has taken a while."""

import sys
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
