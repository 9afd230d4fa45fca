"""Write what the stages, queries and migrations render to, for sqlfluff: render_sql.py FOLDER."""

import sys
from pathlib import Path

import sqlsim
from sqlsim.query import renderer
from sqlsim.store import migrations

ROWS = [(user, item, 0.1 * user * item % 5, user) for user in range(1, 7) for item in range(1, 6)]
rendered = {}
original = renderer._Query.render


def remember(query, template, **arguments):
    """Keep each file's longest rendering, which has taken the most branches."""
    sql, inline = original(query, template, **arguments)
    if query.dialect.name == "duckdb":
        rendered[template] = max(sql, rendered.get(template, ""), key=len)
    return sql, inline


def use_everything():
    with sqlsim.load(ROWS) as ratings:
        ratings.add(ROWS[:1])
        ratings.inspect()
        ratings.evaluate(folds=2, method="z_score")
        for metric in ("bm25", "pearson", "pearson_baseline", "tfidf", "loglikelihood"):
            live = ratings.similarity(metric)
            live.explain(1, 2)
            live.create_macro("near")
            live.build("best", route="database")
            for similarity in (live, live.build("best")):
                similarity.neighbours(1)
                similarity.recommend(1)
                similarity.recommend(99)
                similarity.sql("between")
                similarity.sql("predict")
        migrations.script(ratings._db.dialect, migrations.RatingsTable("BIGINT", "TEXT", True))


if __name__ == "__main__":
    renderer._Query.render = remember
    use_everything()
    for template, sql in rendered.items():
        Path(sys.argv[1], template.replace("/", "-") + ".sql").write_text(sql + "\n")
