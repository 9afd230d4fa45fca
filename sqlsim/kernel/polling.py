"""Predictions for many pairs: the sums of the opinions stage."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.kernel.axis import shared_axis
from sqlsim.kernel.lists import Lists, grouped
from sqlsim.kernel.native import compiled
from sqlsim.kernel.threads import PerThread, run, sliced


def poll(requests: Any, links: Any, known: Any, voters: int, threads: int) -> Any:
    """The requests, each with the sums over its nearest neighbours that the rater has rated.

    The Arrow tables are (id, rater), (id, neighbour_id, score) with each list in order, and
    (rater, id, departure).
    """
    asked, owners = shared_axis(requests[0], links[0])
    neighbours, rated = shared_axis(links[1], known[1])
    requesters, raters = shared_axis(requests[1], known[0])
    rows = pa.chunked_array([np.arange(len(requests), dtype=float)])
    by_id = grouped(asked, requesters, rows, threads)
    lists = grouped(owners, neighbours, links[2], threads)
    by_rater = grouped(raters, rated, known[2], threads)
    sums = np.zeros((3, len(requests)))
    longest = np.diff(lists.starts).max(initial=0)
    rooms = PerThread(
        lambda: (np.zeros(len(rated), np.uint32), np.full(longest + 1, -1), np.empty(longest + 1))
    )
    work = partial(_poll, by_id, lists, by_rater, voters, sums)
    costs = np.diff(by_id.starts) * (len(known) / max(1, len(raters)) + voters) + np.diff(
        lists.starts
    )
    tasks = sliced(lambda part: work(*rooms.mine(), part), np.arange(len(asked)), costs)
    run(threads, list(tasks))
    weighted, weight, support = sums
    found = {"weighted": weighted, "weight": weight, "support": support.astype(np.int32)}
    return pa.table({"id": requests[0], "rater": requests[1], **found})


@compiled
def _poll(
    requests: Lists,
    lists: Lists,
    by_rater: Lists,
    voters: int,
    sums: Any,
    ranks: Any,  # of each entity in the current list, or 0
    answers: Any,  # by rank: the last request that this neighbour had a rating for,
    departures: Any,  # and its departure
    entities: Any,
) -> None:
    for entity in entities:
        listed = lists.entries[lists.starts[entity] : lists.starts[entity + 1]]
        for i in range(len(listed)):
            ranks[listed[i].number] = i + 1
        for request in requests.entries[requests.starts[entity] : requests.starts[entity + 1]]:
            rater, row = request.number, np.int64(request.value)
            for rated in by_rater.entries[by_rater.starts[rater] : by_rater.starts[rater + 1]]:
                answers[ranks[rated.number]], departures[ranks[rated.number]] = row, rated.value
            for i in range(len(listed)):
                if answers[i + 1] == row:
                    sums[0, row] += listed[i].value * departures[i + 1]
                    sums[1, row] += listed[i].value
                    sums[2, row] += 1
                    if sums[2, row] == voters:
                        break
        for link in listed:
            ranks[link.number] = 0
