"""Render each step of sql/ for sqlfluff: PYTHONPATH=. python .ci/render_sql.py FOLDER.

It asks sqlsim one of each kind of question on each engine, and makes a folder for each of
sqlfluff's dialects. It fails if some step was never rendered: add a call that needs that step.
"""

import random
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
from click.testing import CliRunner

import sqlsim
from sqlsim.build.likeness import numbered
from sqlsim.build.solvers import shares
from sqlsim.cli import main
from sqlsim.engines.duck import DuckDB
from sqlsim.models.learned.learner import Problem
from sqlsim.models.learned.settings import Settings
from sqlsim.query import renderer
from sqlsim.query.dialects import DUCKDB, EXACT
from sqlsim.query.plans import Plan
from sqlsim.query.templates import ROOT, steps
from sqlsim.source.schema import describe
from sqlsim.store.loaded import source_of
from tests.servers import mysql_server_of, postgres_cluster

SQL = ROOT / "sql"
LINTED_AS = {"mysql": "mariadb", "postgresql": "postgres", "spark": "sparksql"}
# These are linted as they stand, or inside the files that use them.
NO_STEPS = ("metrics/", "adjustments", "nearness", "likeness", "crawlers", "macros")
PARAMETER = re.compile(r"(?<=[ (]):[a-z]\w*|\$offset")  # those that sqlfluff cannot parse
PRINTED_ONLY = ("spark",)  # whose servers take too long to start

draw = random.Random(0)
EVENTS = [(draw.randrange(300), draw.randrange(150), draw.randint(1, 5), at) for at in range(6000)]
EVENTS += [(300, item, 5, 6000) for item in range(3)]  # a new user
rendered = {}
render_step = renderer.render_step


def remember(template, dialect, names):
    """Keep each step's longest rendering, which has taken the most branches."""
    if dialect.name in PRINTED_ONLY:
        names = {**names, "tasks": 2}  # as a build on a cluster has
    step, key = render_step(template, dialect, names), (dialect.name, template)
    rendered[key] = max("\n".join(step.body), rendered.get(key, ""), key=len)
    return step


def serve(ratings):
    """What runs in the user's own database, whichever that is."""
    ratings.inspect()
    ratings.most_rated()
    ratings.rules(5)
    for metric, of in ("bm25", "items"), ("pearson_baseline", "users"), (None, "items"):
        live = ratings.similarity(metric, of)
        live.explain(1, 2)
        for form in ("pairs", "between", "neighbours", "predict", "recommend"):
            live.sql(form, method="z_score")
    with suppress(sqlsim.UnknownId):
        live.neighbours(999)
    for model in ratings.recommender(), ratings.similarity("pearson"):
        stored = model.build("best", route="sql")
        stored.recommend(1, basket=[2], among=[3, 999], one_per={3: 1})
        stored.recommend(1, 99, among=[3, 999], one_per={3: 1}, boost={3: 2})
        stored.recommend(1, 1, one_per={3: 1}, repeats=True)
        stored.recommend(999)
        stored.audience(2, among=[1])
        stored.recommend_all(users=[1], one_per={3: 1}, boost={3: 2}, exclude_pairs=[(1, 2)])
        stored.list_selectable(1)
        stored.recommend_all("lists", among=[3, 999])
        stored.neighbours(1)
        stored.neighbours_many([1, 2])
        for form in ("between", "recommend", "page"):
            stored.sql(form)
    ratings.recommender().build("picks").again(1, among=[3])
    with suppress(sqlsim.Error):  # not every engine has macros
        stored.create_macro("near")
    ratings.add([(1, 2, 3, 9999)])
    ratings.refresh()


def evaluate(ratings):
    for split in (None, "kfold", "latest", "basket"):
        ratings.evaluate(["recommender", None], split=split)
    ratings.evaluate(split="time", repeats=True)
    ratings.evaluate(test=EVENTS[:50])
    ratings.evaluate(lambda training: {}, split="time", among=[1, 2, 3])


def use_the_kernel(ratings):
    picks = ratings.recommender().build("best", route="kernel")
    picks.recommend_all("lists", one_per={3: 1}, boost={3: 2}, exclude_pairs=[(1, 2)])
    ratings.similarity().predict_many([event[:2] for event in EVENTS])


def empty(db):
    with sqlsim.connect(db) as ratings:
        for user in {event[0] for event in EVENTS}:
            ratings.remove(user)
        ratings.refresh(force=True)


def refuse(db):
    """The checks that name a bad row."""
    for rows in "(1, 1, 1, '1'), (1, 1, 2, 'soon')", "(1, 1, -1, '1')", "(1, 1, 'good', '1')":
        query = f"WITH t (user_id, item_id, rating, rated_at) AS (VALUES {rows}) SELECT * FROM t"
        for rule in (None, "error"):
            with suppress(sqlsim.Error), sqlsim.connect(db, query=query, duplicates=rule) as bad:
                bad.similarity("bm25").build("bad")


def share_out():
    """What Spark's tasks are given, which is the same SQL on any engine."""
    db, settings = DuckDB.private(), Settings().completed("weights", False)
    db.rows("CREATE TABLE pairs (user_number INTEGER, voter_number INTEGER, kinds INTEGER)")
    shares(numbered(db, "pairs"), Problem(9, None, settings), 2, "pairs", "nearest", "trends")


def use_mariadb():
    """For MySQL's own steps."""
    with mysql_server_of("mariadb") as server:
        with server.connect() as connection:
            connection.cursor().execute("CREATE DATABASE shop")
        with sqlsim.load(EVENTS, server.url("shop"), weight=3) as ratings:
            ratings.add([(1, 2, 3, 9999)])
        query = (
            "SELECT concat(user_id) AS user_id, item_id, rating, rating > 2 AS kind FROM ratings"
        )
        with sqlsim.connect(server.url("shop"), query=query, event="kind", goal=1) as ratings:
            ratings.similarity().sql("recommend")
            ratings.recommender().build("best").recommend("1")


def print_for(dialect):
    for form in ("pairs", "predict", "recommend"):
        line = ["sql", "pearson_baseline", "--dialect", dialect, "--form", form]
        assert CliRunner().invoke(main, line, catch_exceptions=False).exit_code == 0


if __name__ == "__main__":
    renderer.render_step, renderer.BLANKS = remember, frozenset()
    with tempfile.TemporaryDirectory() as folder, postgres_cluster("fsync=off") as postgres:
        for db in f"{folder}/a.duckdb", f"{folder}/a.sqlite", postgres.url():
            with sqlsim.load(EVENTS, db) as ratings:
                serve(ratings)
        refuse(f"{folder}/a.sqlite")
        empty(f"{folder}/a.sqlite")
        with psycopg.connect(postgres.url(), autocommit=True) as tenant:
            tenant.execute("ALTER TABLE best ENABLE ROW LEVEL SECURITY")
            sqlsim.connect(tenant).stored("best").recommend(999)
    with sqlsim.load(EVENTS) as ratings:
        evaluate(ratings)
        use_the_kernel(ratings)
    with sqlsim.load(EVENTS, time=False) as ratings:
        ratings.recommender().build("best")
    # On SQLite, as sqlfluff cannot parse UPDATE ... FROM (SELECT a, b ...) for DuckDB.
    with sqlsim.load(EVENTS, "sqlite://", weight=3) as ratings:
        ratings.add([(1, 2, 3, 9999)])
        ratings.evaluate(split="time", only="lists")
    share_out()
    use_mariadb()
    kinds = [(*event, int(event[3] % 20 == 0)) for event in EVENTS]
    with sqlsim.load(
        kinds, user=1, item=2, time=4, event=5, goal=0, attributes={1: "a"}
    ) as ratings:
        ratings.evaluate("follows", split="items")
        picks = ratings.recommender().build("best", route="kernel")
        picks.recommend(1, basket={2: "1"})
        picks.recommend_all("lists")
        picks.audience(2)
    for dialect in PRINTED_ONLY:
        print_for(dialect)
    # Only a model with other signals, and no links from them, asks.
    renderer.compose("blocks.no_further", DUCKDB, describe(source_of("pairs"), DUCKDB), Plan())
    renderer.render("events.of_format_4", DUCKDB, kind="ratings")  # only an old database asks

    for (dialect, step), sql in rendered.items():
        if dialect == "mysql" and not step.startswith("engines/"):
            continue
        path = Path(sys.argv[1], LINTED_AS.get(dialect, dialect), f"{step.replace('/', '-')}.sql")
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            sql and PARAMETER.sub("1", sql.replace(EXACT, " COLLATE utf8mb4_nopad_bin")) + "\n"
        )
    files = (path.relative_to(SQL).with_suffix("").as_posix() for path in SQL.rglob("*.sql"))
    wanted = {f"{f}.{step}" for f in files if not f.startswith(NO_STEPS) for step in steps(f)}
    if missed := sorted(wanted - {step for _, step in rendered}):
        sys.exit(f"Nothing here renders: {', '.join(missed)}")
