"""SQLAlchemy's engines, sessions, models and selects."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from uuid import UUID

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    Session,
    mapped_column,
    scoped_session,
    sessionmaker,
)

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, check, on_files, right_list

ROWS = [(user, UUID(int=item << 100), rating) for user, item, rating in TEXTBOOK]
PRODUCTS = sorted({item for _, item, _ in ROWS})
FIRST = PRODUCTS[0]
NOTE = "100% :fine\\:ok 'x'"


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    id: Mapped[UUID] = mapped_column(primary_key=True)
    in_stock: Mapped[bool]


class Review(Base):
    __tablename__ = "reviews"
    id: Mapped[int] = mapped_column(primary_key=True)
    author: Mapped[int] = mapped_column("customer_id")
    product_id: Mapped[UUID] = mapped_column(sa.ForeignKey("products.id"))
    stars: Mapped[float]
    note: Mapped[str] = mapped_column(default=NOTE)
    written: Mapped[datetime] = mapped_column(default=datetime(2020, 1, 2))


def filled(engine):
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        session.add_all(Product(id=id, in_stock=at % 2 == 0) for at, id in enumerate(PRODUCTS))
        session.add_all(Review(author=u, product_id=i, stars=r) for u, i, r in ROWS)
    return engine


@pytest.fixture
def bind(tmp_path):
    engine = filled(sa.create_engine(f"sqlite:///{tmp_path}/shop.db"))
    yield engine
    engine.dispose()


def cosine(bind):
    return sqlsim.connect(bind, Review).similarity("cosine")


def tables(bind):
    return set(sa.inspect(bind).get_table_names())


SELECT = sa.select(Review).where(
    Review.note == NOTE, Review.written > datetime(2020, 1, 1), Review.product_id.in_(PRODUCTS)
)


@pytest.mark.parametrize(
    "source",
    [
        {"table": Review, "user": Review.author, "item": Review.product_id, "rating": Review.stars},
        {"table": Review, "user": "author", "item": "product_id", "rating": "stars"},
        {"table": Review.__table__},
        {"query": SELECT},
        {"table": SELECT.subquery()},
    ],
    ids=["attributes", "attribute names", "table", "select", "subquery"],
)
def test_models_tables_and_selects_are_sources(bind, source):
    check(sqlsim.connect(bind, **source), ROWS)
    with sqlsim.connect(bind.url.database) as later:
        assert later.stored("checked").neighbours(FIRST, 1)[0].id in PRODUCTS
        assert later.stored("checked").refresh().rows_written == 0


@on_files
def test_a_select_is_written_for_the_database_that_it_runs_on(shop):
    reviews = sa.table("reviews", *map(sa.column, COLUMNS.values()))
    select = sa.select(reviews).where(reviews.c.sku % 2 == 1, sa.literal("a\\b").like("a_b%"))
    if shop.engine == "duckdb":
        select = select.where(sa.func.length("\\") == 1)
    check(shop.ratings(None, query=select), [row for row in TEXTBOOK if row[1] % 2])


def test_a_select_with_a_missing_value_is_refused(bind):
    for query in (
        sa.select(Review).where(Review.stars > sa.bindparam("least")),
        sa.text("SELECT * FROM reviews WHERE stars > :least"),
    ):
        with pytest.raises(sqlsim.Error, match="least"):
            sqlsim.connect(bind, query=query)


def test_selectables_join_to_models(bind):
    live = sqlsim.connect(bind, query=SELECT).similarity("cosine")
    top = live.build("top")
    expected = [
        row for row in right_list(ROWS, "cosine", "items", FIRST) if row[0] in PRODUCTS[::2]
    ]
    with Session(bind) as session:
        for near in (
            live.selectable(),
            live.selectable(FIRST, 6),
            top.selectable(),
            top.selectable(FIRST),
        ):
            found = session.execute(
                sa.select(Product, near.c.score, near.c.overlap)
                .join(near, near.c.neighbour_id == Product.id)
                .where(near.c.id == FIRST, Product.in_stock)
                .order_by(near.c.score.desc())
            )
            assert [(product.id, *rest) for product, *rest in found] == expected
        for in_stock in (sa.select(Product.id), session.query(Product.id)):
            assert top.neighbours(FIRST, among=in_stock.where(Product.in_stock)) == expected
        assert top.neighbours(FIRST, exclude=sa.select(Product.id)) == []


def test_loaded_uuids_are_uuids_in_a_selectable(tmp_path):
    bind = sa.create_engine(f"sqlite:///{tmp_path}/films.db")
    live = sqlsim.load(ROWS, db=bind).similarity("cosine")
    best = right_list(ROWS, "cosine", "items", FIRST, k=1)
    with bind.connect() as connection:
        for near in (live.selectable(FIRST, 1), live.build("top").selectable(FIRST, 1)):
            select = sa.select(near.c.neighbour_id, near.c.score, near.c.overlap)
            assert list(map(tuple, connection.execute(select))) == best
    bind.dispose()


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize("kind", ["session", "scoped session", "connection"])
@pytest.mark.parametrize("has_written", [True, False])
def test_a_transaction_stays_the_callers(bind, kind, commits, has_written):
    makers = {"session": sessionmaker(bind), "connection": bind.connect}
    handle = makers.get(kind, lambda: scoped_session(sessionmaker(bind)))()
    handle.execute(sa.delete(Review).where(Review.author == 5) if has_written else sa.select(1))
    rows = [row for row in ROWS if row[0] != 5 or not has_written]
    with sqlsim.connect(handle, Review) as ratings:
        top = ratings.similarity("cosine").build("top")
        assert top.neighbours(FIRST) == right_list(rows, "cosine", "items", FIRST)
    assert "top" not in tables(bind)
    handle.commit() if commits else handle.rollback()
    handle.close()
    assert ("top" in tables(bind)) == commits


def test_an_idle_session_or_connection_is_left_idle(bind):
    for name, handle in (("one", Session(bind)), ("two", bind.connect())):
        cosine(handle).build(name)
        assert not handle.in_transaction()
        assert name in tables(bind)
        handle.close()
    assert bind.pool.checkedout() == 0


def test_a_session_flushes_first_and_its_errors_stay_its_own(bind):
    with Session(bind) as session:
        items = cosine(session)
        session.add(Review(author=3, product_id=PRODUCTS[1], stars=1))
        rows = [*ROWS, (3, PRODUCTS[1], 1.0)]
        assert items.neighbours(FIRST) == right_list(rows, "cosine", "items", FIRST)
        session.add(Review(author=3))
        with pytest.raises(sa.exc.IntegrityError):
            items.neighbours(FIRST)
    with pytest.raises(sqlsim.Error, match="Engine"):
        cosine(Session())


@pytest.mark.parametrize("pool", [sa.StaticPool, sa.pool.SingletonThreadPool])
def test_an_engine_with_one_connection_keeps_what_is_open_on_it(pool):
    bind = filled(sa.create_engine("sqlite://", poolclass=pool))
    with Session(bind) as session:
        session.execute(sa.delete(Review).where(Review.author == 5))
        cosine(bind).build("top")
        assert session.scalar(sa.select(sa.func.count(Review.id))) == 15
        session.rollback()
        assert session.scalar(sa.select(sa.func.count(Review.id))) == 21
    bind.dispose()


@pytest.mark.parametrize("pool", [sa.QueuePool, sa.StaticPool])
def test_an_object_made_from_an_engine_is_shared_between_threads(bind, pool):
    shared = sa.create_engine(bind.url, poolclass=pool, connect_args={"check_same_thread": False})
    live = cosine(shared)
    top = live.build("top", k=3)
    expected = right_list(ROWS, "cosine", "items", FIRST)

    def work(turn):
        if turn % 8 == 0:
            live.build("top", k=3)
        return (live, top)[turn % 2].neighbours(FIRST) == expected

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(32)))
    shared.dispose()
