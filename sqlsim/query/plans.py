"""What each question's SQL needs to know, besides the source's schema. It can read nothing else.

A condition is SQL to follow a column, such as `= :id`. A filter goes inside `IN (...)`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sqlsim.query.formula import Formula, Penalties, Reach

Tables = Mapping[str, str]  # steps that exist already, each a table's name or a query in brackets
Ref = Callable[[str], str]  # gives the relation that holds a step
ANYONE = "IS NOT NULL"
SHORTLIST = 4  # times a list's length: how many of the best hold enough families, for most lists


@dataclass(frozen=True)
class Plan:
    """For the steps that every question starts from."""

    of: str = "users"  # what `id` holds. The other axis is `rater`
    tables: Tables = field(default_factory=dict, hash=False, kw_only=True)
    probed: tuple[str, ...] = field(default=(), kw_only=True)  # filters to ask about each id

    @property
    def files(self) -> tuple[str, ...]:
        """Where its steps are. The first file that has a step is the one that counts."""
        return "popularity", "timeline", "ratings"

    @property
    def raters(self) -> str:
        return "items" if self.of == "users" else "users"

    @property
    def user_key(self) -> str:
        return "id" if self.of == "users" else "rater"

    @property
    def item_key(self) -> str:
        return "rater" if self.of == "users" else "id"

    @property
    def penalties(self) -> Penalties | None:
        """Those of baselines.sql, if the question reads that."""
        return None

    def inner(self, ref: Ref) -> "Plan | None":
        """The plan of any steps that it lacks itself."""
        return None


@dataclass(frozen=True)
class SimilarityPlan(Plan):
    """For similarity.sql. With no formula, the neighbours are among its tables."""

    formula: Formula | None = field(default=None, hash=False)
    seeds: str | None = None  # a condition on id
    other: str | None = None  # a condition on neighbour_id
    among: str | None = None  # filters on neighbour_id
    exclude: str | None = None
    k: int | None = None  # neighbours of each id
    limit: str | None = None  # rows of one answer
    half: bool = False  # join each pair once, and mirror its sums
    exact: bool = False  # the values are taken to be small whole or half numbers
    tasks: int | None = None  # to spread the join over
    alone: bool = True  # no other question reads the same ratings

    @property
    def files(self) -> tuple[str, ...]:
        return "similarity", "baselines", "ratings"

    @property
    def penalties(self) -> Penalties | None:
        return self.formula.penalties if self.formula and self.formula.has_biases else None

    @property
    def shifts(self) -> bool:
        return bool(self.formula and self.formula.shift_invariant and not self.exact)

    @property
    def tries_unshifted(self) -> bool:
        """One answer checks that itself. Any pair with a value that is not comes first, marked."""
        return bool(self.exact and self.limit)

    def reach(self, schema: Any) -> Reach:
        """Which rows have to be merged."""
        formula = self.formula
        if not (formula and self.seeds and self.alone) or schema.max_per_user:
            return "everything"
        if schema.unique and not formula.value_is_window:
            return "everything"  # with nothing to merge or rank, the join narrows by itself
        has_two_ids = self.other and not (formula.within or "rater" in formula.value_sides)
        return "profiles" if has_two_ids and formula.reach == "overlap" else formula.reach


class Signal(NamedTuple):
    """What a visitor has of one kind of event, joined to one set of links."""

    event_number: int  # 0 is the goal
    link_set: int  # 0 is the neighbours, and the others are in the further links
    kind: str  # what its reasons are called: the kind of event, unless that is the goal
    strength: float
    memory: float | None  # an item counts half once the visitor has this many newer ones
    hides: bool  # an item with such an event is not offered


@dataclass(frozen=True)
class Voting:
    """How a model's links become a list."""

    power: float = 1  # on each link's score
    shares: bool = False  # each item's links are scaled to total 1
    fills: bool = False  # its items have a rise and a bonus, and popular ones fill every list
    # What makes a strength of a rating and its age. With none, every strength is 1.
    settings: tuple[tuple[str, float | None], ...] = ()
    signals: tuple[Signal, ...] = ()  # with one or none, a list needs only the neighbours


@dataclass(frozen=True)
class ListPlan(Plan):
    """For recommend.sql, and with `users` for recommend_all.sql."""

    voting: Voting = field(default_factory=Voting)
    liked: float | None = None  # None works it out from all the ratings
    similarity: SimilarityPlan | None = None  # for links that no table holds
    user: str | None = None
    users: str | None = None  # a condition
    basket: str | None = None  # a query of (item, strength)
    browsed: str | None = None  # more of the basket: a query of (item, strength, event's number)
    among: str | None = None  # filters on the items
    exclude: str | None = None
    catalogue: str | None = None  # a query of items to list last, if nobody has had them
    families: str | None = None  # a query of (item, family), to list one of each
    boost: str | None = None  # a query of (item, factor)
    exclude_pairs: str | None = None  # a query of (user, item), among many users' lists
    repeats: bool = False
    again: bool = False  # list only what the user has had
    log: str | None = None  # a query of the events, where the source's repeats are merged already
    may_repeat: str | None = None  # a condition, where each request decides that
    limit: str | None = None
    offset: str | None = None  # how many of those a page skips
    shortlist: str | None = None  # how many of the best to look for families in, at first
    hopeful: bool = False  # look no further than those, and in no catalogue
    standalone: bool = False  # one statement has to give the whole answer

    @property
    def files(self) -> tuple[str, ...]:
        first = ["recommend_all"] if self.users else ["again"] * self.again
        return *["signals"] * self.blends, *first, "recommend", "habits", "popularity", "ratings"

    @property
    def whose(self) -> str | None:
        """A condition on the user."""
        return f"= {self.user}" if self.user else self.users

    @property
    def each_user(self) -> str:
        """What comes before other columns where there are many lists."""
        return "user_id, " if self.users else ""

    @property
    def reach(self) -> str | None:
        """How many of the best are looked at, at first."""
        return self.shortlist if self.families else self.limit

    @property
    def lists_new(self) -> bool:
        """Whether items that the model does not know may end a short list."""
        return bool(self.catalogue or self.again)

    @property
    def has_links(self) -> bool:
        return "neighbours" in self.tables

    @property
    def blends(self) -> bool:
        """Whether it has several signals or, as a stored table's own SQL, may come to have them."""
        return len(self.voting.signals) > 1 or "signals" in self.tables

    @property
    def has_habits(self) -> bool:
        """Whether what a user has had may vote for itself."""
        return bool(self.voting.fills and self.whose and (self.repeats or self.may_repeat))

    @property
    def balances(self) -> bool:
        """Whether a history is weighed against a basket. A named metric's votes just add up."""
        return bool(self.user and self.basket and (self.voting.fills or self.voting.shares))

    @property
    def greets(self) -> bool:
        """Whether a stranger gets the popular items. Counting those is no part of a lookup."""
        has_items = "items" in self.tables or not self.has_links
        return self.standalone and has_items and not self.users

    def inner(self, ref: Ref) -> Plan | None:
        """One list needs the neighbours of only what its visitor has."""
        assert self.similarity
        if self.users:
            return self.similarity
        seeds = f"IN (SELECT id FROM {ref('owned')})" if self.of == "items" else self.whose
        return replace(self.similarity, seeds=seeds, alone=False)


@dataclass(frozen=True)
class AudiencePlan(ListPlan):
    """For audience.sql."""

    item: str | None = None
    among_users: str | None = None
    exclude_users: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return "audience", *super().files


@dataclass(frozen=True)
class PredictionPlan(Plan):
    """For predict.sql."""

    formula: Formula | None = field(default=None, hash=False)
    method: str = "baseline"
    voters: int = 1  # the most neighbours that have a say
    prior: float = 0.0  # added to the sum of their scores
    scale: tuple[float, float] | None = None  # None is that of the ratings
    requests: str | None = None  # a query of (id, rater)
    seeds: str | None = None  # a condition that their ids meet

    @property
    def files(self) -> tuple[str, ...]:
        return "predict", "baselines", "ratings"

    @property
    def penalties(self) -> Penalties | None:
        return self.formula.penalties if self.formula else None

    def inner(self, ref: Ref) -> Plan | None:
        return SimilarityPlan(self.of, self.formula, self.seeds, alone=False)
