"""The `sqlsim` command: the facade's verbs, with options for its keywords."""

from sqlsim.cli import asking, evaluating, exporting, printing, recommending, storing
from sqlsim.cli.frame import main

# Importing a module adds its commands.
__all__ = ["asking", "evaluating", "exporting", "main", "printing", "recommending", "storing"]
