"""Made-up events, and the measures of lists as a textbook has them."""

import random
from collections import defaultdict
from datetime import datetime, timedelta
from math import log2
from statistics import fmean

START = datetime(2024, 1, 1)


def day(number):
    return START + timedelta(days=number)


def purchases(seed=0, count=500):
    """(user, item, quantity, time), with repeats, tied times and users who arrive late."""
    rng, events = random.Random(seed), []
    for _ in range(count):
        at = rng.randrange(100)
        user = rng.randrange(20 + at // 8)
        item = 2 * int(15 * rng.random() ** 2) + (user + (rng.random() < 0.15)) % 2
        events.append((user, item, float(rng.randint(1, 5)), day(at)))
    return events


def bare(events):
    return [{"user": user, "item": item, "time": at} for user, item, _, at in events]


def items_by_user(events):
    found = defaultdict(set)
    for user, item, *_ in events:
        found[user].add(item)
    return dict(found)


def by_name(table):
    return {row.predictor: row for row in table}


def ndcg(listed, relevant, n):
    gain = sum(1 / log2(at + 2) for at, item in enumerate(listed) if item in relevant)
    return gain / sum(1 / log2(at + 2) for at in range(min(n, len(relevant))))


def measures(lists, relevant, training, n):
    """Precision, recall, nDCG, coverage and novelty."""
    owned = items_by_user(training)
    items = set().union(*owned.values())
    bits = {item: -log2(fmean(item in own for own in owned.values())) for item in items}
    hits = {user: len(relevant[user].intersection(lists[user])) for user in lists}
    return (
        fmean(hits[user] / n for user in lists),
        fmean(hits[user] / len(relevant[user]) for user in lists),
        fmean(ndcg(lists[user], relevant[user], n) for user in lists),
        len(set().union(*lists.values())) / len(items),
        fmean(fmean(map(bits.get, listed)) for listed in lists.values() if listed),
    )
