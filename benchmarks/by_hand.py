"""One item's ten nearest, as a person who knows the data would write it for speed.

These have no guards: they are right only while every rating is a small whole number.
"""

import math

PAIRS = """SELECT other.item_id AS neighbour, own.rating AS x, other.rating AS y
    FROM ratings AS own JOIN ratings AS other ON own.user_id = other.user_id
    WHERE own.item_id = $id AND other.item_id <> $id"""
CENTRED = """SELECT other.item_id AS neighbour, own.rating - mean AS x, other.rating - mean AS y
    FROM (
        SELECT seed.user_id, max(seed.rating) AS rating, avg(theirs.rating) AS mean
        FROM ratings AS seed JOIN ratings AS theirs ON seed.user_id = theirs.user_id
        WHERE seed.item_id = $id GROUP BY seed.user_id
    ) AS own JOIN ratings AS other ON own.user_id = other.user_id
    WHERE other.item_id <> $id"""

# Where a pair may come twice, its ratings are averaged: after the join, or before it.
SHARED = """SELECT user_id, item_id, avg(rating) AS y FROM ratings
    WHERE user_id IN (SELECT user_id FROM ratings WHERE item_id = $id) GROUP BY user_id, item_id"""
MERGED_PAIRS = [
    """SELECT other.item_id AS neighbour, avg(own.rating) AS x, avg(other.rating) AS y
    FROM ratings AS own JOIN ratings AS other ON own.user_id = other.user_id
    WHERE own.item_id = $id AND other.item_id <> $id GROUP BY own.user_id, other.item_id""",
    f"""SELECT item_id AS neighbour, x, y FROM ({SHARED}) AS other CROSS JOIN (
        SELECT user_id, avg(rating) AS x FROM ratings WHERE item_id = $id GROUP BY user_id
    ) AS own WHERE own.user_id = other.user_id AND item_id <> $id""",
]
MERGED_CENTRED = f"""WITH shared AS ({SHARED})
    SELECT item_id AS neighbour, x - mean AS x, y - mean AS y FROM shared CROSS JOIN (
        SELECT user_id, avg(y) FILTER (WHERE item_id = $id) AS x, avg(y) AS mean
        FROM shared GROUP BY user_id
    ) AS own WHERE own.user_id = shared.user_id AND item_id <> $id"""
RANKED = """SELECT neighbour,
        rank() OVER by_x + count(*) OVER by_x + 0e0 AS x,
        rank() OVER by_y + count(*) OVER by_y + 0e0 AS y
    FROM ({})
    WINDOW by_x AS (PARTITION BY neighbour ORDER BY x),
        by_y AS (PARTITION BY neighbour ORDER BY y)"""

COSINE = "sum(x * y) / nullif(sqrt(sum(x * x) * sum(y * y)), 0)"
PEARSON = """(count(*) * sum(x * y) - sum(x) * sum(y)) / nullif(sqrt(
    (count(*) * sum(x * x) - sum(x) * sum(x)) * (count(*) * sum(y * y) - sum(y) * sum(y))), 0)"""


def _best(score: str, pairs: str) -> str:
    return f"""SELECT neighbour, {score} AS score, count(*) AS overlap FROM ({pairs})
        GROUP BY neighbour ORDER BY score DESC NULLS LAST, overlap DESC, neighbour LIMIT 10"""


def neighbours(merging: bool) -> dict[str, list[str]]:
    """The ways to write each metric. The quickest counts."""
    pairs, centred = (MERGED_PAIRS, MERGED_CENTRED) if merging else ([PAIRS], CENTRED)
    return {
        "pearson": [_best(PEARSON, each) for each in pairs],
        "euclidean": [_best("1 / (1 + sqrt(sum((x - y) * (x - y))))", each) for each in pairs],
        "cosine": [_best(COSINE, each) for each in pairs],
        "adjusted_cosine": [_best(COSINE, centred)],
        "spearman": [_best(PEARSON, RANKED.format(each)) for each in pairs],
    }


def check(ours, theirs) -> None:
    """A race means nothing unless both sides give the same scores."""
    if not all(math.isclose(a[1], b[1], abs_tol=1e-9) for a, b in zip(ours, theirs, strict=True)):
        raise AssertionError(f"The two queries disagree: {ours} and {theirs}")
