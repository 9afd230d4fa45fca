"""The `sqlsim` command: the facade's verbs, with options for its keywords."""

# Importing a module adds its commands, and the help lists them in this order.
from sqlsim.cli import asking, recommending, evaluating, storing, exporting, printing  # noqa: F401, I001
from sqlsim.cli import compiling  # noqa: F401
from sqlsim.cli.frame import main as main
