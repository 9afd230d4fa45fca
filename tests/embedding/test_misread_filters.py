"""A filter is read as it was meant, or refused."""

import enum
import itertools
import uuid

import pytest

import sqlsim
from sqlsim.query.scanning import bare

pytestmark = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
PAIRS = [(1, 7), (1, 8), (1, 9), (2, 7), (2, 8), (2, 9), (3, 8), (3, 9), (4, 8)]


class Status(str, enum.Enum):  # noqa: UP042
    LIVE = "live"
    TEA = "tea"


class Size(enum.Enum):
    LARGE = 1


def similarity_of(database, names=None):
    rows = [(user, names[item - 7] if names else item) for user, item in PAIRS]
    return database.ratings(rows).similarity("jaccard")


def ids(rows):
    return [row[0] for row in rows]


@pytest.mark.parametrize("names", [None, ["7", "8", "9"]])
def test_exclude_reads_any_query_as_among_does(database, engine, names):
    similar, seven = similarity_of(database, names), "'7'" if names else "7"
    database.rows(f"CREATE TABLE banned AS SELECT {seven} AS sku")
    queries = ["/* c */ SELECT sku FROM banned", "-- c\nselect sku from banned", f"select {seven}"]
    for query in [*queries, f"VALUES ({seven})", *["FROM banned"] * (engine == "duckdb")]:
        assert [int(id) for id in ids(similar.neighbours(8, exclude=query))] == [9]
    with pytest.raises(sqlsim.Error, match="put it in a list"):
        similar.neighbours(8, exclude="FROM bannned")


@pytest.mark.parametrize("title", ["From Hell", "With Honors", "Select Cuts", "Values (2001)"])
def test_a_title_is_no_query(database, title):
    assert ids(similarity_of(database, [title, "a", "b"]).neighbours("a", exclude=title)) == ["b"]


def test_a_parameter_matches_what_the_driver_would(database, engine):
    similar, blob = similarity_of(database), "BYTEA" if engine == "postgres" else "BLOB"
    mark = "%s" if engine == "postgres" else "?"
    database.rows(f"CREATE TABLE stock (sku INT, status TEXT, code {blob})")
    for row in [(7, "live", b"\0\xff"), (9, "LARGE", b"x")]:
        database.connection.execute(f"INSERT INTO stock VALUES ({mark}, {mark}, {mark})", row)
    codes = [("code", kind(b"\0\xff")) for kind in (bytes, bytearray, memoryview)]
    named = [("status", Size.LARGE)] * (engine == "postgres")
    for column, value in [("status", Status.LIVE), *codes, *named]:
        query = f"SELECT sku FROM stock WHERE {column} = {mark}"
        [(expected,)] = database.connection.execute(query, [value]).fetchall()
        assert ids(similar.neighbours(8, among=(query, [value]))) == [expected]
    if not named:
        with pytest.raises(sqlsim.Error, match=r"\.name or its \.value"):
            similar.neighbours(8, among=("SELECT sku FROM stock WHERE status = ?", [Size.LARGE]))


def test_an_enums_member_is_the_id_that_it_holds(database):
    similar = similarity_of(database, ["tea", "live", "pot"])
    assert ids(similar.neighbours(Status.LIVE, among=[Status.TEA])) == ["tea"]
    assert ids(similar.neighbours("live", exclude=Status.TEA)) == ["pot"]
    assert ids(similar.recommend(basket=[Status.LIVE], exclude=["pot"])) == ["tea"]


def test_a_mappings_values_are_not_ignored(database):
    with pytest.raises(sqlsim.Error, match="boost"):
        similarity_of(database).recommend(4, among={7: 1000})


def test_a_mark_inside_any_kind_of_quote_is_text(database, engine):
    quoted = {"sqlite": "'?;'", "duckdb": "$a$ ' ?; $a$", "postgres": r"E'\' ?;'"}[engine]
    query = f"SELECT 7 /* ? */ WHERE {quoted} <> ?"
    assert bare(query).split() == ["SELECT", "7", "WHERE", "<>", "?"]
    assert ids(similarity_of(database).neighbours(8, among=(query, ["x"]))) == [7]


def typed_shop(database, engine, kind):
    """A similarity, and a way to make an id of that kind from a number."""
    is_server = engine == "postgres"
    declared, make = {
        "integer": ("INTEGER", int),
        "text": ("VARCHAR(8)", "é'\"\\$-{}".format),
        "uuid": ("UUID_TEXT" if engine == "sqlite" else "UUID", lambda n: uuid.UUID(int=n)),
        "bytes": ("BYTEA" if is_server else "BLOB", lambda n: n.to_bytes(3)),
    }[kind]
    database.rows(f"CREATE TABLE bought (who INT, what {declared})")
    insert = f"INSERT INTO bought VALUES ({'%s, %s' if is_server else '?, ?'})"
    for user, item in PAIRS:
        database.connection.execute(
            insert, [user, str(make(item)) if kind == "uuid" else make(item)]
        )
    ratings = sqlsim.connect(database.connection, "bought", user="who", item="what")
    return ratings.similarity("jaccard"), make


@pytest.mark.parametrize("kind", ["integer", "text", "uuid", "bytes"])
def test_a_long_filter_gives_what_a_short_one_does(database, engine, kind):
    live, make = typed_shop(database, engine, kind)
    # Among them are ids too wide for the column, whose start is an id that it has.
    others = [*map(make, range(10, 8000)), *[2**40, 2**70] * (kind == "integer")]
    seven, eight, nine = map(make, (7, 8, 9))
    picks = sqlsim.connect(database.connection, "bought", user="who", item="what").recommender()
    for similar in (live, live.build("top"), picks.build("picks")):
        assert ids(similar.neighbours(eight, among=[*others, seven])) == [seven]
        assert ids(similar.neighbours(eight, exclude=[*others, seven])) == [nine]
        first, *rest = similar.recommend(4, among=[*others, seven])
        assert first.item == seven
        assert all(each.basis == "new" and each.item in others for each in rest)
        assert ids(similar.recommend(4, exclude=[*others, seven])) == [nine]
        families = dict.fromkeys([*others, seven, nine], "all")
        assert ids(similar.recommend(4, one_per=families)) == ids(similar.recommend(4, 1))


def test_a_long_filter_is_one_literal_and_an_endless_one_is_refused(database):
    similar = similarity_of(database)
    short, long = (bare(similar.sql("neighbours", among=range(n))) for n in (20_000, 40_000))
    assert short.split() == long.split()
    for endless in (itertools.count(), range(10**12)):
        with pytest.raises(sqlsim.Error, match="at most 1,000,000 ids"):
            similar.neighbours(8, exclude=endless)


def test_families_may_have_enum_ids(database, engine):
    kind = "TEXT" if engine == "sqlite" else "sku"
    if engine != "sqlite":
        database.rows("CREATE TYPE sku AS ENUM ('9', '8', '7')")
    database.rows(f"CREATE TABLE bought (who INT, what {kind})")
    database.insert("bought", [(user, str(item)) for user, item in PAIRS])
    ratings = sqlsim.connect(database.connection, "bought", user="who", item="what")
    stored = ratings.similarity("jaccard").build("top")
    assert ids(stored.recommend(4, one_per="SELECT what, 1 AS family FROM bought")) == ["9"]
