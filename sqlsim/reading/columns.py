"""Recognise the user, item, rating and time columns by their names."""

import re
from collections.abc import Sequence

# In order of preference. An id suffix is optional: "user" also stands for userId and USER_ID.
COMMON_NAMES = {
    "user": "user uid customer cust reviewer member client visitor shopper buyer reader viewer "
    "listener rater critic person profile account player student",
    "item": "item iid movie film product sku asin isbn book article song track artist album game "
    "anime show video recipe business restaurant hotel place course joke stock title",
    "rating": "rating preference stars star score overall rate pref grade vote",
    "time": "timestamp ratedat time datetime date ts unixreviewtime unixtime epoch reviewtime "
    "reviewdate ratingdate daterated reviewedat updatedat createdat orderedat purchasedat "
    "orderdate invoicedate purchasedate eventtime",
}
ID_SUFFIXES = ("id", "", "key", "code", "no", "number", "name", "title")
RATING_PREFIXES = ("", "user", "book", "movie", "film", "product", "item", "review", "star", "my")


def guess_columns(names: Sequence[str]) -> dict[str, str]:
    """The name that plays each role, for the roles that a common name gives away."""
    by_key = {simplified(name): name for name in reversed(names)}
    guesses = {}
    for role in COMMON_NAMES:
        if key := next((key for key in _spellings(role) if key in by_key), None):
            guesses[role] = by_key[key]
    return guesses


def simplified(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _spellings(role: str) -> list[str]:
    words = COMMON_NAMES[role].split()
    if role == "rating":
        return [
            prefix + word + s for word in words for prefix in RATING_PREFIXES for s in ("", "s")
        ]
    if role == "time":
        return words
    return [word + suffix for suffix in ID_SUFFIXES for word in words]
