"""Django's connection, models and QuerySets."""

import enum
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO
from uuid import UUID

import pytest

import sqlsim
from tests import databases
from tests.cases import TEXTBOOK
from tests.embedding.shops import check, right_list
from tests.engines.hosts import django_database, start_django

pytest.importorskip("django")
start_django()

from django.core.management import CommandError, call_command  # noqa: E402
from django.db import connection, connections, models, router, transaction  # noqa: E402

import sqlsim.django  # noqa: E402

pytestmark = pytest.mark.parametrize("engine", ["sqlite", "postgres"])
ROWS = [(user, UUID(int=item << 100), rating) for user, item, rating in TEXTBOOK]
PRODUCTS = sorted({item for _, item, _ in ROWS})
FIRST = PRODUCTS[0]
NOTE = "100% \\ 'x' %s ? $1; --"
WHEN = datetime(2020, 1, 2, tzinfo=UTC)
FIELDS = {"user": "author", "item": "product", "rating": "stars"}


class Product(models.Model):
    id = models.UUIDField(primary_key=True)
    in_stock = models.BooleanField()
    price = models.DecimalField(max_digits=5, decimal_places=2, default=Decimal("1.50"))

    class Meta:
        ordering = ("-id",)


class Review(models.Model):
    author = models.IntegerField(db_column="customer_id")
    product = models.ForeignKey(Product, models.CASCADE)
    stars = models.FloatField()
    note = models.TextField(default=NOTE)
    written = models.DateTimeField(default=WHEN)


def described():
    return Product.objects.values("id", "in_stock", "price")


def good_reviews():
    return Review.objects.filter(stars__gt=2)


@pytest.fixture(autouse=True)
def place(engine, request, tmp_path):
    place = tmp_path / "shop.db"
    if engine == "postgres":
        server = databases.Postgres(request)
        place = server.url()
        server.close()
    connections.settings.update(connections.configure_settings({"default": django_database(place)}))
    connections["default"] = connections.create_connection("default")
    with connection.schema_editor() as editor:
        editor.create_model(Product)
        editor.create_model(Review)
    Product.objects.bulk_create(Product(id, at % 2 == 0) for at, id in enumerate(PRODUCTS))
    Review.objects.bulk_create(Review(author=u, product_id=i, stars=r) for u, i, r in ROWS)
    yield place
    connection.close()


def expected(rows=ROWS, k=None):
    return right_list(rows, "cosine", "items", FIRST, k)


SOURCES = {
    "model": lambda: sqlsim.connect(Review),
    "manager": lambda: sqlsim.connect(Review.objects, **FIELDS),
    "connection": lambda: sqlsim.connect(
        connection, Review, user=Review.author, item=Review.product, rating=Review.stars
    ),
    "values written out": lambda: sqlsim.connect(
        Review.objects.select_related("product").filter(
            note=NOTE, note__contains="0% \\", written__gte=WHEN, product__price__gt=Decimal("1.25")
        ),
        user="author",
        item="product__id",
        rating="stars",
    ),
    "guessed": lambda: sqlsim.connect(Review.objects.filter(stars__gt=0).order_by("product")),
    "grouped": lambda: sqlsim.connect(
        Review.objects.values("author", "product").annotate(total=models.Sum("stars")),
        **FIELDS | {"rating": "total"},
    ),
    "distinct": lambda: sqlsim.connect(
        Review.objects.filter(product__review__stars__gt=0).distinct(), **FIELDS, duplicates="sum"
    ),
    "sliced": lambda: sqlsim.connect(Review.objects.order_by("id")[:21], **FIELDS),
    "either": lambda: sqlsim.connect(good_reviews() | Review.objects.filter(stars=2), **FIELDS),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_table_from_a_queryset_is_refreshed_with_no_django(place, source):
    near = SOURCES[source]().similarity("cosine").build("near")
    assert near.neighbours(FIRST) == expected()
    Review.objects.filter(author=5).delete()
    with sqlsim.connect(place) as from_cron:
        from_cron.stored("near").refresh()
    assert near.neighbours(FIRST) == expected([row for row in ROWS if row[0] != 5])


def test_a_lookup_that_needs_django_says_so_without_it(engine, place):
    dated = Review.objects.filter(written__date__lte=WHEN.date())
    near = sqlsim.connect(dated, **FIELDS).similarity("cosine").build("near")
    assert near.neighbours(FIRST) == expected()
    needs_django = pytest.raises(sqlsim.Error, match="sqlsim_refresh")
    with sqlsim.connect(place) as from_cron, needs_django if engine == "sqlite" else nullcontext():
        from_cron.refresh()


def test_live_answers_and_every_route_agree_with_the_reference():
    check(sqlsim.connect(good_reviews(), **FIELDS), [row for row in ROWS if row[2] > 2])


def test_querysets_are_filters_and_are_never_fetched():
    live = sqlsim.connect(Review).similarity("cosine")
    in_stock = Product.objects.filter(in_stock=True)
    stocked = [row for row in expected() if row[0] in PRODUCTS[::2]]
    for each in (live, live.build("near")):
        assert each.neighbours(FIRST, among=in_stock) == stocked
        assert each.neighbours(FIRST, exclude=Product.objects.exclude(in_stock=True)) == stocked
        both = in_stock.order_by().union(Product.objects.filter(in_stock=False).order_by())
        assert each.neighbours(FIRST, among=both) == expected()
        assert each.neighbours(FIRST, among=Product.objects) == expected()
        assert each.neighbours(FIRST, among=Product.objects.none()) == []
        assert [row.id for row in each.neighbours(FIRST, among=in_stock[:1])] == PRODUCTS[-1:]
        theirs = Review.objects.filter(author=1).values_list("product", flat=True)
        assert {row.id for row in each.neighbours(FIRST, among=theirs)} == set(PRODUCTS[1:3])
        assert len(each.recommend(1, one_per=Product.objects.values_list("pk", "in_stock"))) == 2
    assert in_stock._result_cache is None


def test_results_become_instances_in_order_in_one_query():
    from django.test.utils import CaptureQueriesContext

    items = sqlsim.connect(Review).similarity("cosine")
    found, listed = items.neighbours(FIRST), items.recommend(1)
    with CaptureQueriesContext(connection) as queries:
        products = found.instances(Product)
    assert len(queries) == 1
    assert [(each.id, each.sqlsim.score) for each in products] == [row[:2] for row in expected()]
    stocked = listed.instances(Product.objects.filter(in_stock=True))
    assert [each.id for each in stocked] == [r.item for r in listed if r.item in PRODUCTS[::2]]


def test_one_object_outlasts_connections_threads_and_a_fork():
    def answer(_=None):
        assert near.neighbours(FIRST) == expected()
        assert Product.objects.count() == 7
        connection.close()

    near = sqlsim.django.stored("near")  # before there is such a table
    sqlsim.connect(Review).similarity("cosine").build("near")
    answer()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(answer, range(9)))
    near.neighbours(FIRST)  # which opens the connection that the child inherits
    child = multiprocessing.get_context("fork").Process(target=answer)
    child.start()
    child.join()
    assert child.exitcode == 0
    answer()


@pytest.fixture
def other(tmp_path):
    """A second database, in which only the last product is in stock."""
    listed = connections.configure_settings({"default": django_database(tmp_path / "other.db")})
    connections.settings["other"] = listed["default"]
    connections["other"] = connections.create_connection("other")
    with connections["other"].schema_editor() as editor:
        editor.create_model(Product)
        editor.create_model(Review)
    Product.objects.using("other").bulk_create(Product(id, id == PRODUCTS[-1]) for id in PRODUCTS)
    reviews = (Review(author=u, product_id=i, stars=r) for u, i, r in ROWS[:12])
    Review.objects.using("other").bulk_create(reviews)
    yield "other"
    connections["other"].close()


class ByHint:
    def db_for_read(self, model, **hints):
        return hints.get("shard")

    db_for_write = db_for_read


def test_using_and_a_routers_hints_choose_the_database(other, monkeypatch):
    monkeypatch.setattr(router, "routers", [ByHint()])
    items, hints = sqlsim.connect(Review).similarity("cosine"), {"shard": other}
    for products in (Product.objects.using(other), Product.objects.db_manager(hints=hints)):
        in_stock = products.filter(in_stock=True)
        assert [each.id for each in items.neighbours(FIRST, among=in_stock)] == PRODUCTS[-1:]
        assert items.neighbours(FIRST, among=in_stock.none()) == []
        families = products.values_list("pk", "in_stock")
        assert PRODUCTS[-1] in [each.item for each in items.recommend(1, one_per=families)]
    theirs = sqlsim.connect(Review.objects.db_manager(hints=hints))
    assert theirs.similarity("cosine").neighbours(FIRST) == expected(ROWS[:12])
    with pytest.raises(sqlsim.Error, match="using 'other'"):
        sqlsim.connect(connection, Review.objects.using(other))


def test_a_replicas_filter_leaves_the_primary_alone(place, monkeypatch):
    class ToReplica:
        def db_for_read(self, model, **hints):
            return "replica"

    sqlsim.connect(Review).similarity("cosine").build("near")
    connection.close()
    connections.settings["replica"] = connections.settings["default"]
    connections["replica"] = connections.create_connection("replica")
    for routers in ([], [ToReplica()]):
        monkeypatch.setattr(router, "routers", routers)
        near = sqlsim.django.stored("near", using="replica")
        assert near.neighbours(FIRST, among=Product.objects.filter(price__gt=1)) == expected()
    connections["replica"].close()
    assert connection.connection is None


def test_the_query_log_shows_our_statements():
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        near = sqlsim.connect(Review).similarity("cosine").build("near")
        assert near.neighbours(FIRST, among="SELECT id FROM engines_product -- 5%s") == expected()
    assert any("engines_product" in each["sql"] for each in queries)


def test_an_enum_member_matches_what_django_matches():
    notes = enum.Enum("Notes", {"USUAL": NOTE}, type=str)
    noted = Review.objects.filter(note=notes.USUAL).values("product")
    assert noted.count() == len(ROWS)
    assert sqlsim.connect(Review).similarity("cosine").neighbours(FIRST, among=noted) == expected()


def test_a_forked_child_shares_no_socket_of_djangos_pool(engine):
    def session():
        assert near.neighbours(FIRST) == expected()
        pid = connection.connection.info.backend_pid
        connection.close()  # as at the end of a request
        return pid

    if engine != "postgres" or not hasattr(connection, "pool"):
        pytest.skip("Django has a pool from 5.1, on PostgreSQL")
    connection.close()
    connection.settings_dict["OPTIONS"]["pool"] = {"min_size": 1, "max_size": 1, "timeout": 10}
    try:
        near = sqlsim.connect(Review).similarity("cosine").build("near")
        parents = session()
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=lambda: sys.exit(session() == parents))
        child.start()
        child.join()
        assert (child.exitcode, session()) == (0, parents)
    finally:
        connection.close_pool()
        del connection.settings_dict["OPTIONS"]["pool"]


def test_work_inside_atomic_is_undone_with_it():
    near = sqlsim.connect(Review).similarity("cosine").build("near")
    with pytest.raises(KeyError), transaction.atomic():
        near.drop()  # before Django itself has sent anything
        raise KeyError
    with pytest.raises(KeyError), transaction.atomic():
        Review.objects.filter(author=5).delete()
        near.refresh()
        assert near.neighbours(FIRST) == expected([row for row in ROWS if row[0] != 5])
        raise KeyError
    assert near.neighbours(FIRST) == expected()


def test_commands_build_and_refresh():
    said, source = StringIO(), f"{__name__}.good_reviews"
    call_command("sqlsim_refresh", stderr=(warned := StringIO()))
    assert "no stored tables" in warned.getvalue()
    call_command("sqlsim_build", "near", source, **FIELDS, metric="cosine", k=2, stdout=said)
    Review.objects.filter(author=5).delete()
    call_command("sqlsim_refresh", stdout=said)
    rows = [row for row in ROWS if row[0] != 5 and row[2] > 2]
    assert sqlsim.django.stored("near").neighbours(FIRST, 2) == expected(rows, 2)
    assert [line[:11] for line in said.getvalue().splitlines()] == ["near: wrote"] * 2
    call_command("sqlsim_build", "picks", "engines.Review", k=2, verbosity=0)
    assert sqlsim.django.stored("picks").k == 2
    for arguments, message in (
        (["sqlsim_build", "near", "shop.Nothing"], "no model's label"),
        (["sqlsim_build", "near", source, "--user=writer"], "'writer'.*author"),
        (["sqlsim_refresh", "far"], "no stored table 'far'"),
    ):
        with pytest.raises(CommandError, match=message):
            call_command(*arguments)


def test_kinds_of_event_and_attributes(engine):
    pairs = {"user": "author", "item": "product", "event": "stars"}
    best = sqlsim.connect(Review, **pairs, goal=5)
    assert set(best.most_rated()) == {item for _, item, stars in ROWS if stars == 5}
    named = {"attributes": f"{__name__}.described", "metric": "jaccard:by=attributes"}
    call_command(
        "sqlsim_build", "alike", "engines.Review", "--goal=5", **pairs, **named, verbosity=0
    )
    found = sqlsim.django.stored("alike").neighbours(FIRST, 2)
    assert [(each.id, each.score) for each in found] == [(PRODUCTS[2], 1), (PRODUCTS[4], 1)]
