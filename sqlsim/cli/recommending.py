"""Commands that predict and recommend."""

from contextlib import closing
from typing import Any

import click

from sqlsim.api.ranker import ORDERS
from sqlsim.cli import flags
from sqlsim.cli.session import Session, command, counted, note
from sqlsim.engines.duck import DuckDB
from sqlsim.reading import Options, read

offset = click.Option(["--offset"], type=click.IntRange(0), default=0, help="How many to skip.")
ranking = [flags.how_many("-n"), offset, flags.one_per, flags.boost]
listing = [*ranking, *flags.filters, *flags.output, flags.stored]


@command(flags.source_argument, *listing, *flags.metric, *flags.source)
@click.option("--user", "who", metavar="ID", help="Recommend for this user.")
@click.option("--basket", metavar="ID", multiple=True, help="Or for these items. Repeatable.")
@click.option("--all", "everyone", is_flag=True, help="Or for every user, with --into.")
@click.option("--into", metavar="TABLE", help="The table for every user's list.")
@click.option("--repeats", is_flag=True, help="Allow items that the user already has.")
@click.option("--liked", type=float, help="The lowest rating that counts as liking.")
@click.option("--order", type=click.Choice(ORDERS), default=ORDERS[0], help="What ranks the list.")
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
    session.writes = everyone = request.pop("everyone")
    page = {name: request.pop(name) for name in ("order", "offset", "one_per", "boost")}
    by_rating = page["order"] == "rating"
    if (who is not None or bool(basket)) == everyone or everyone != (into is not None):
        raise click.UsageError("Give --user ID or --basket ID, or else --all with --into TABLE.")
    if everyone and (by_rating or page["offset"] or page["one_per"] or page["boost"]):
        raise click.UsageError("--order, --offset, --one-per and --boost are for one list.")
    ranker = session.ranker(wants_metric=by_rating or request["liked"] is not None)
    request |= session.filters("items")
    if into is not None:
        rows = ranker.recommend_all(into, **request)
        session.report([{"name": into, "rows": rows}], f"Wrote {counted(rows, 'row')} to {into}.")
        return
    found = ranker.recommend(who, basket=session.typed(basket, "items") or None, **request, **page)
    session.show(found, "item", "because", empty="There is nothing to recommend.")
    if found and not page["offset"] and not any(each.because for each in found):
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


@command(flags.source_argument, flags.method, *flags.output, *flags.model)
@click.option("--user", "who", metavar="ID", help="Whose rating.")
@click.option("--item", "what", metavar="ID", help="Of which item.")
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
