"""Start the `sqlsim` command. The process is its own, so it may do here what a library may not."""

import atexit
import gc
import sys


class WithoutPandas:
    """Arrow and DuckDB import pandas wherever it is installed. No command needs it, and that
    would be a quarter of a short build."""

    def find_spec(self, name: str, *where: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The sqlsim command does without pandas.", name=name)


def main() -> None:
    sys.meta_path.insert(0, WithoutPandas())
    # Searching the imports for garbage, now and at exit, is a tenth of a short command.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from sqlsim import cli

    cli.main(prog_name="sqlsim")


if __name__ == "__main__":
    main()
