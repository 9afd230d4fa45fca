"""Ratings, with a decimal point or a decimal comma."""

import re
from typing import Any

from sqlsim.errors import Error, Option, Part
from sqlsim.reading.fields import Field
from sqlsim.reading.marks import CODES
from sqlsim.reading.table import is_number, literal

IN_RANGE = "BETWEEN 1e-100 AND 1e100"  # so that sums of squares neither overflow nor vanish
PLAIN = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?")
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 and 1.234
SPELLING = r"[-+]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d+)?"
COLUMN_HINT = (" Leave out a column that holds no ratings with ", Option("skip_columns="), ".")


class Ratings(Field):
    def cast(self) -> tuple[str, str]:
        in_range = f"abs({self.guess}) {IN_RANGE}"
        if not self.is_text:
            return f"try_cast({self.cell} AS DOUBLE)", f"{in_range} OR {self.guess} = 0"
        # The cast also takes 1_0 for ten, 1e-400 for zero, and 1.000 for one.
        text = f"{self.cell}::VARCHAR"
        is_plain = (
            f"{in_range} AND {text} NOT LIKE '%.___' OR {self.guess} = 0 AND strlen({text}) < 5"
        )
        return f"try_cast({text} AS DOUBLE)", f"({is_plain}) AND NOT contains({text}, '_')"

    def leftover(self) -> str:
        text = super().leftover()
        return f"if(lower({text}) = 'nan', NULL, {text})" if self.is_text else text

    def expects_text(self) -> bool:
        return self.is_text and not all(map(PLAIN.fullmatch, self.table.sampled(self.position)))

    def is_usable(self) -> str:
        marker = self.options.missing
        if marker is None:
            return self.is_filled()
        is_marker = f"lower({self.text}) = lower({literal(marker)})"
        if is_number(str(marker)):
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
        is_bad = (
            f"{is_odd} AND (abs({number}) {IN_RANGE} OR {is_zero} AND {number} = 0) IS NOT TRUE"
        )
        if self.any_row(is_bad):
            self.refuse(
                f"{is_bad} AND {number} IS NULL AND {other_way} IS NOT NULL",
                f"does not have the decimal mark {decimal!r}. Correct it, or pass ",
                Option("decimal="),
                ".",
            )
            self.refuse(
                f"{is_bad} AND {number} IS NULL",
                "is not a number. Correct it, or pass it as ",
                Option("missing="),
                " if it stands for no rating.",
                *(COLUMN_HINT if self._is_matrix() else ()),
            )
            self.refuse(is_bad, "is too large or too small to compute with. Rescale the ratings.")
        return f"coalesce({self.value}, {number})"

    def doubts(self) -> list[tuple[Part, ...]]:
        """Codes for no rating, which lie outside the scale that the other ratings span."""
        if self.options.is_weighted or self.options.missing is not None:
            return []
        low, high = self._span("true")
        for code in sorted({low, high} & {*CODES, -1}, key=abs, reverse=True):
            least, most = self._span(f"rating <> {code}")
            if least is None or least == most:
                continue
            remedy = (" If it stands for no rating, pass ", Option("missing", int(code)))
            if code != -1 and 4 * max(-least, most) < abs(code):
                raise Error(
                    f"In {self.table.name}, {code:g} is far from every other rating"
                    f" ({least:g} to {most:g}).",
                    *remedy,
                    ". If it is one, pass ",
                    Option("missing", ""),
                    ".",
                )
            if code == -1 and least >= 0 and most > 2:
                return [(f"-1 is below every other rating ({least:g} to {most:g}).", *remedy, ".")]
        if low == 0 and self._is_matrix() and self._is_mostly_zeros():
            return [
                ("Most cells are 0. If that stands for no rating, pass ", Option("missing", 0), ".")
            ]
        return []

    def _is_matrix(self) -> bool:
        return "cells" in (self.table.columns or {}).values()

    def _is_mostly_zeros(self) -> bool:
        query = "SELECT avg((rating = 0)::INT) > 0.5 FROM staged"
        return bool(self.workspace.connection.execute(query).fetchall()[0][0])

    def _span(self, where: str) -> tuple[Any, ...]:
        query = f"SELECT min(rating), max(rating) FROM staged WHERE {where}"
        return self.workspace.connection.execute(query).fetchall()[0]

    def _number(self, decimal: str) -> str:
        group = "," if decimal == "." else "."
        text = f"replace({self.text}, '\N{MINUS SIGN}', '-')"
        digits = f"replace(replace({text}, '{group}', ''), ',', '.')"
        is_number = f"regexp_full_match({text}, '{SPELLING.format(group=group, decimal=decimal)}')"
        return f"if({is_number}, try_cast({digits} AS DOUBLE), NULL)"

    def _decimal_mark(self, kept: str) -> str:
        """The mark that some rating can only be read with."""
        point, comma = self._number("."), self._number(",")
        if self.any_row(
            f"{kept} AND ({self.value} % 1 <> 0 OR {point} IS NOT NULL AND {comma} IS NULL)"
        ):
            return "."
        if self.any_row(f"{kept} AND {comma} IS NOT NULL AND {point} IS NULL"):
            return ","
        # Semicolons are the habit of places where a point groups thousands.
        marks = "[.,]" if self.table.separator == ";" else ","
        self.refuse(
            f"{kept} AND regexp_full_match({self.text}, '{EITHER_WAY}')"
            f" AND regexp_matches({self.text}, '{marks}')",
            "may have decimals or thousands. Pass ",
            Option("decimal", ","),
            " or ",
            Option("decimal", "."),
            " for the decimal mark.",
        )
        return "."
