from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.utils.module_loading import import_string

import sqlsim
from sqlsim.build.jobs import Report
from sqlsim.django.management.reporting import Reporting
from sqlsim.errors import Error
from sqlsim.source.frameworks import is_django
from sqlsim.source.querysets import queryset_of

ROLES = ("user", "item", "rating", "weight", "time", "event")


class Build(Reporting):
    help = "Store a recommender, or a metric's neighbours, from a model or a QuerySet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the table to make")
        parser.add_argument(
            "source", help="app.Model, or the dotted path of a QuerySet or of a function giving one"
        )
        for role in ROLES:
            parser.add_argument(f"--{role}", help=f"the field or lookup that holds the {role}")
        parser.add_argument("--goal", action="append", help="a kind of event that counts as having")
        parser.add_argument("--attributes", help="what describes the items, named as the source is")
        parser.add_argument("--metric", help="such as jaccard or pearson:shrinkage=10")
        parser.add_argument(
            "--of", choices=["items", "users"], default="items", help="for a metric"
        )
        parser.add_argument("-k", type=int, help="how many neighbours to keep for each")
        parser.add_argument("--database", help="an alias, if not the model's own")

    def write_tables(self, options: dict[str, Any]) -> list[Report]:
        rows = _rows(options["source"])
        rows = rows.using(options["database"]) if options["database"] else rows
        if options["of"] == "users" and not options["metric"]:
            raise Error("A recommender is of items. To compare users, name a metric with --metric.")
        named = {role: options[role] for role in (*ROLES, "goal")}
        attributes = _rows(options["attributes"]) if options["attributes"] else None
        with sqlsim.connect(rows, **named, attributes=attributes) as ratings:
            name, size = options["name"], {} if options["k"] is None else {"k": options["k"]}
            if metric := options["metric"]:
                report = ratings.similarity(metric, of=options["of"]).build(name, **size).report
            else:
                report = ratings.recommender(**size).build(name).report
        return [report] if report else []


def _rows(path: str) -> Any:
    with suppress(LookupError, ValueError):
        return queryset_of(apps.get_model(path))
    try:
        found = import_string(path)
    except ImportError as error:
        raise Error(f"{path!r} is no model's label, and cannot be imported: {error}.") from None
    found = found() if callable(found) and not is_django(found) else found
    if not is_django(found):
        raise Error(f"{path} gives a {type(found).__name__}. Name a model or a QuerySet.")
    return queryset_of(found)


Command = Build
