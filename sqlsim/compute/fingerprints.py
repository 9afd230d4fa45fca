"""For each entity, a hash of all that its scores depend on. Both routes give the same."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sqlsim.kernel.threads import run, sliced
from sqlsim.source.columns import hashes


class Contents(NamedTuple):
    """Entity i has counts[i] values, and they come after those of the entities before it."""

    ids: pa.Array
    counts: Any
    rater_ids: pa.Array
    raters: Any  # of each value, as a place in rater_ids
    values: Any


def fingerprints(contents: Contents, statistics: Iterable[Any], threads: int) -> Any:
    """A statistic is a number for each entity, or one for all. The values' order does not count."""
    ids, counts, rater_ids, raters, values = contents
    by_rater, ends = hashes(rater_ids), counts.cumsum()

    def totals(some: Any) -> Any:
        starts = ends[some] - counts[some]
        rows = slice(starts[0], ends[some[-1]])
        mixed = _mixed(by_rater.take(raters[rows]), values[rows])
        return np.add.reduceat(mixed, starts - starts[0])

    result = hashes(ids)
    if len(ids):
        tasks = sliced(totals, np.arange(len(ids)), counts)
        result = result + np.concatenate(run(threads, list(tasks)))
    for numbers in statistics:
        result = _mixed(result, np.broadcast_to(numbers, len(ids)))
    return result


def _mixed(earlier: Any, numbers: Any) -> Any:
    """New hashes, in which each bit depends on all of an earlier hash and of a number."""
    bits = np.add(numbers, 0.0, dtype=float).view(np.uint64)  # -0 becomes 0
    bits ^= earlier
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(32)
