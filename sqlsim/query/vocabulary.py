"""The words that a metric may use, and so the only ones that a remembered formula may hold."""

import re
from collections.abc import Collection

from sqlsim.errors import Error, suggest
from sqlsim.query.expressions import balanced, words

FUNCTIONS = {"abs", "sqrt", "ln", "exp", "power", "sign", "floor", "ceil", "round"}
FUNCTIONS |= {"least", "greatest", "nullif", "coalesce"}
KEYWORDS = {"CASE", "WHEN", "THEN", "ELSE", "END", "AND", "OR", "NOT", "BETWEEN", "IS", "NULL"}
KEYWORDS |= {"OVER", "PARTITION", "ORDER", "BY", "ASC", "DESC"}
WINDOWS = {"rank", "dense_rank", "count", "sum", "avg", "min", "max"}

LAST_COLUMN = {"ratings": "value", "overlap": "value", "pairs": "score"}  # of each statement
SIDES = ("entity", "rater", "global")
TOTALS = ("entities", "raters")
PROFILE = ("count", "total", "squares")

# What the value of one rating is made from, and the statistics stage that supplies each.
STATISTICS = {
    name: side
    for side in SIDES
    for name in (f"{side}_count", f"{side}_total", f"{side}_mean", f"rating_minus_{side}_mean")
} | dict.fromkeys(TOTALS, "global")
OF_A_RATING = {"id", "rating", "user_bias", "item_bias", *STATISTICS, *WINDOWS}
OF_AN_OVERLAP = {"id", "neighbour_id", "value", *WINDOWS}
OF_A_TERM = {"x", "y"}
OF_A_PAIR = {"n", *TOTALS, *(f"{side}_{name}" for side in "xy" for name in PROFILE)}
TAKEN = {*OF_A_RATING, *OF_AN_OVERLAP, *OF_A_TERM, *OF_A_PAIR, "overlap", "metric_score", "clamped"}

STRAY = re.compile(r"[^\w\s.,()+\-*/<>=!]|--|/\*|[^\x00-\x7f]")


class Mistake(Error):
    """A fault in a metric, with the text to look for in its file."""

    def __init__(self, message: str, near: str = "") -> None:
        super().__init__(message)
        self.near = near


def aliases(of: str) -> dict[str, str]:
    """A metric may say user and item for whichever of entity and rater they are."""
    user, item = ("entity", "rater") if of == "users" else ("rater", "entity")
    return {
        name.replace(side, alias): name
        for alias, side in (("user", user), ("item", item))
        for name in STATISTICS
        if STATISTICS[name] == side
    }


def check(expression: str, known: Collection[str]) -> None:
    """Refuse anything but arithmetic on the known names."""
    refuse_strays(expression)
    allowed = {*known, *FUNCTIONS, *KEYWORDS, "NULLS", "LAST"}
    for word in words(expression):
        if word not in allowed:
            near = suggest(word, {*known, *FUNCTIONS})
            raise Mistake(f"{word!r} is not a name that can be used there. {near}", word)


def refuse_strays(sql: str) -> None:
    if stray := STRAY.search(sql):
        raise Mistake(f"{stray[0]!r} cannot be used in a metric.", stray[0])
    if not balanced(sql):
        raise Mistake("Its brackets do not match.")
