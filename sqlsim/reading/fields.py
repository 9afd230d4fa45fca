"""One role's column on its way from raw cells to checked values."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from sqlsim.lazy import cached_property
from sqlsim.reading.cells import UNTYPED, is_number
from sqlsim.reading.options import refusal
from sqlsim.reading.table import Table, Workspace, literal

PARSED = "sqlsim_parsed"
BLANKS = literal(" \t\n\r\N{NO-BREAK SPACE}\0")

EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}
WHOLE = r"(0|-?[1-9]\d*)(\.0+)?"  # pandas writes 17850.0 in a column that has gaps
SCIENTIFIC = r"\d(\.\d+)?[eE]\+0\d"  # R writes 100000 as 1e+05
ROUNDED = r"-?\d([.,]\d+)?[eE]\+[1-9]\d+"  # Excel writes an ISBN as 9.78014E+12

EMPTY = '=""'  # as a file that is written for Excel has an empty text
PLACEHOLDERS = (
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NULL",
    "null",
    "\\N",
    "NaN",
    "nan",
    "None",
    "undefined",
    "(not set)",
)

IN_RANGE = "BETWEEN 1e-100 AND 1e100"  # so that sums of squares neither overflow nor vanish
PLAIN = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?")
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 and 1.234
SPELLING = r"[-+]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d+)?"


def _one_of(text: str, choices: Iterable[str]) -> str:
    return f"({text} IN ({', '.join(map(literal, choices))}))"


class Field(ABC):
    """A source is scanned once. A cell that a cheap cast settles becomes a value, and any other
    is kept as text, so that `final` can decide with the whole column in view."""

    def __init__(self, role: str, position: int, table: Table, workspace: Workspace) -> None:
        self.table, self.position, self.workspace = table, position, workspace
        self.role, self.type, self.options = role, table.types[position], workspace.options
        self.cell, self.guess = f"c{position}", f"{role}_guess"
        self.value, self.text = f"{role}_value", f"{role}_text"
        self.noun = "weight" if role == "rating" and self.options.is_weighted else role
        self.has_text = True  # false when every cell has a value
        self.is_text = self.type in (UNTYPED, "VARCHAR") or self.type.startswith("ENUM")
        if self.type.startswith(("STRUCT", "MAP")) or self.type.endswith("]"):
            remedy = "Give one value a row, or pass `baskets=True` if each list is a basket."
            raise refusal(f"The {self.noun} column of {table.name} is nested.", remedy)

    @abstractmethod
    def cast(self) -> tuple[str, str]:
        """SQL for a cell's cheap cast, and for whether that (as `self.guess`) can be trusted."""

    @abstractmethod
    def expects_text(self) -> bool:
        """Whether the first rows have cells that the cast will not settle."""

    @abstractmethod
    def final(self, kept: str) -> str:
        """SQL for the staged column, once the rows that meet `kept` have been checked."""

    def leftover(self) -> str:
        """SQL for the text of a cell that has no value, and NULL for an empty one."""
        if self.type in ("FLOAT", "DOUBLE"):
            return f"nullif({self.cell}, 'NaN')::VARCHAR"
        text = f"{self.cell}::VARCHAR"  # trimming is slow, so look at both ends first
        is_bare = f"ascii({text}) BETWEEN 33 AND 126 AND ascii(right({text}, 1)) BETWEEN 33 AND 126"
        return f"if({is_bare}, {text}, nullif(trim({text}, {BLANKS}), ''))"

    def is_filled(self) -> str:
        return f"({self.value} IS NOT NULL OR {self.text} IS NOT NULL)"

    def is_usable(self) -> str:
        return self.is_filled()

    def has_values(self) -> bool:
        return bool(self.table.sampled(self.position)) or self.any_row(self.is_filled())

    def summary(self, aggregates: str, where: str) -> Any:
        return self.workspace.fetch(f"SELECT {aggregates} FROM {PARSED} WHERE {where}")[0]

    def any_row(self, where: str) -> bool:
        return bool(self.workspace.fetch(f"SELECT 1 FROM {PARSED} WHERE {where} LIMIT 1"))

    def refuse(self, where: str, problem: str) -> None:
        """Raise for the first row that meets `where`, if any does."""
        if self.any_row(where):
            shown = f"coalesce({self.text}, {self.value}::VARCHAR)"
            index, cell = self.summary(f"min(position), arg_min({shown}, position)", where)
            place = self.table.place(index)
            raise refusal(f"{self.table.name}, {place}: the {self.noun} {cell[:80]!r}", problem)


class Ids(Field):
    """Ids become integers only when that loses nothing."""

    def cast(self) -> tuple[str, str]:
        number = f"try_cast({self.cell} AS BIGINT)"
        if self.type == "UUID":
            return f"{self.cell}::UUID", "true"
        if self.type in EXACT_BELOW:
            limit = EXACT_BELOW[self.type]
            return number, f"{self.guess} = {self.cell} AND abs({self.cell}) < {limit}"
        if self.type.endswith(("INT", "INTEGER")):
            return number, f"{self.guess} IS NOT NULL"
        if self.type == UNTYPED and not self.expects_text():
            return number, f"{self.guess}::VARCHAR = {self.cell}"
        return "NULL::BIGINT", "false"

    def leftover(self) -> str:
        if self._is_written:  # macOS stores an accent apart from its letter
            return f"nfc_normalize(replace({super().leftover()}, '\N{NO-BREAK SPACE}', ' '))"
        if self.is_text:
            return f"if(trim({self.cell}::VARCHAR) = '', NULL, {self.cell}::VARCHAR)"
        return super().leftover()

    @property
    def _is_written(self) -> bool:
        return self.type == UNTYPED or self.table.is_json

    @cached_property
    def _absent(self) -> str:
        """SQL for whether the text stands for no id. Among numbers, `NA` can be nothing else."""
        markers = [each for each in self.options.markers if not is_number(each)]
        is_named, is_usual = _one_of(self.text, [EMPTY, *markers]), _one_of(self.text, PLACEHOLDERS)
        if "" in markers or not self.any_row(f"{is_usual} AND NOT {is_named}"):
            return is_named
        is_word = f"NOT ({is_usual} OR {is_named} OR regexp_full_match({self.text}, '{WHOLE}'))"
        if self.any_row(is_word):
            [text] = self.summary(
                f"arg_min({self.text}, position)", f"{is_usual} AND NOT {is_named}"
            )
            self.refuse(
                f"{self.text} = {literal(text)}",
                f"may stand for no {self.noun}. Pass `missing={text!r}` to leave those rows out,"
                " or `missing=''` if it is an id.",
            )
        return f"({is_named} OR {is_usual})"

    def is_usable(self) -> str:
        if self.has_text and self._is_written and not self.table.is_matrix:
            return f"({self.is_filled()} AND {self._absent} IS NOT TRUE)"
        return self.is_filled()

    def expects_text(self) -> bool:
        has_zeros = any(cell[0] == "0" != cell for cell in self.table.sampled(self.position))
        if self.type == UNTYPED:
            return has_zeros or not self.table.is_numeric(self.position)
        return self.is_text

    def final(self, kept: str) -> str:
        if self.is_text and self.type != UNTYPED:
            return self.text
        if not self.has_text:
            return self.value
        is_odd = f"{kept} AND {self.text} IS NOT NULL"
        is_rounded = f"{self.text} LIKE '%+%' AND regexp_full_match({self.text}, '{ROUNDED}')"
        if self.type in EXACT_BELOW:
            is_rounded = f"abs({self.text}::DOUBLE) >= {EXACT_BELOW[self.type]}"
        self.refuse(
            f"{is_odd} AND {is_rounded}",
            "has been rounded, so different ids may look alike. Keep that column as text.",
        )
        whole = (
            f"CASE WHEN regexp_full_match({self.text}, '{WHOLE}')"
            f" THEN try_cast(split_part({self.text}, '.', 1) AS BIGINT)"
            f" WHEN regexp_full_match({self.text}, '{SCIENTIFIC}') AND {self.text}::DOUBLE % 1 = 0"
            f" THEN {self.text}::DOUBLE::BIGINT END"
        )
        if self.any_row(f"{is_odd} AND {whole} IS NULL"):
            return f"coalesce({self.value}::VARCHAR, {self.text})"
        return f"coalesce({self.value}, {whole})"


class Ratings(Field):
    """With a decimal point or a decimal comma."""

    def cast(self) -> tuple[str, str]:
        in_range = f"abs({self.guess}) {IN_RANGE}"
        if not self.is_text:
            return f"try_cast({self.cell} AS DOUBLE)", f"{in_range} OR {self.guess} = 0"
        # The cast also takes 1_0 for ten, 1e-400 for zero, and 1.000 for one.
        text = f"{self.cell}::VARCHAR"
        is_zero = f"{self.guess} = 0 AND strlen({text}) < 5"
        is_plain = f"{in_range} AND {text} NOT LIKE '%.___' OR {is_zero}"
        return f"try_cast({text} AS DOUBLE)", f"({is_plain}) AND NOT contains({text}, '_')"

    def leftover(self) -> str:
        text = super().leftover()
        return f"if(lower({text}) = 'nan', NULL, {text})" if self.is_text else text

    def expects_text(self) -> bool:
        return self.is_text and not all(map(PLAIN.fullmatch, self.table.sampled(self.position)))

    def is_usable(self) -> str:
        if not (markers := self.options.markers):
            return self.is_filled()
        is_marker = _one_of(f"lower({self.text})", map(str.lower, markers))
        for marker in filter(is_number, markers):
            number = f"coalesce({self.value}, try_cast(replace({self.text}, ',', '.') AS DOUBLE))"
            is_marker += f" OR {number} = try_cast({literal(marker)} AS DOUBLE)"
        return f"({self.is_filled()} AND ({is_marker}) IS NOT TRUE)"

    def final(self, kept: str) -> str:
        if not self.has_text:
            return self.value
        is_odd = f"{kept} AND {self.text} IS NOT NULL"
        decimal = self.options.decimal or self._decimal_mark(kept)
        number = self._number(decimal)
        is_zero = rf"NOT regexp_matches({self.text}, '^[^eE]*[1-9]')"
        other_way = self._number("." if decimal == "," else ",")
        in_range = f"abs({number}) {IN_RANGE} OR {is_zero} AND {number} = 0"
        is_bad = f"{is_odd} AND ({in_range}) IS NOT TRUE"
        if self.any_row(is_bad):
            problem = f"does not have the decimal mark {decimal!r}. Correct it, or pass `decimal=`."
            self.refuse(f"{is_bad} AND {number} IS NULL AND {other_way} IS NOT NULL", problem)
            problem = "is not a number. Correct it, or pass it as `missing=` if it means no rating."
            if not (self.table.header or self.table.is_numeric(self.position)):
                problem = (
                    f"is not a number. If column {self.position + 1} holds the items, pass `user=1`"
                    f" and `item={self.position + 1}`. To do without it, pass `rating=False`."
                )
            if self.table.is_matrix:
                problem += " Leave out a column that holds no ratings with `skip_columns=`."
            self.refuse(f"{is_bad} AND {number} IS NULL", problem)
            self.refuse(is_bad, "is too large or too small to compute with. Rescale the ratings.")
        return f"coalesce({self.value}, {number})"

    def _number(self, decimal: str) -> str:
        group = "," if decimal == "." else "."
        text = f"replace({self.text}, '\N{MINUS SIGN}', '-')"
        digits = f"replace(replace({text}, '{group}', ''), ',', '.')"
        is_number = f"regexp_full_match({text}, '{SPELLING.format(group=group, decimal=decimal)}')"
        return f"if({is_number}, try_cast({digits} AS DOUBLE), NULL)"

    def _decimal_mark(self, kept: str) -> str:
        """The mark that some rating can only be read with."""
        point, comma = self._number("."), self._number(",")
        needs_point = f"{self.value} % 1 <> 0 OR {point} IS NOT NULL AND {comma} IS NULL"
        if self.any_row(f"{kept} AND ({needs_point})"):
            return "."
        if self.any_row(f"{kept} AND {comma} IS NOT NULL AND {point} IS NULL"):
            return ","
        # Semicolons are the habit of places where a point groups thousands.
        marks = "[.,]" if self.table.separator == ";" else ","
        self.refuse(
            f"{kept} AND regexp_full_match({self.text}, '{EITHER_WAY}')"
            f" AND regexp_matches({self.text}, '{marks}')",
            "may have decimals or thousands. Pass `decimal=','` or `decimal='.'` for its mark.",
        )
        return "."
