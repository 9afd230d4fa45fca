"""Seeded ratings of a stated shape, skewed as real ones are."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

TASTES = 12
IN_TASTE = 0.4  # the share of a user's draws that come from their own taste's items


@dataclass(frozen=True)
class Shape:
    """Activity and popularity are log-normal, with the spreads given here."""

    users: int
    items: int
    ratings: int
    fewest: int  # ratings per user
    activity_spread: float
    popularity_spread: float
    heavy_user: bool = False  # the first user has rated every item


SHAPES = {
    "100k": Shape(950, 1_700, 100_000, 20, 1.0, 1.4),
    "1M": Shape(6_000, 3_700, 1_000_000, 20, 1.05, 1.4),
    "10M": Shape(70_000, 10_000, 10_000_000, 20, 1.2, 1.9),
    "sparse": Shape(500_000, 100_000, 4_000_000, 1, 1.0, 1.5),
    "wide": Shape(1_000_000, 500_000, 10_000_000, 2, 1.0, 1.5),
    "half of wide": Shape(500_000, 250_000, 5_000_000, 2, 1.0, 1.5),
    "a tenth of wide": Shape(100_000, 50_000, 1_000_000, 2, 1.0, 1.5),
    "2.5M": Shape(50_000, 10_000, 2_500_000, 5, 0.9, 1.6),
    "25M": Shape(500_000, 20_000, 25_000_000, 5, 0.9, 1.6),
    "one heavy user": Shape(20_000, 20_000, 200_000, 1, 1.0, 1.0, heavy_user=True),
    "a million strangers": Shape(1_000_000, 3_000_000, 3_000_000, 1, 0.5, 0.5),
}


def generate(shape: Shape, seed: int = 0) -> pa.Table:
    """`user_id, item_id, rating`: distinct pairs in random order, with 1 to 5 stars."""
    random = np.random.default_rng(seed)
    pairs = _pairs(shape, random)
    if shape.heavy_user:
        pairs = np.union1d(pairs, np.arange(shape.items))
    users, items = np.divmod(random.permutation(pairs), shape.items)
    stars = (
        random.normal(3.6, 0.4, shape.users)[users]
        + random.normal(0, 0.5, shape.items)[items]
        + random.normal(0, 0.9, len(users))
    )
    return pa.table(
        {"user_id": users + 1, "item_id": items + 1, "rating": stars.round().clip(1, 5)}
    )


def _pairs(shape: Shape, random: np.random.Generator) -> np.ndarray:
    """Distinct pairs, each as user * items + item."""
    activity = random.lognormal(0, shape.activity_spread, shape.users)
    activity = activity.clip(max=activity.mean() * shape.items / (shape.ratings / shape.users) / 2)
    spare = shape.ratings - shape.fewest * shape.users
    missing = shape.fewest + random.multinomial(spare, activity / activity.sum())

    # Each taste is a run of items, so one look-up in the cumulative popularity serves both draws.
    cumulative = random.lognormal(0, shape.popularity_spread, shape.items).cumsum()
    item_ids = random.permutation(shape.items)
    taste = random.integers(TASTES, size=shape.users)

    pairs = np.empty(0, np.int64)
    while missing.any():
        users = np.repeat(np.arange(shape.users), missing)
        draws = random.random(len(users))
        draws = np.where(
            random.random(len(users)) < IN_TASTE, (taste[users] + draws) / TASTES, draws
        )
        drawn = np.sort(
            users * shape.items + item_ids[cumulative.searchsorted(draws * cumulative[-1])]
        )
        drawn = drawn[np.diff(drawn, prepend=-1) > 0]
        places = pairs.searchsorted(drawn)
        new = places == pairs.searchsorted(drawn, side="right")
        pairs = np.insert(pairs, places[new], drawn[new])
        missing -= np.bincount(drawn[new] // shape.items, minlength=shape.users)
    return pairs
