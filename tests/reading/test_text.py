"""Delimited files as people save them."""

import csv
import gzip
import io
import random
import subprocess
import sys
import zipfile

import pytest

from sqlsim import Error
from sqlsim.reading.table import Workspace

CLEAN = "user,item,rating\n1,101,4.5\n1,102,3\n2,101,0\n"
BARE = CLEAN.partition("\n")[2]
ROWS = [(1, 101, 4.5), (1, 102, 3.0), (2, 101, 0.0)]
MANY = "".join(f"{n},{n + 1},4\n" for n in range(1, 3001))  # longer than any sample


def zipped(**files):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as opened:
        for name, text in (files | {"__MACOSX/._r": "x"}).items():
            opened.writestr(name, text)
    return archive.getvalue()


FORMS = {
    "plain": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "colons": lambda text: text.replace(",", "::"),
    "spaces": lambda text: text.replace(",", " "),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "aligned": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n "),
    "padded": lambda text: text.replace(",", " , "),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": lambda text: text.rstrip(),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,\n"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "title": lambda text: "My film ratings\n\n" + text,
    "padded title": lambda text: "Report,,\n,,\n" + text,
    "title with a line break": lambda text: '"My\nratings",,\n\n\n' + text,
    "export details": lambda text: "Exported:,2024\n" + text,
    "comments": lambda text: "# by hand, mostly\n" + text.replace("\n", "\n# 9,9,9\n#note\n"),
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "code fence": lambda text: f"```csv\n{text}```\n",
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "zip": lambda text: zipped(ratings=text),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("text", [CLEAN, BARE], ids=["header", "no header"])
@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(stage_text, form, text):
    result = stage_text(FORMS[form](text))
    assert result.rows == ROWS
    assert (result.staged.read, result.staged.left_out) == (3, 0)


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,rating",
        "User-ID,ISBN,Book-Rating",
        "CUSTOMER ,Product ,Stars ",
        "user_id,item_id,preference",
        "user_id:token,item_id:token,rating:float",
        "Member_number,itemDescription,score",
        "reviewerID,asin,overall",
        "# user,item,rating",
    ],
)
def test_common_names_in_any_order(stage_text, header):
    names = header.lstrip("# ").split(",")
    backwards = "".join(",".join(line.split(",")[::-1]) + "\n" for line in BARE.split())
    result = stage_text("# " * header.startswith("#") + ",".join(names[::-1]) + "\n" + backwards)
    assert result.rows == ROWS
    assert list(result.staged.columns.values()) == [name.strip() for name in names]


def test_mahout_files(stage_text):
    pairs = stage_text("1,101\n2,102\n")
    assert pairs.rows == [(1, 101, None), (2, 102, None)]
    assert not pairs.staged.has_rating
    timed = stage_text("1,101,,1000000000\n")
    assert (timed.staged.has_rating, timed.staged.has_time) == (False, True)
    late = stage_text("1,101,,1000000000\n" * 300 + "1,102,3,1000000000\n")
    assert (late.rows, late.staged.left_out) == ([(1, 102, 3.0)], 300)
    ragged = stage_text("1,101\n1,102,3\n2,101,4,1000000000\n")
    assert ragged.rows == [(1, 102, 3.0), (2, 101, 4.0)]
    assert ragged.staged.left_out == 1
    for text in ("1,101,4,1000000000,7,x\n1,102,3\n", "1,101,4,,gift\n1,102,3,,\n"):
        assert stage_text(text).rows == [(1, 101, 4.0), (1, 102, 3.0)]


def test_columns_by_name_or_position(stage_text):
    text = "who,what,quantity,price\n1,2,3,4\n"
    assert stage_text(text, user="who", item="What").rows == [(1, 2, None)]
    assert stage_text(text, user=2, item="1", rating="price").rows == [(2, 1, 4.0)]
    assert stage_text("1,2,3\n", user=2, item=1).rows == [(2, 1, 3.0)]
    assert stage_text(CLEAN, rating=False).rows[0] == (1, 101, None)
    assert stage_text("customer,sku,quantity\n1,2,3\n").rows == [(1, 2, None)]


def test_a_weight_takes_the_place_of_the_rating(stage_text, stage):
    text = "user,item,stars,plays\n1,2,5,350\n1,2,4,-2\n"
    result = stage_text(text, weight="plays")
    assert result.rows == [(1, 2, 350.0), (1, 2, -2.0)]
    assert result.staged.columns == {"user": "user", "item": "item", "weight": "plays"}
    assert (result.staged.has_rating, result.staged.is_weight) == (True, True)
    assert not stage_text(text).staged.is_weight
    for source in ([(1, 2, 7)], {1: {2: 7}}, [{"user": 1, "item": 2, "weight": 7}]):
        result = stage(source, weight=True)
        assert (result.rows, result.staged.is_weight) == ([(1, 2, 7.0)], True)
    with pytest.raises(Error, match="not both"):
        stage_text(text, weight="plays", rating="stars")
    with pytest.raises(Error, match="line 4: the weight 'lots'"):
        stage_text(text + "1,3,4,lots\n", weight="plays")
    with pytest.raises(Error, match='weight="plays" if it says how much'):
        stage_text("user,item,plays\n1,2,3\n")


def test_options_for_what_cannot_be_recognised(stage_text):
    assert stage_text("é,x,1\n".encode("cp1252"), encoding="cp1252").rows == [("é", "x", 1.0)]
    assert stage_text("1~2~3\n", separator="~").rows == [(1, 2, 3.0)]
    assert stage_text('1\t"12 mix\t3\n', quote="").rows == [(1, '"12 mix', 3.0)]
    assert stage_text("7,7,7\n" + BARE, skip=1).rows == ROWS
    assert stage_text("ann,up\nbob,it\n", header=False).rows[0] == ("ann", "up", None)


def test_separators_inside_values(stage_text):
    assert stage_text("1\tA, B, C\t3\n").rows == [(1, "A, B, C", 3.0)]
    assert stage_text('1, "A, B", 3\n').rows == [(1, "A, B", 3.0)]
    assert stage_text("user,item,rating,tags\n1,2,3,a|b|c|d|e;f\n").rows == [(1, 2, 3.0)]
    review = '"' + "very good\n" * 9 + '"'
    assert stage_text(f"user,item,rating,review\n1,2,3,{review}\n").rows == [(1, 2, 3.0)]


def test_ids_that_start_with_a_hash(stage_text):
    assert stage_text("user,item\n#1,a\n#2,b\n").rows == [("#1", "a", None), ("#2", "b", None)]
    assert stage_text(CLEAN + "#3,101,1\n", comments=True).rows == ROWS
    assert stage_text(CLEAN + "#3,101,1\n", comments=False).rows[-1] == ("#3", 101, 1.0)


@pytest.mark.parametrize("late", ["# 7,7,7\n", "user,item,rating\n", " \n", "\r\n", ",,\n"])
def test_late_irregular_lines_are_skipped(stage_text, late):
    result = stage_text("user,item,rating\n" + MANY + late + "9,9,1\n")
    assert (result.staged.read, result.rows[-1]) == (3001, (9, 9, 1.0))


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\n# a note\n\n,,\n", 300),
        lambda text: text.replace("\n", "\r\n", 300),
        lambda text: text.replace(",", "   "),
        lambda text: text + "user,item,rating\n5,6\n",
        lambda text: text.replace("\n", "\n#").removesuffix("#"),
    ],
)
def test_ordinary_files_are_not_parsed_in_python(stage_text, monkeypatch, form):
    monkeypatch.delattr(Workspace, "spool")
    rows = stage_text(form("user,item,rating\n" + MANY)).rows
    assert [row[1:] for row in rows] == [(n + 1, 4.0) for n in range(1, 3001)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "no rows"),
        ("1\n2\n", "one column.*separator="),
        ("who,what,stars\n1,2,3\n", "user and item column.*'who', 'what'.*user="),
        ("user,item,plays\n1,2,3\n", 'rating="plays", or rating=False'),
        ("user,item,rating,rating\n1,2,3,4\n", "two columns named 'rating'"),
        ("ann,up\nbob,it\n", "header=False"),
        ("1,2,3,4,5\n", "user= and item="),
        (CLEAN + "3,101,4,5\n", "line 5: 4 values under 3"),
        (MANY + "3,101,4,5\n", "line 3001: 4 values"),
        ("1,101,4,5\n1,102,3\n", "halves"),
        (CLEAN + "#3,101,1\n", "line 5.*comments="),
        (CLEAN + '3,"101,1\n4,101,2\n', "line 5: a quoted value"),
        (MANY + '3,"101,1\n4,101,2\n', "line 3001: a quoted value"),
        ("é,x,1\n".encode("cp1252"), 'encoding="cp1252"'),
        ((MANY + "é,x,1\n").encode("cp1252"), 'encoding="cp1252"'),
        (CLEAN.encode("utf-16-le"), "encoding="),
        (gzip.compress(MANY.encode())[:-20], "Cannot read"),
        ("7:\n101,3,2005-01-02\n102,5,2005-02-03\n", "in blocks.*'7:'"),
        (zipped(ratings=CLEAN, movies=CLEAN), "2 files: ratings, movies"),
        (b"SQLite format 3\0", "is a database"),
        (b"PAR1\0\0\0 cut short", "Cannot read"),
        (b"PK\x03\x04 cut short", "not a zip file"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_doubtful_files_are_refused(stage_text, connection, content, message):
    with pytest.raises(Error, match=message):
        stage_text(content)
    assert connection.sql("SHOW TABLES").fetchall() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "usr"}, "Did you mean 'user'"),
        ({"user": 4}, "from 1 to 3"),
        ({"user": "item", "item": "item"}, "two roles"),
        ({"encoding": "klingon"}, "encoding must be"),
        ({"separator": ""}, "separator must be"),
        ({"wide": "rows"}, "wide must be"),
    ],
)
def test_bad_options_are_refused(stage_text, options, message):
    with pytest.raises(Error, match=message):
        stage_text(CLEAN, **options)


@pytest.mark.parametrize("name", ["r*.csv", "r[1].csv", "it's.csv", "user=7/r.csv", "r.gz", "r\\1"])
def test_a_path_is_only_a_path(stage, tmp_path, name):
    (tmp_path / "r1.csv").write_text(CLEAN + "9,9,9\n")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(CLEAN)
    assert stage(str(tmp_path / name)).rows == ROWS


def test_a_missing_file_names_near_ones(stage, tmp_path):
    (tmp_path / "ratings.csv").write_text(CLEAN)
    with pytest.raises(Error, match=r"Did you mean 'ratings\.csv'"):
        stage(tmp_path / "rating.csv")
    with pytest.raises(Error, match="folder"):
        stage(tmp_path)


def test_streams(stage, monkeypatch):
    assert stage(io.StringIO(CLEAN)).rows == ROWS
    assert stage(io.BytesIO(gzip.compress(CLEAN.encode()))).rows == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert stage("-").rows == ROWS


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_csv_module_writes_comes_back(stage_text, seed):
    chance = random.Random(seed)

    def name():
        return "a" + "".join(chance.choices("b7é ,;|\t\"'\n\\#:=", k=chance.randrange(4))) + "z"

    rows = [(name(), name(), chance.randrange(-8, 21) / 4) for _ in range(chance.choice([1, 300]))]
    file = io.StringIO()
    writer = csv.writer(
        file,
        delimiter=chance.choice(",;\t|"),
        lineterminator=chance.choice(["\n", "\r\n"]),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows([("user", "item", "rating"), *rows])
    assert stage_text(file.getvalue()).rows == rows


def test_small_sources_import_no_heavy_library(tmp_path):
    (tmp_path / "r.csv").write_text(CLEAN)
    script = (
        "import sys, duckdb; from sqlsim.reading import Options, read\n"
        "for source in 'r.csv', [(1, 2, 3)]: read(source, duckdb.connect(), Options())\n"
        "print({'numpy', 'pandas', 'pyarrow'} & set(sys.modules))"
    ).replace("'r.csv'", repr(str(tmp_path / "r.csv")))
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
