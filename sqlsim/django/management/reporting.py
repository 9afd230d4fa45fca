"""What the commands share."""

from abc import ABC, abstractmethod
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from sqlsim.build.jobs import Report
from sqlsim.errors import Error


class Reporting(BaseCommand, ABC):  # type: ignore[misc]
    @abstractmethod
    def write_tables(self, options: dict[str, Any]) -> list[Report]: ...

    def handle(self, *arguments: object, **options: Any) -> None:
        try:
            reports = self.write_tables(options)
        except Error as error:
            raise CommandError(error) from error
        for each in reports if options["verbosity"] else ():
            wrote = f"wrote {each.rows_written:,} of {each.rows:,} rows"
            self.stdout.write(each.left or f"{each.name}: {wrote} in {each.seconds:.1f} s.")
