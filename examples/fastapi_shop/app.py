"""The shop of examples/shop behind FastAPI. SHOP_URL may name PostgreSQL, with asyncpg."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, FastAPI
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

import sqlsim


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    sku: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    stock: Mapped[int]


engine = create_async_engine(os.environ.get("SHOP_URL", "sqlite+aiosqlite:///shop.db"))
in_stock = select(Product.sku).where(Product.stock > 0)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    await engine.dispose()


async def open_session() -> AsyncIterator[AsyncSession]:
    async with AsyncSession(engine) as session:
        yield session


app = FastAPI(lifespan=lifespan)
Session = Annotated[AsyncSession, Depends(open_session)]


@app.get("/products/{sku}")
async def product(sku: str, session: Session) -> list[str]:
    """Any call of sqlsim's works inside run_sync."""
    found = await session.run_sync(
        lambda s: sqlsim.connect(s).stored("picks").recommend(basket=[sku], n=3, among=in_stock)
    )
    return [each.item for each in found]


@app.get("/customers/{customer}")
async def home(customer: int, session: Session) -> list[str]:
    """A list as a selectable joins to the shop's own tables, and is awaited like any query."""
    listed = await session.run_sync(
        lambda s: sqlsim.connect(s).stored("picks").list_selectable(customer, 3, among=in_stock)
    )
    names = select(Product.name).join(listed, listed.c.item_id == Product.sku)
    return list(await session.scalars(names.order_by(listed.c.rank)))
