from argparse import ArgumentParser
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from sqlsim.build.jobs import Report
from sqlsim.build.refresh import refresh_each
from sqlsim.django.management.reporting import Reporting
from sqlsim.engines.opening import open_database


class Refresh(Reporting):
    help = "Bring stored tables up to date: those named, or all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*")
        parser.add_argument("--force", action="store_true", help="even from an empty source")
        parser.add_argument("--database", default=DEFAULT_DB_ALIAS, choices=list(connections))

    def write_tables(self, options: dict[str, Any]) -> list[Report]:
        db = open_database(connections[options["database"]])
        reports = list(refresh_each(db, options["names"], options["force"]))
        if not reports:
            self.stderr.write("There are no stored tables. Make one with sqlsim_build.")
        return reports


Command = Refresh
