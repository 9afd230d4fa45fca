"""Write metric-reference.md from the SQL files' own headers: python docs/metric_reference.py."""

from pathlib import Path

from sqlsim.models.metric import metric_files

PAGE = Path(__file__).with_name("metric-reference.md")
TRAITS = {
    "needs_ratings": "Needs ratings.",
    "non_negative": "Refuses negative ratings.",
    "ordered": "Needs times.",
    "bounded": "Scores are within [-1, 1].",
}


def parameters(metric):
    rows = [
        f"| `{each.name}` | `{each.default}` | {', '.join(each.choices)} | {each.description} |"
        for each in metric.parameters.values()
    ]
    return "\n".join(
        ["| Parameter | Default | Takes | Effect |", "| --- " * 4 + "|", *rows]
    ) * bool(rows)


def page():
    parts = [
        "# Metric reference",
        "Made from the files in `sql/metrics/` by `docs/metric_reference.py`."
        " [Metrics](metrics.md) helps to choose one.",
        "## Parameters of every metric",
        "They apply in this order.",
        parameters(metric_files.adjustments()),
        "Every metric also takes [`tuned`](metrics.md#labels), which changes no score,"
        " and `by`, which is `events` or `attributes`.",
    ]
    for metric in metric_files.catalogue():
        notes = [f"Undefined when {metric.undefined}."] * bool(metric.undefined)
        notes += [TRAITS[trait] for trait in TRAITS if trait in metric.traits]
        parts += [f"## [{metric.name}](../sql/metrics/{metric.name}.sql)", metric.description]
        parts += [" ".join(notes), parameters(metric)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
