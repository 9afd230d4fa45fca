"""Ranked lists, from any neighbours: live or stored, a metric's or learned."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, overload

from sqlsim.api.memory import WithinMemory
from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.results import Prospect, Recommendation, Rows
from sqlsim.serve.audience import audience
from sqlsim.serve.links import Links
from sqlsim.serve.lists import Request, fetched_lists, recommend
from sqlsim.serve.predictions import predict, prediction_plan
from sqlsim.source.dataset import Values
from sqlsim.source.source import Source

if TYPE_CHECKING:
    from sqlalchemy import FromClause

    from sqlsim.api.titled import Titled

Order = Literal["score", "rating"]
ORDERS: tuple[Order, ...] = get_args(Order)
T = TypeVar("T")


class Ranker(WithinMemory, ABC):
    """`among` and `exclude` take ids, a query, or a query with its parameters as a pair."""

    _db: Database

    @abstractmethod
    def _model(self) -> Model: ...

    @abstractmethod
    def _source(self) -> Source: ...

    @abstractmethod
    def _links(self) -> Links:
        """As they are now."""

    def _answer(self, question: Callable[[Links], T]) -> T:
        return question(self._links())

    @property
    def label(self) -> str:
        """The model's name and parameters as one text, from which the same model can be made."""
        return str(self._model())

    def titled(self, source: Any = None, **options: Any) -> Titled:
        """This model, taking titles as well as ids, and giving a title after each id.

        The titles are read now, from what `Ratings.labels` takes, or else from the attributes.

        >>> ratings.similarity().titled("movies.csv").neighbours("Toy Story (1995)")
        """
        from sqlsim.api.titled import Titled
        from sqlsim.output.titles import titles_of
        from sqlsim.reading import Options

        data, attributes = self._links().origin, self._source().attributes
        return Titled(self, titles_of(data, attributes, source, Options.of(options)))

    def recommend(
        self,
        user: Any = None,
        n: int | None = 10,
        *,
        basket: Any = None,
        in_order: bool = False,
        exclude: Any = None,
        among: Any = None,
        offset: int = 0,
        one_per: Any = None,
        boost: Any = None,
        repeats: bool = False,
        liked: float | None = None,
        order: Order = "score",
    ) -> Rows[Recommendation]:
        """The best n items for a user, a basket or both, after the first `offset`.

        A basket is ids, or a mapping of ids to weights or to kinds of event. With `in_order` it is
        one visit, whose last items count most. `one_per` gives each item's family, as a
        mapping or a query, and only the best of a family is listed. `boost` gives factors for the
        items' scores, in the same ways. `order="rating"` ranks by predicted rating.

        >>> picks.recommend(7, basket=["teapot"], among="SELECT sku FROM products WHERE stock > 0")
        """
        if order not in ORDERS:
            raise unknown("order", order, ORDERS)
        exclude, among, basket = reusable(exclude), reusable(among), reusable(basket)
        request = Request(n, exclude, among, repeats, liked, offset, one_per, boost)
        request = replace(request, in_order=True) if in_order else request

        def question(links: Links) -> Rows[Recommendation]:
            if user is None and basket is None and not links.model.voting.fills:
                raise Error("Give a user or a basket to recommend for.")
            return (recommend if order == "score" else _by_rating)(links, request, user, basket)

        return self._answer(question)

    def popular(
        self,
        n: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        offset: int = 0,
        one_per: Any = None,
        boost: Any = None,
    ) -> Rows[Recommendation]:
        """The items that most users like or, from a recommender with times, that are rising.

        >>> picks.popular(5, among=("SELECT sku FROM products WHERE kind = ?", ["mug"]))
        """
        exclude, among = reusable(exclude), reusable(among)
        request = Request(n, exclude, among, offset=offset, one_per=one_per, boost=boost)
        return self._answer(lambda links: recommend(links, request))

    def again(
        self,
        user: Any,
        n: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        offset: int = 0,
        one_per: Any = None,
        boost: Any = None,
    ) -> Rows[Recommendation]:
        """What a user is most likely to have again, by a recommender.

        >>> picks.again(7, among="SELECT sku FROM products WHERE stock > 0")
        """
        exclude, among = reusable(exclude), reusable(among)
        request = Request(n, exclude, among, True, None, offset, one_per, boost, again=True)
        if user is None:
            raise Error("Give the user whose items are to be listed.")
        return self._answer(lambda links: recommend(links, request, user))

    def audience(
        self,
        item: Any,
        n: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        offset: int = 0,
        repeats: bool = False,
    ) -> Rows[Prospect]:
        """The users whose own lists score an item highest. The filters are on users.

        >>> picks.audience("teapot", n=100, among="SELECT id FROM customers WHERE subscribed")
        """
        request = Request(n, reusable(exclude), reusable(among), repeats, offset=offset)
        return self._answer(lambda links: audience(links, request, item))

    @overload
    def recommend_all(self, name: str, n: int = 10, **options: Any) -> int: ...

    @overload
    def recommend_all(
        self, name: None = None, n: int = 10, **options: Any
    ) -> Rows[tuple[Any, ...]]: ...

    def recommend_all(  # type: ignore[misc]
        self,
        name: str | None = None,
        n: int = 10,
        *,
        users: Any = None,
        exclude: Any = None,
        among: Any = None,
        exclude_pairs: Any = None,
        one_per: Any = None,
        boost: Any = None,
        repeats: bool = False,
        liked: float | None = None,
    ) -> int | Rows[tuple[Any, ...]]:
        """The best n of every user, or of `users`. `exclude_pairs` keeps items from single users.

        With a name, write them to that table, which a refresh keeps, and give its row count.

        >>> picks.recommend_all("lists", n=10, exclude_pairs="SELECT customer_id, sku FROM sent")
        >>> picks.recommend_all(users=[7, 8]).to_pandas()
        """
        exclude, among, users, pairs = map(reusable, (exclude, among, users, exclude_pairs))
        request = Request(count("n", n), exclude, among, repeats, liked, 0, one_per, boost)
        request = replace(request, users=users, exclude_pairs=pairs)
        if name is None:
            return self._answer(lambda links: fetched_lists(links, request))
        from sqlsim.build.lists import write_lists

        return write_lists(self._links(), self._source(), name, request).rows

    def list_selectable(
        self,
        user: Any = None,
        n: int | None = 10,
        *,
        basket: Any = None,
        exclude: Any = None,
        among: Any = None,
        one_per: Any = None,
        boost: Any = None,
        repeats: bool = False,
    ) -> FromClause:
        """What `recommend` gives, as a SQLAlchemy subquery of item_id, score, basis and rank.

        >>> listed = picks.list_selectable(7)
        >>> select(Product).join(listed, listed.c.item_id == Product.sku).order_by(listed.c.rank)
        """
        from sqlsim.source import selects

        links = self._links()
        request = Request(n, exclude, among, repeats, one_per=one_per, boost=boost)
        if not (links.stored or links.model.formula):
            raise Error("A recommender has SQL once it is stored. Build it first.")
        plan = request.one_list(links, Values(self._db, binds=False), user, basket)
        sql = links.origin.sql("numbered", replace(plan, standalone=True))
        return selects.list_subquery(sql, links.origin.schema.item)


def _by_rating(links: Links, request: Request, user: Any, basket: Any) -> Rows[Recommendation]:
    """The same candidates, in the order of their predicted ratings."""
    if basket is not None or not links.model.formula:
        why = "A basket has no ratings" if basket is not None else "A recommender has no metric"
        raise Error(f"{why} to predict from. Use ", Option("order", "score"), ".")
    if request.boost is not None:
        raise Error("A predicted rating takes no boost. Use ", Option("order", "score"), ".")
    found = recommend(links, replace(request, n=None, offset=0), user)
    if found and found[0].basis != "popular":
        rated = predict(links, [(user, each.item) for each in found], prediction_plan(links.model))
        found[:] = (each._replace(score=p.rating) for each, p in zip(found, rated, strict=True))
        found.sort(key=lambda each: -round(each.score, 12))
    return Rows(found.columns, found[request.offset : request.depth])


def optional_count(k: int | None) -> int | None:
    return None if k is None else count("k", k)


def several(ids: Iterable[Any]) -> list[Any]:
    return [ids] if isinstance(ids, str) else list(ids)


def reusable(ids: Any) -> Any:
    """A generator would be empty by the time that a second query needs it."""
    return list(ids) if isinstance(ids, Iterator) else ids
