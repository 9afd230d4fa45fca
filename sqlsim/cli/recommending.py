"""Commands that predict and recommend."""

from contextlib import closing
from itertools import cycle
from typing import Any

import click

from sqlsim.api.ranker import ORDERS
from sqlsim.cli import flags
from sqlsim.cli.session import Session, command, counted, note
from sqlsim.engines.duck import DuckDB
from sqlsim.reading import Options, read
from sqlsim.results import Rows

offset = click.Option(
    ["--offset"], type=click.IntRange(0), default=0, help="Skip this many, as for a second page."
)
paging = [flags.how_many("-n"), offset]
listing = [*paging, flags.one_per, flags.boost, *flags.filters, *flags.output, flags.stored]


@command(flags.source_argument, *flags.for_many, *listing, *flags.ranking, *flags.source)
@click.option("--user", "who", metavar="ID", help="Recommend for this user.")
@click.option("--basket", metavar="ID", multiple=True, help="Or for these items. Repeatable.")
@click.option(
    "--kind",
    metavar="KIND",
    multiple=True,
    help="The basket's kind of event: one, or one for each item.",
)
@click.option(
    "--in-order", is_flag=True, help="The basket is one visit: its last items count most."
)
@click.option("--all", "everyone", is_flag=True, help="Or for every user.")
@click.option("--into", metavar="TABLE", help="Keep many users' lists in this table.")
@click.option("--repeats", is_flag=True, help="Allow items that the user already has.")
@click.option("--liked", type=float, help="The lowest rating that counts as liking.")
@click.option(
    "--order",
    type=click.Choice(ORDERS),
    default=ORDERS[0],
    help="Rank by score, or by a metric's predicted rating. [default: score]",
)
def recommend(
    session: Session, who: str | None, basket: tuple[str, ...], into: str | None, **request: Any
) -> None:
    """Recommend items for a user, for a basket, or for everyone.

    With no metric or stored table named, the recommender learns from the ratings first.

    Example:
        sqlsim recommend examples/films.csv --user Ada
        sqlsim recommend examples/films.csv --basket Alien --basket Shrek -n 3
        sqlsim recommend films.db --all --into lists
    """
    session.writes = into is not None
    page = {name: request.pop(name) for name in ("order", "offset", "in_order")}
    kinds = request.pop("kind")
    many = {name: request.pop(name) for name in ("users", "exclude_pairs")}
    by_rating, is_many = page["order"] == "rating", bool(request.pop("everyone") or many["users"])
    if (who is not None or bool(basket)) == is_many:
        raise click.UsageError("Give --user ID or --basket ID, or else --all or --users SQL.")
    if len(kinds) not in (0, 1, len(basket)) or ((kinds or page["in_order"]) and not basket):
        raise click.UsageError(
            "--in-order and --kind go with --basket. Give one kind, or one each."
        )
    if is_many and (by_rating or page["offset"]):
        raise click.UsageError("--order and --offset are for one list.")
    if not is_many and (session.writes or many["exclude_pairs"]):
        raise click.UsageError("--into and --exclude-pairs go with --all or --users SQL.")
    ranker = session.ranker(wants_metric=by_rating or request["liked"] is not None)
    request |= session.filters("items")
    if into is not None:
        rows = ranker.recommend_all(into, **request, **many)
        session.report([{"name": into, "rows": rows}], f"Wrote {counted(rows, 'row')} to {into}.")
        return
    if is_many:
        lists = ranker.recommend_all(None, **request, **many)
        session.show(lists, "user_id", "item_id", empty="There is nothing to recommend.")
        return
    items: Any = session.typed(basket, "items")
    items = dict(zip(items, cycle(kinds))) if kinds else items
    found: Rows[Any] = ranker.recommend(who, basket=items or None, **request, **page)
    if any({*each.kinds} - {"had"} for each in found):
        found = Rows((*found.columns, "kinds"), ((*each, each.kinds) for each in found))
    session.show(found, "item", "because", empty="There is nothing to recommend.")
    if found and not page["offset"] and not any(because for _, _, because, *_ in found):
        whose = "basket" if who is None else "user"
        note(f"Nothing is known of this {whose} to go on, so these are popular items.")


@command(flags.source_argument, *listing, *flags.source)
def popular(session: Session, **request: Any) -> None:
    """List the items that most users like or, from a stored recommender, that are rising.

    Example:
        sqlsim popular examples/films.csv -n 3
    """
    found = session.model.popular(**request, **session.filters("items"))
    session.show(found, "item", empty="There is nothing to list.")


@command(flags.source_argument, *listing, *flags.source)
@click.option("--user", "who", metavar="ID", required=True, help="The user whose items to list.")
def again(session: Session, who: str, **request: Any) -> None:
    """List what a user is most likely to have again.

    Example:
        sqlsim again examples/films.csv --user Ada -n 3
    """
    found = session.ranker(wants_metric=False).again(who, **request, **session.filters("items"))
    session.show(found, "item", "because", empty="This user has had nothing that may be listed.")


@command(
    flags.source_argument,
    *paging,
    *flags.filters,
    *flags.output,
    flags.stored,
    *flags.ranking,
    *flags.source,
)
@click.option("--item", "what", metavar="ID", required=True, help="The item to find users for.")
@click.option("--repeats", is_flag=True, help="Allow users who already have it.")
def audience(session: Session, what: str, **request: Any) -> None:
    """List the users who are most likely to want an item.

    The filters are on users.

    Example:
        sqlsim audience examples/films.csv --item Casablanca -n 3
    """
    [item], filters = session.typed([what], "items"), session.filters("users")
    found = session.ranker(wants_metric=False).audience(item, **request, **filters)
    session.show(found, "user", "because", empty="Nothing that these users have votes for it.")


@command(flags.source_argument, flags.method, *flags.output, *flags.model)
@click.option("--user", "who", metavar="ID", help="The user whose rating to predict.")
@click.option("--item", "what", metavar="ID", help="The item that they would rate.")
@click.option("--pairs", type=click.Path(allow_dash=True), help="Or a file of user, item rows.")
@click.option("-k", type=flags.COUNT, help="The most neighbours to use.")
@click.option("--scale", type=float, nargs=2, metavar="LOW HIGH", help="The range of a rating.")
def predict(
    session: Session, who: str | None, what: str | None, pairs: str | None, **how: Any
) -> None:
    """Predict a user's rating of an item.

    Example:
        sqlsim predict examples/films.csv --user Ada --item Casablanca
    """
    if (who is None, what is None) != (bool(pairs),) * 2:
        raise click.UsageError("Give --user and --item, or --pairs FILE.")
    users, items = zip(*_read_pairs(pairs), strict=True) if pairs else ([str(who)], [str(what)])
    typed = zip(session.typed(users, "users"), session.typed(items, "items"), strict=True)
    session.show(session.similarity.predict_many(typed, **how), "user", "item")


def _read_pairs(path: str) -> list[tuple[str, str]]:
    with closing(DuckDB.private()) as scratch, scratch.driver() as connection:
        staged = read(path, connection, Options(rating=False, time=False))
        if staged.left_out or not staged.read:
            raise click.ClickException(f"Every row of {path} needs a user and an item.")
        return scratch.rows("SELECT user_id::VARCHAR, item_id::VARCHAR FROM staged")
