"""The `sqlsim` command: the facade's verbs, with options for its keywords."""

# Importing a module adds its commands.
from sqlsim.cli import asking, compiling, evaluating, exporting, printing, recommending, storing  # noqa: F401
from sqlsim.cli.frame import main as main
