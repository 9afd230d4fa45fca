"""Recognise the user, item, rating and time columns by their names."""

import re
from collections.abc import Sequence
from functools import cache

ROLES = ("user", "item", "rating", "time")

# In order of preference. "user" also stands for userId, User-ID, users and user_name.
COMMON_NAMES = {
    "user": "user uid customer cust reviewer member client visitor shopper buyer reader viewer "
    "listener rater critic person profile account player student",
    "item": "item iid movie film product sku asin parentasin bookid isbn book article song track "
    "artist album game anime video recipe business restaurant hotel place course joke stock title",
    "rating": "rating preference star score overall pref",
    "time": "timestamp ratedat datetime unixreviewtime unixtime date time ts epoch reviewdate "
    "reviewtime ratingdate daterated reviewedat updatedat createdat orderedat purchasedat "
    "orderdate invoicedate purchasedate eventtime",
}
ID_SUFFIXES = ("id", "", "s", "key", "code", "no", "number")
NAME_SUFFIXES = ("name", "title", "description")  # less likely to be unique than an id
RATING_PREFIXES = ("", "user", "book", "movie", "film", "product", "item", "review", "star", "my")


def guess_columns(names: Sequence[str]) -> dict[str, str]:
    """The name that plays each role, for the roles that a common name gives away."""
    by_key = {simplified(name): name for name in reversed(names)}
    guesses = {}
    for role in ROLES:
        ranks = _ranks(role)
        if keys := by_key.keys() & ranks.keys():
            guesses[role] = by_key[min(keys, key=ranks.__getitem__)]
    return guesses


def simplified(name: str) -> str:
    """A name without its letter case, spaces and punctuation, or RecBole's type after it."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold())


@cache
def _ranks(role: str) -> dict[str, int]:
    words = COMMON_NAMES[role].split()
    if role == "time":
        keys = words
    elif role == "rating":
        keys = [p + word + s for word in words for p in RATING_PREFIXES for s in ("", "s", "value")]
    else:
        tiers = (ID_SUFFIXES, NAME_SUFFIXES)
        keys = [word + suffix for tier in tiers for word in words for suffix in tier]
    return {key: rank for rank, key in enumerate(dict.fromkeys(keys))}
