"""Fit a recommender. SQL prepares the rows, and a `Learner` solves.

    ratings -> pairs -> a sample, part of it held out -> nearest items -> Learner -> settings
                    `-> nearest items -> Learner -> links and items

sql/queries/learning/ has the queries, and a `Workshop` runs the steps here or on Spark.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from math import ceil

from sqlsim.compute.fitting import Fit
from sqlsim.compute.placement import Site
from sqlsim.compute.workshop import InExecutors, InMemory, Workshop
from sqlsim.errors import Error, Option
from sqlsim.models.learned.choosing import LADDERS, MOST_TARGETS
from sqlsim.models.learned.description import Learned
from sqlsim.models.learned.learner import Brief
from sqlsim.models.learned.settings import MOST_CANDIDATES, Settings
from sqlsim.source.checks import refuse_unordered_times

FEWEST_PAIRS, MOST_PAIRS = 1_000, 2_000_000  # to choose settings on
LONG_TAIL = 1 / 4  # of the pairs: a catalogue has one if its leading items have fewer


@contextmanager
def learn(site: Site, model: Learned) -> Iterator[Fit]:
    place, given = site.place, model.settings
    refuse_unordered_times(site.copy.unmerged() if site.copy else place)
    has_times = given.needs_time or (place.schema.time and place.rows("queries/learning/has_times"))
    completed = partial(given.completed, place.schema.kind, bool(has_times))
    with closing((InMemory if site.copy else InExecutors)(site, completed())) as shop:
        shop.keep("popularity", shop.sql("stages/lists/popularity"))
        [(size, pairs, leading)] = place.db.rows(shop.sql("queries/learning/sizes", k=MOST_TARGETS))
        _refuse_too_many(given, size)
        has_long_tail = leading < LONG_TAIL * pairs
        brief = Brief(size, shop.liked, completed(has_long_tail))
        shop.keep("users")
        shop.keep_large("pairs")
        free = LADDERS.keys() & brief.settings.given().keys() - given.given().keys()
        if has_long_tail:  # choosing looks at the leading items, and would fit the weights to them
            free -= {"penalty", "relative_penalty", "sharpness"}
        if free and pairs >= FEWEST_PAIRS:
            brief = brief._replace(settings=_chosen(shop, brief, free, ceil(pairs / MOST_PAIRS)))
        voting = shop.learn(brief)
        yield shop.fit(replace(model, settings=brief.settings, learned=voting))


def _refuse_too_many(settings: Settings, size: int) -> None:
    if settings.candidates == "all" and size > MOST_CANDIDATES:
        raise Error(
            Option("candidates", "all"),
            f" is for up to {MOST_CANDIDATES:,} items, and there are {size:,}. Give a number.",
        )


def _chosen(shop: Workshop, brief: Brief, free: set[str], one_user_in: int) -> Settings:
    shop.name(
        "sample", f"SELECT * FROM {shop.tables['pairs']} WHERE user_number % {one_user_in} = 0"
    )
    if timed := brief.settings.needs_time:
        events = shop.sql("queries/learning/events", by_event=True, k=one_user_in)
        shop.keep("timeline", shop.sql("queries/learning/timeline", by_event=True, source=events))
        shop.name("cut", shop.sql("queries/learning/cut"))
    held = "held_by_time" if timed else "held_at_random"
    shop.keep("trial", shop.sql(f"queries/learning/{held}"))
    return shop.choose(brief, free)
