"""Times, from epoch numbers and from dates as people write them."""

import duckdb

from sqlsim.errors import Error
from sqlsim.reading.fields import Field
from sqlsim.reading.table import literal

# The microseconds in one unit of an epoch time, by the largest value: every unit ends in year 5138.
EPOCH_UNITS = ((1e11, 1e6), (1e14, 1e3), (1e17, 1.0), (1e20, 1e-3))
SPREADSHEET_DAYS = (25569, 73050)  # 1970 to 2099
DIGIT_DATES = {"%Y%m%d": (1900e4, 2100e4), "%Y%m%d%H%M%S": (1900e10, 2100e10)}

ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
# After a clock: Z, UTC, +02, -0500, +05:30 or GMT+1.
ZONED = r"^(.*?\d:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?(?:Z|UTC|GMT)?(?:([-+])(\d\d?):?(\d\d)?)?$"
CLOCKS = ("", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p")
EVIDENT = (
    *("%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y")
REMEDY = "Pass a format such as `date_format='%d/%m/%Y %H:%M'`, or `time=False` for no times."


class Times(Field):
    def cast(self) -> tuple[str, str]:
        if self.type == "TIMESTAMP WITH TIME ZONE":
            return f"make_timestamp(epoch_us({self.cell}))", "true"
        if self.type.startswith(("TIMESTAMP", "DATE")):
            return f"{self.cell}::TIMESTAMP", "true"
        text = f"{self.cell}::VARCHAR"
        if self.options.date_format:
            return "NULL::TIMESTAMP", "false"
        if self._is_epoch():
            number = f"try_cast({text if self.is_text else self.cell} AS DOUBLE)"
            return number, f"isfinite({self.guess})"
        # DuckDB's cast would drop a zone or a PM without a word.
        is_plain = f"{text} LIKE '____-__-_____:__:__' OR {text} LIKE '____-__-__'"
        return f"try_cast({text} AS TIMESTAMP)", f"{self.guess} IS NOT NULL AND ({is_plain})"

    def leftover(self) -> str:
        text = super().leftover()
        return f"if(lower({text}) IN ('nan', 'nat'), NULL, {text})"

    def expects_text(self) -> bool:
        cells = self.table.sampled(self.position)
        is_plain = all(cell[4:5] == "-" and len(cell) in (10, 19) for cell in cells)
        return bool(self.options.date_format) or not (self._is_epoch() or is_plain)

    def final(self, kept: str) -> str:
        value = self._from_number(kept) if self._is_epoch() else self.value
        if not self.has_text:
            return value
        is_odd = f"{kept} AND {self.text} IS NOT NULL"
        parsed = self._as_told() if self.options.date_format else self._as_written(is_odd)
        self.refuse(f"{is_odd} AND {parsed} IS NULL", f"is not a date that can be read. {REMEDY}")
        return f"coalesce({value}, {parsed})"

    def _is_epoch(self) -> bool:
        if self.options.date_format or self.type.startswith(("TIME", "DATE", "INTERVAL")):
            return False
        return not self.is_text or self.table.is_numeric(self.position)

    def _from_number(self, kept: str) -> str:
        """One unit for the whole column, so that the order of its numbers is kept."""
        low, high = self.summary(f"min({self.value}), max({self.value})", kept)
        if low is None:
            return "NULL::TIMESTAMP"
        if SPREADSHEET_DAYS[0] <= low and high <= SPREADSHEET_DAYS[1]:
            days = f"({self.value} - {SPREADSHEET_DAYS[0]})"
            return f"make_timestamp(({days} * 864e5)::BIGINT * 1000)"
        for layout, (first, last) in DIGIT_DATES.items():
            date = f"try_strptime({self.value}::BIGINT::VARCHAR, '{layout}')"
            is_other = f"{kept} AND {self.value} IS NOT NULL AND {date} IS NULL"
            if first <= low and high <= last and not self.any_row(is_other):
                return date
        size = max(-low, high)
        if size >= EPOCH_UNITS[-1][0]:
            self.refuse(f"{kept} AND abs({self.value}) >= 1e20", f"is too large. {REMEDY}")
        unit = next(unit for limit, unit in EPOCH_UNITS if size < limit)
        return f"make_timestamp(({self.value} * {unit:e})::BIGINT)"

    def _as_told(self) -> str:
        layout = literal(self.options.date_format)
        try:
            self.workspace.fetch(f"SELECT try_strptime('', {layout})")
        except duckdb.Error:
            raise Error(f'{layout} is not a date format. Write it like "%d/%m/%Y".') from None
        return f"make_timestamp(epoch_us(try_strptime({self.text}, {layout})))"

    def _as_written(self, is_odd: str) -> str:
        if not self.any_row(f"{is_odd} AND regexp_matches({self.text}, ':.*([-+Z]|UTC|GMT)')"):
            return self._local(self.text, is_odd)
        clock, sign, hours, minutes = (
            f"regexp_extract({self.text}, '{ZONED}', {group})" for group in range(1, 5)
        )
        local = self._local(f"coalesce(nullif({clock}, ''), {self.text})", is_odd)
        offset = f"('0' || {hours})::INT * 60 + ('0' || {minutes})::INT"
        return f"({local} - to_minutes(if({sign} = '-', -1, 1) * ({offset})))"

    def _local(self, text: str, is_odd: str) -> str:
        day_first, month_first = self._in(text, DAY_FIRST), self._in(text, MONTH_FIRST)
        evident = (
            f"CASE WHEN regexp_full_match({text}, '{ISO}') THEN try_cast({text} AS TIMESTAMP)"
            rf" WHEN regexp_matches({text}, '^\d{{4}}') THEN {self._in(text, YEAR_FIRST)}"
            f" ELSE {self._in(text, EVIDENT)} END"
        )
        is_either = rf"regexp_matches({self.text}, '^\d\d?[-/]\d')"
        where = f"{is_odd} AND {is_either}"
        if not self.any_row(where):
            return evident
        fits_days = not self.any_row(f"{where} AND {day_first} IS NULL")
        fits_months = not self.any_row(f"{where} AND {month_first} IS NULL")
        if fits_days and fits_months:
            problem = f"may start with the day or the month. {REMEDY}"
            self.refuse(f"{where} AND {day_first} <> {month_first}", problem)
        if not (fits_days or fits_months):  # so that the odd one out gets the blame
            days, months = self.summary(f"count({day_first}), count({month_first})", where)
            fits_days = days > months
        return f"if({is_either}, {day_first if fits_days else month_first}, {evident})"

    def _in(self, text: str, dates: tuple[str, ...]) -> str:
        # A layout that fails is slow, so the clocks that look like the first row's go first.
        first = "".join(self.table.sampled(self.position)[:1]).upper()
        shape = (first.count(":"), first.endswith("M"))
        clocks = sorted(CLOCKS, key=lambda clock: (clock.count(":"), "%p" in clock) != shape)
        layouts = ", ".join(literal(date + clock) for clock in clocks for date in dates)
        return f"try_strptime({text}, [{layouts}])"
