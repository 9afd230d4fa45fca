"""Write what each file of sql/ renders to, for sqlfluff: render_sql.py FOLDER.

There is a folder for each of sqlfluff's dialects. It fails if some file was never rendered.
"""

import random
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import sqlsim
from sqlsim.models.learned.settings import Voting
from sqlsim.models.metric.definition import define
from sqlsim.query import renderer
from sqlsim.query.dialects import DUCKDB, POSTGRES, SPARK
from sqlsim.query.plans import Plan
from sqlsim.serve.predictions import prediction_plan
from sqlsim.serve.printing import Printer
from sqlsim.source.ids import Ids
from sqlsim.source.schema import describe
from sqlsim.source.source import Source
from sqlsim.store import migrations, privileges

SQL = renderer.ROOT / "sql"
LINTED_AS = {"duckdb": "duckdb", "sqlite": "sqlite", "postgresql": "postgres", "spark": "sparksql"}
# These are linted as they stand, or inside the files that use them.
OTHERWISE = (
    "metrics/",
    "adjustments",
    "macros",
    "stages/predictions/expected.",
    "learn.nearness",
)
rendered = {}
original = renderer._lines


def remember(file, dialect, names):
    """Keep each file's longest rendering, which has taken the most branches."""
    lines = original(file, dialect, names)
    if (SQL / "engines" / dialect.name / f"{file}.sql").exists():
        key = dialect.name, f"engines/{dialect.name}/{file}"
    elif dialect is DUCKDB:
        key = dialect.name, file
    else:
        return lines
    rendered[key] = max("\n".join(lines), rendered.get(key, ""), key=len)
    return lines


def events():
    draw = random.Random(0)
    return [
        (draw.randrange(300), draw.randrange(150), draw.randint(1, 5), at) for at in range(6000)
    ]


def ask_everything(ratings):
    ratings.inspect()
    ratings.most_rated()
    for metric, of in (
        ("bm25", "items"),
        ("tfidf", "items"),
        ("pearson_baseline", "users"),
        (None, "users"),
    ):
        live = ratings.similarity(metric, of=of)
        live.explain(1, 2)
        live.predict(1, 2, method="z_score")
        for form in ("pairs", "between", "predict", "recommend"):
            live.sql(form)
            live.build("best", route="sql").sql(form)
    for model in (ratings.recommender(), ratings.similarity("pearson")):
        stored = model.build("best", route="sql")
        stored.recommend(1, basket=[2], among=[3, 999], one_per={3: 1})
        stored.recommend(999)
        stored.popular()
        stored.list_selectable(1)
        stored.recommend_all("lists", among=[3, 999])
    stored.neighbours(1)
    ratings.add([(1, 2, 3, 9999)])
    ratings.similarity("cosine").build("best", k=3, route="sql")


def evaluate_everything(ratings):
    for split in ("kfold", "time", "latest", "basket"):
        ratings.evaluate(["recommender", None], split=split)
    ratings.evaluate(split="time", repeats=True)
    ratings.evaluate(test=events()[:50])


def compose_the_rest():
    """What only a fault, a very large job or a server would ask for."""
    source = Source("ratings", user="user_id", item="item_id", rating="rating")
    model = define("pearson_baseline", "items", "ratings", {})
    plan = Plan("items", model.formula, seeds="= 1", other="= 2", k=3, users="= 1", limit="3")
    for dialect in (DUCKDB, POSTGRES):
        typed = replace(describe(source, dialect), item=Ids("item_id", "BIGINT"))
        Printer(dialect, typed, model, Plan("items", model.formula)).sql("macro")
    renderer.render("definitions", POSTGRES, names="'ratings'")
    renderer.render("privileges", POSTGRES, name="'best'", mark="ours")
    privileges.readable_items('"items"', '"best"', "users", describe(source, POSTGRES))
    schema = describe(source, DUCKDB)
    for query in (
        "first_negative",
        "first_repeat",
        "first_text",
        "first_time",
        "known_ids",
        "audience",
    ):
        renderer.compose(f"queries/{query}", DUCKDB, schema, plan)
    renderer.compose("checks.near_ids", DUCKDB, schema, replace(plan, other="1"))
    lists = Plan("items", model.formula, users="IS NOT NULL", everyone=True, learned=Voting())
    asked = replace(prediction_plan(model), requests="SELECT 1, 2")
    for part in ("bonus", "items", "reasons", "seen", "departures", "links", "requests"):
        is_for_lists = part in ("bonus", "items", "reasons", "seen")
        renderer.compose(
            f"queries/ballots/{part}", DUCKDB, schema, lists if is_for_lists else asked
        )
    everyone = Plan("items", model.formula, half=True, tasks=2)
    renderer.compose("similarity", SPARK, describe(source, SPARK), everyone)
    migrations.script(DUCKDB, migrations.RatingsTable("BIGINT", "TEXT", True))


if __name__ == "__main__":
    renderer._lines, renderer.BLANKS = remember, ()
    with sqlsim.load(events()) as ratings:
        ask_everything(ratings)
        evaluate_everything(ratings)
    with sqlsim.load(events(), time=False) as ratings:
        ratings.recommender().build("best")
    with closing(sqlite3.connect(":memory:")) as connection:
        sqlsim.load(events()[:50], db=connection).similarity("pearson").build("best").recommend(1)
        sqlsim.connect(connection, query="SELECT * FROM ratings").similarity().sql("neighbours")
    compose_the_rest()
    for (dialect, file), sql in rendered.items():
        if not sql:  # a migration that only moves the version on
            continue
        folder = Path(sys.argv[1], LINTED_AS[dialect])
        folder.mkdir(exist_ok=True)
        (folder / f"{file.replace('/', '-')}.sql").write_text(sql + "\n")
    files = {path.relative_to(SQL).as_posix() for path in SQL.rglob("*.sql")}
    missed = files - {f"{file}.sql" for _, file in rendered}
    if missed := sorted(file for file in missed if not file.startswith(OTHERWISE)):
        sys.exit(f"Nothing here renders: {', '.join(missed)}")
