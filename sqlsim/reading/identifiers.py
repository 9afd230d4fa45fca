"""Ids become integers only when that loses nothing."""

from sqlsim.reading.fields import Field
from sqlsim.reading.table import UNTYPED

EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}
WHOLE = r"(0|-?[1-9]\d*)(\.0+)?"  # pandas writes 17850.0 in a column that has gaps
SCIENTIFIC = r"\d(\.\d+)?[eE]\+0\d"  # R writes 100000 as 1e+05
ROUNDED = r"-?\d([.,]\d+)?[eE]\+[1-9]\d+"  # Excel writes an ISBN as 9.78014E+12


class Ids(Field):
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
        if self.type == UNTYPED:  # macOS stores an accent apart from its letter
            return f"nfc_normalize(replace({super().leftover()}, '\N{NO-BREAK SPACE}', ' '))"
        if self.is_text:
            return f"if(trim({self.cell}::VARCHAR) = '', NULL, {self.cell}::VARCHAR)"
        return super().leftover()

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
