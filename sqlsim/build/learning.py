"""Fit a recommender. SQL prepares the rows, and a `Learner` solves.

    ratings -> pairs -> a sample, part of it held out -> nearest items -> Learner -> settings
                    `-> nearest items -> Learner -> links and items

sql/learn.sql has the queries, and a `Workshop` runs the steps here or on Spark.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from math import ceil

from sqlsim.build.workshop import InExecutors, InMemory, Workshop
from sqlsim.errors import Error, Option
from sqlsim.models.learned.choosing import LADDERS, MOST_TARGETS
from sqlsim.models.learned.description import SKETCH_SIZE, Choice, Learned
from sqlsim.models.learned.learner import Brief
from sqlsim.models.learned.settings import MOST_CANDIDATES, Settings
from sqlsim.models.model import Fit
from sqlsim.routes.database import Route
from sqlsim.routes.sql import SqlRoute
from sqlsim.source.dataset import Dataset

FEWEST_PAIRS, MOST_PAIRS = 1_000, 2_000_000  # to choose settings on
LONG_TAIL = 1 / 4  # of the pairs: a catalogue has one if its leading items have fewer


@contextmanager
def learn(route: Route, model: Learned) -> Iterator[Fit]:
    place, last = route.data, model.choice
    given = last.given if last else model.settings
    has_times = _has_times(place, given)
    usable = given if has_times else given.without_time()  # the rest wait until there are times
    completed = partial(usable.completed, place.schema.kind, has_times)
    with closing(
        (InMemory if isinstance(route, SqlRoute) else InExecutors)(route, completed())
    ) as shop:
        shop.keep("outsized", shop.sql("outsized"))
        outsized = place.db.rows(f"SELECT * FROM {shop.tables['outsized']}")
        shop.name("item_likes", shop.sql("learn.item_likes"))
        shop.keep("popularity", shop.sql("popularity"))
        [(size, pairs, leading)] = place.db.rows(shop.sql("learn.sizes", k=MOST_TARGETS))
        _refuse_too_many(given, size)
        has_long_tail = leading < LONG_TAIL * pairs
        brief = Brief(size, shop.liked, completed(has_long_tail))
        shop.keep("users")
        shop.keep_large("pairs")
        free = LADDERS.keys() & brief.settings.given().keys() - given.given().keys()
        if has_long_tail:  # choosing looks at the leading items, and would fit the weights to them
            free -= {"penalty", "relative_penalty", "sharpness"}
        sketch = place.db.value(shop.sql("learn.sketch", k=SKETCH_SIZE))
        choice = Choice(given, frozenset(sketch or ()))
        has_same_settings = model.parameters.keys() == brief.settings.given().keys()
        if last and has_same_settings and last.stands_for(choice.sketch):
            brief, choice = brief._replace(settings=model.settings), last
        elif free and pairs >= FEWEST_PAIRS:
            brief = brief._replace(settings=_chosen(shop, brief, free, ceil(pairs / MOST_PAIRS)))
        voting = shop.learn(brief)
        yield shop.fit(Learned(brief.settings, voting, choice))._replace(outsized=outsized)


def _has_times(place: Dataset, given: Settings) -> bool:
    """Whoever gives a setting of the trend wants it, however few the times."""
    if not place.schema.time:
        return False
    if given.needs_time:
        return place.has_rows(where="rated_at IS NOT NULL")
    return bool(place.rows("learn.has_times"))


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
        events = shop.sql("learn.events", by_event=True, k=one_user_in)
        shop.keep("timeline", shop.sql("learn.timeline", by_event=True, source=events))
        shop.name("cut", shop.sql("learn.cut"))
    held = "held_by_time" if timed else "held_at_random"
    shop.keep("trial", shop.sql(f"learn.{held}"))
    return shop.choose(brief, free)
