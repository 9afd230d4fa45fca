"""A shop adds "bought together" to its pages, with no change to its own tables.

Run it with `python examples/shop/shop.py`. It works in a temporary folder.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

import sqlsim


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    sku: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    stock: Mapped[int]


class OrderLine(Base):
    __tablename__ = "order_lines"
    order_id: Mapped[int] = mapped_column(primary_key=True)
    sku: Mapped[str] = mapped_column(primary_key=True)
    quantity: Mapped[int]


def set_up(engine: sa.Engine) -> sqlsim.StoredSimilarity:
    """Once. An order plays the user, so products are alike when they share orders."""
    sold = sa.select(OrderLine).where(OrderLine.quantity > 0)
    sales = sqlsim.connect(engine, query=sold, user=OrderLine.order_id, item=OrderLine.sku)
    return sales.similarity(of="items").build("bought_together", k=20)


def product_page(session: Session, together: sqlsim.StoredSimilarity, sku: str) -> list[str]:
    near = together.selectable(sku)
    names = (
        sa.select(Product.name)
        .join(near, near.c.neighbour_id == Product.sku)
        .where(Product.stock > 0)
        .order_by(near.c.rank)
        .limit(3)
    )
    return list(session.scalars(names))


def basket_page(together: sqlsim.StoredSimilarity, basket: list[str]) -> list[str]:
    in_stock = sa.select(Product.sku).where(Product.stock > 0)
    return [each.item for each in together.recommend(basket=basket, n=2, among=in_stock)]


def main(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("shop.sql").read_text())
    engine = sa.create_engine(f"sqlite:///{path}")
    together = set_up(engine)

    with Session(engine) as session:
        print("With a teapot:", ", ".join(product_page(session, together, "teapot")))
        print("With a press and beans:", ", ".join(basket_page(together, ["press", "beans"])))
        session.add_all(OrderLine(order_id=11, sku=sku, quantity=1) for sku in ("teapot", "mug"))
        session.commit()

        together.refresh()  # or `sqlsim refresh shop.db`, from cron
        print("With a teapot, a day later:", ", ".join(product_page(session, together, "teapot")))
    engine.dispose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "shop.db"))
