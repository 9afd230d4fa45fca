"""All that a query needs to know, besides the ratings' schema. The stages read nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sqlsim.models.metric.defaults import Tuning
from sqlsim.query.formula import Formula

if TYPE_CHECKING:
    from sqlsim.models.learned.settings import Voting
    from sqlsim.source.schema import Schema

ANYONE = "IS NOT NULL"


@dataclass(frozen=True)
class Method:
    """How neighbours become a prediction."""

    name: str
    voters: int
    prior: float
    scale: tuple[float, float] | None


@dataclass(frozen=True)
class Plan:
    """A condition is SQL to follow a column, such as `= :id`. A filter goes inside `IN (...)`."""

    of: str = "users"  # what `id` holds. The other axis is `rater`
    formula: Formula | None = field(default=None, hash=False)
    # The stages that exist already, as a table's name or a query in brackets.
    tables: Mapping[str, str] = field(default_factory=dict, hash=False)

    # Neighbours
    seeds: str | None = None  # a condition on id
    other: str | None = None  # a condition on neighbour_id
    among: str | None = None  # filters on neighbour_id
    exclude: str | None = None
    k: int | None = None  # neighbours of each id
    limit: str | None = None  # rows of one answer
    half: bool = False  # join each pair once, and mirror its sums
    exact: bool = False  # the values are known to be small whole or half numbers
    tasks: int | None = None  # to spread the join over

    # Predictions
    requests: str | None = None  # a query of (id, rater)
    method: Method | None = None

    # Ranked lists
    users: str | None = None  # a condition on the user
    everyone: bool = False  # a list for each of those users, where there is otherwise one list
    asker: str | None = None  # the one user, for a result that names them
    basket: str | None = None  # a query of (item, strength)
    items_among: str | None = None  # filters on the items
    items_exclude: str | None = None
    catalogue: str | None = None  # a query of items to list last, if nobody has had them
    families: str | None = None  # a query of (item, family), to list one of each
    repeats: bool = False
    liked: float | None = None  # None works it out from all the ratings
    tuning: Tuning = field(default_factory=Tuning)
    learned: Voting | None = None
    popular: bool = False  # ask nobody's neighbours
    greets: bool = False  # give a stranger the popular items in the same query
    printed: bool = False  # for a person to read and edit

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
    def shifts(self) -> bool:
        return bool(self.formula and self.formula.shift_invariant and not self.exact)

    @property
    def offers(self) -> str:
        """The stage that scores a list's items."""
        return "popular" if self.popular else "blended" if self.learned else "voted"

    @property
    def balances(self) -> bool:
        """Whether a history is weighed against a basket. A named metric's votes just add up."""
        return bool(self.users and self.basket and (self.learned or self.tuning.shares))

    @property
    def seeds_itself(self) -> bool:
        """One list that computes its own neighbours, which it needs only for its voters."""
        return bool(self.formula and (self.users or self.basket) and not self.everyone)

    @property
    def can_greet(self) -> bool:
        """An older stored table has no table of items, and counting them is no part of a lookup."""
        return "popularity" in self.tables or "neighbours" not in self.tables

    def reach(
        self, schema: Schema
    ) -> Literal["raters", "profiles", "user", "similar users"] | None:
        """Which rows the answer rests on (stages/needed.sql). None is all of them."""
        if self.users or self.basket:
            return self._reach_of_a_list(schema)
        formula = self.formula
        if not (formula and self.seeds) or schema.max_per_user:
            return None
        if schema.unique and not formula.value_is_window:
            return None  # with nothing to merge or rank, the join narrows by itself
        if formula.has_biases or formula.totals or formula.non_negative:
            return None
        whole_profiles = formula.profile_names or formula.value_needs_profile
        if "global" in formula.value_sides or (whole_profiles and "rater" in formula.value_sides):
            return None
        by_profile = whole_profiles or (self.other and "rater" not in formula.value_sides)
        return "profiles" if by_profile else "raters"

    def _reach_of_a_list(self, schema: Schema) -> Literal["user", "similar users"] | None:
        counts_likes = (self.greets or self.popular) and "popularity" not in self.tables
        finds_scale = schema.kind == "ratings" and self.liked is None
        if self.formula or self.everyone or not self.users or counts_likes or finds_scale:
            return None
        if self.of == "items":
            return "user"
        return None if schema.unique else "similar users"
