"""One connection to PostgreSQL, with the manners that are the same through every driver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, NamedTuple, TypeVar

from sqlsim.engines.base import Row

T = TypeVar("T")
# Under these, a value's text is exact and can be read back. ISO keeps the order of day and month.
EXACT_TEXT = {"DateStyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex"}


class Described(NamedTuple):
    name: str
    type_oid: int
    modifier: int = -1


class Driver(ABC):
    errors: ClassVar[tuple[type[Exception], ...]]

    def __init__(self, connection: Any, caller_will_commit: bool = False) -> None:
        self.connection, self.caller_will_commit = connection, caller_will_commit
        self.redial: Callable[[], Any] | None = None  # while it has not been used since it rested

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        """Run one statement."""
        if self.autocommits and self.is_idle:
            return self._redialling(self.fetch, sql, values)
        with self.atomic(one_statement=True):
            return self.fetch(sql, values)

    @contextmanager
    def atomic(self, one_statement: bool = False) -> Iterator[None]:
        """All or nothing. Leaves no transaction open that was not, and aborts none that was."""
        ours = self.is_idle and (self._begin() if self.autocommits else not self.caller_will_commit)
        # This also makes a driver begin, so that a block inside this one sees that it has.
        if not ours or (self.is_idle and not one_statement):
            self.command("SAVEPOINT sqlsim")
        try:
            yield
        except BaseException:
            with suppress(*self.errors):  # the connection may be lost
                if ours:
                    self._end("rollback")
                else:
                    self.command("ROLLBACK TO sqlsim; RELEASE sqlsim")
            raise
        if ours:
            self._end("commit")
        else:
            self.command("RELEASE sqlsim")

    @contextmanager
    def exact_text(self) -> Iterator[None]:
        """An atomic block in which no setting changes how a value is written."""
        with self.atomic():
            asked = ", ".join(f"current_setting('{name}')" for name in EXACT_TEXT)
            [theirs] = self.fetch(f"SELECT {asked}")
            style, digits, bytea = theirs
            if style.startswith("ISO") and int(digits) > 0 and bytea == "hex":  # the defaults
                yield
                return
            self.command(set_locally())
            yield
            self.command(set_locally(theirs))

    def _begin(self) -> bool:
        """Gives whether the transaction is ours to end."""
        self._redialling(self.command, "BEGIN")
        return True

    def _end(self, how: str) -> None:
        if self.autocommits:
            self.command(how)
        else:
            getattr(self.connection, how)()

    def _redialling(self, run: Callable[..., T], *arguments: object) -> T:
        """The server may have dropped a resting connection, and nothing is lost with that."""
        redial, self.redial = self.redial, None
        try:
            return run(*arguments)
        except self.errors:
            if not (redial and self.connection.closed):
                raise
        self.connection = redial()
        return run(*arguments)

    @property
    def is_idle(self) -> bool:
        return bool(self.connection.info.transaction_status == 0)

    @property
    def autocommits(self) -> bool:
        return bool(self.connection.autocommit)

    def setting(self, name: str) -> str:
        """One of those that the server announces, with no query."""
        return str(self.connection.info.parameter_status(name))

    @property
    def codec(self) -> str:
        """Python's name for the connection's encoding."""
        return "utf-8"

    @abstractmethod
    def command(self, sql: str) -> None:
        """Statements of our own, with no values and no rows."""

    @abstractmethod
    def fetch(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        """Run exactly one statement, whose values are $1, $2 and so on. Prepare nothing by name,
        since behind a pooler nothing of a session outlasts a transaction."""

    @abstractmethod
    def describe(self, sql: str) -> list[Described]: ...

    @abstractmethod
    def copy_out(self, sql: str, **options: str) -> bytes | bytearray:
        """A query's rows, as COPY writes them."""

    @abstractmethod
    def copy_in(self, table: str, parts: Iterable[bytes], **options: str) -> None:
        """`table` is quoted, and followed by its columns."""


def set_locally(values: Iterable[str] = EXACT_TEXT.values()) -> str:
    settings = zip(EXACT_TEXT, values, strict=True)
    return "; ".join(f"SET LOCAL {name} = '{value}'" for name, value in settings)


def copy_options(options: dict[str, str]) -> str:
    return ", ".join(f"{name} '{value}'" for name, value in options.items())
