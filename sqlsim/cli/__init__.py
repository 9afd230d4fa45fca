"""The `sqlsim` command: the facade's verbs, with options for its keywords."""

import gc

from sqlsim.cli import asking, evaluating, exporting, printing, recommending, storing
from sqlsim.cli.frame import main

# Importing a module adds its commands.
__all__ = ["asking", "evaluating", "exporting", "main", "printing", "recommending", "storing"]

gc.freeze()  # searching the imports for garbage would be a twentieth of a short command
