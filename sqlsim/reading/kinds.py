"""The column that says what kind of event each row is."""

from sqlsim.errors import Error, Option
from sqlsim.query.kinds import each_kind, listed, no_goal, spellings
from sqlsim.reading.fields import Field
from sqlsim.reading.headers import simplified
from sqlsim.reading.options import Options
from sqlsim.reading.table import Table

NAMES = "eventtype eventname eventkind event actiontype action behaviortype behavior behaviour"
MOST_UNNAMED = 20  # a column with more values holds something else


class Kinds(Field):
    def cast(self) -> tuple[str, str]:
        return "NULL::BIGINT", "false"

    def expects_text(self) -> bool:
        return True

    def final(self, kept: str) -> str:
        return self.text

    def sorted_out(self) -> tuple[list[str], tuple[str, ...]]:
        """The kinds that rows have, and those of the goal, which is empty if none is wanted."""
        [found] = self.summary(f"list(DISTINCT {self.text})", self.is_filled())
        kinds, options = found or [], self.options
        if not each_kind(options.goal):
            if options.event:
                raise no_goal(kinds)
            if 1 < len(kinds) <= MOST_UNNAMED:
                raise Error(
                    f"{self.table.name} has several kinds of event.{listed(kinds)} Pass ",
                    Option("event", self.table.column_name(self.position)),
                    " and ",
                    Option("goal="),
                    " for those that count as having an item, or ",
                    Option("event", False),
                    " if all do.",
                )
        spelt = map(spellings, each_kind(options.goal))
        return kinds, tuple(next((it for it in each if it in kinds), each[0]) for each in spelt)


def event_position(table: Table, roles: dict[str, int], options: Options) -> int | None:
    """By its name, among the columns that have no role. Ratings or weights say what a row is."""
    is_valued = options.rating or options.is_weighted
    if options.event is False or table.columns or (is_valued and options.goal is None):
        return None
    spare = [
        at
        for name in NAMES.split()
        for at, each in enumerate(table.header)
        if simplified(each) == name
        and at not in roles.values()
        and not table.types[at].startswith("STRUCT")
    ]
    if options.goal is not None and not spare and table.width > len(roles):
        raise Error(
            f"Cannot tell which column of {table.name} has the kinds. Pass ", Option("event="), "."
        )
    return spare[0] if spare else None
