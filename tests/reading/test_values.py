"""Ids, ratings and times in files."""

from datetime import datetime

import pytest

from sqlsim import Error

MANY = "".join(f"{n},{n + 1},4\n" for n in range(1, 3001))  # longer than any sample


def column(stage_text, role, cells, **options):
    others = [name for name in ("user", "item", "rating") if name != role]
    lines = [";".join([*others, role]), *("1;" * len(others) + cell for cell in cells)]
    return stage_text("\n".join(lines), **options)


@pytest.mark.parametrize(
    "odd", ["007", "+7", "-0", "1e3", "0x1F", "1_000", "7.5", "Zoë", "9" * 19, "x"]
)
def test_one_odd_id_keeps_the_column_as_text(stage_text, odd):
    result = stage_text(f"{MANY}{odd},5,1\n")
    assert result.types == ["VARCHAR", "BIGINT"]
    assert (result.rows[6], result.rows[-1]) == (("7", 8, 4.0), (odd, 5, 1.0))


def test_whole_numbers_are_integers(stage_text):
    cells = ["17850.0", "-3", " 0 ", "1e+05", "9223372036854775807"]
    ids = [row[0] for row in column(stage_text, "user", cells).rows]
    assert ids == [17850, -3, 0, 100000, 2**63 - 1]


def test_accents_have_one_form(stage_text):
    assert column(stage_text, "user", ["Zoe\u0308"]).rows[0][0] == "Zo\u00eb"


def test_a_no_break_space_is_a_space(stage_text):
    assert column(stage_text, "user", ["Ann\u00a0Lee"]).rows[0][0] == "Ann Lee"


@pytest.mark.parametrize("isbn", ["9.78014E+12", "9,78014E+12"])
def test_ids_that_a_spreadsheet_rounded_are_refused(stage_text, isbn):
    with pytest.raises(Error, match=r"line 3: the item '9.78014E\+12' has been rounded"):
        column(stage_text, "item", ["1", isbn])


@pytest.mark.parametrize("above", ["", MANY])
def test_nan_is_missing(stage_text, above):
    assert stage_text(f"user,item,rating\n{above}1,2,NaN\n1,3,nan\n1,4,3\n").staged.left_out == 2
    assert column(stage_text, "time", ["2024-01-31", "NaT"]).times[1] is None


def test_a_code_far_from_the_scale_is_asked_about(stage_text):
    cells = ["4.5", "99", "-7"]
    with pytest.raises(Error, match=r"99 is far from every other rating \(-7 to 4.5\).*missing=99"):
        column(stage_text, "rating", cells)
    assert len(column(stage_text, "rating", cells, missing=99).rows) == 2
    assert len(column(stage_text, "rating", cells, missing="").rows) == 3
    assert len(column(stage_text, "rating", cells, weight="rating").rows) == 3
    assert len(column(stage_text, "rating", ["12", "99", "70"]).rows) == 3


def test_minus_one_below_the_scale_gets_a_hint(stage_text):
    [hint] = column(stage_text, "rating", ["-1", "8", "10"]).staged.hints
    assert "missing=-1" in hint
    assert not column(stage_text, "rating", ["-1", "0", "1"]).staged.hints


def test_incomplete_rows_are_counted_and_decide_nothing(stage_text):
    result = stage_text("user,item,rating\n1,2,3\n,2,3\n1,2,\nTotal,,n/a\n")
    assert (result.rows, result.staged.read, result.staged.left_out) == ([(1, 2, 3.0)], 4, 3)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["4.5", "0", "-1", "0.000", "4.5E+00", ".5", "+2"], {}, [4.5, 0, -1, 0, 4.5, 0.5, 2]),
        (["4,5", "3", "1,250", "1.000"], {}, [4.5, 3, 1.25, 1000]),
        (["4.5", "1.250", "1,000"], {}, [4.5, 1.25, 1000]),
        (["1.234,5", "\u22122"], {}, [1234.5, -2]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["NA", "4", "na"], {"missing": "NA"}, [4]),
        (["0", "4", "0.0"], {"missing": 0}, [4]),
        (["99", "4,5", "99,0"], {"missing": "99"}, [4.5]),
    ],
)
def test_number_spellings(stage_text, cells, options, expected):
    assert [row[2] for row in column(stage_text, "rating", cells, **options).rows] == expected


@pytest.mark.parametrize("cells", [["1,234", "2"], ["1.234", "2"], ["4.5", "3,5"]])
def test_an_unclear_decimal_mark_is_refused(stage_text, cells):
    with pytest.raises(Error, match=r"line \d: .*decimal="):
        column(stage_text, "rating", cells)


@pytest.mark.parametrize("bad", ["good", "inf", "1e101", "1e-101", "1e-400", "1e999", "1_0"])
@pytest.mark.parametrize("above", ["", "Title\n\n", '"A\nB"\n# note\n\n'])
def test_a_bad_rating_is_reported_with_its_line(stage_text, bad, above):
    text = f'{above}user,item,rating\n{MANY}\n1,"two\nlines",3\n,,\n'
    with pytest.raises(Error, match=f"line {text.count(chr(10)) + 1}: the rating '{bad}'"):
        stage_text(f"{text}1,2,{bad}\n1,2,{bad}\n")


@pytest.mark.parametrize(
    "cell",
    [
        *("1706715000", "1706715000000", "1706715000000000", "1706715000000000000"),
        *("2024-01-31 15:30:00", "2024-01-31T15:30", "2024-01-31T15:30:00.000Z"),
        *("2024-01-31 17:30+02", "2024-01-31T10:30:00-05:00", "2024-01-31 03:30:00 PM"),
        *("2024/01/31 15:30", "31/01/2024 15:30", "1/31/2024 3:30 PM", "1/31/24 15:30"),
        *("31.01.2024 15:30:00", "31 Jan 2024 15:30", "January 31, 2024 15:30"),
        *("2024-01-31 10:30:00 -0500", "2024/01/31 4:30:00 PM GMT+1", "2024-01-31 15:30:00 UTC"),
        *("31/01/2024 21:00 +05:30", "2024-01-31T15:30:00.000000+00:00"),
        *("20240131153000", "45322.645833333336"),
    ],
)
def test_time_spellings(stage_text, cell):
    assert column(stage_text, "time", [cell, ""]).times == [datetime(2024, 1, 31, 15, 30), None]


def test_small_times_keep_their_order(stage_text):
    first, second, third = column(stage_text, "time", ["1", "2", "30000"]).times
    assert first < second < third


def test_one_date_settles_the_order_of_day_and_month(stage_text):
    assert column(stage_text, "time", ["01/02/2024", "13/02/2024"]).times[0].month == 2
    assert column(stage_text, "time", ["01/02/2024", "02/13/2024"]).times[0].month == 1
    assert column(stage_text, "time", ["01/02/2024"], date_format="%d/%m/%Y").times[0].month == 2
    assert column(stage_text, "time", ["01/02/2024"], time=False).times == [None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024"], "line 2.*day or the month"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "line 4"),
        (["2024-02-01", "2024-02-30"], "line 3.*date_format"),
        (["1706715000", "1706715000", "soon"], "line 4: the time 'soon'"),
        (["1e30"], "too large"),
    ],
)
def test_doubtful_times_are_refused(stage_text, cells, message):
    with pytest.raises(Error, match=message):
        column(stage_text, "time", cells)
