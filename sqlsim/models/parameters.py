"""The parameters that a SQL file declares in its header, and the values that they accept."""

import math
import re
from dataclasses import dataclass
from numbers import Real

from sqlsim.errors import Error, Option

Value = bool | float | str | None

BOUND = r"(?:-?\d+(?:\.\d+)?)?"
CHOICE = rf" *(?:[a-z_]\w*|{BOUND}\.\.{BOUND}) *"
DECLARATION = re.compile(
    rf"([a-z_]\w*) *= *([\w.+-]+) *(?:\(({CHOICE}(?:\|{CHOICE})*)\))? *(?:: *(.*))?"
)
CONSTANTS: dict[str, Value] = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Value
    choices: tuple[str, ...]  # words, "number", or ranges such as "0..1" and "0.."
    description: str

    @classmethod
    def parse(cls, declaration: str) -> "Parameter":
        """From `name = default (choice | choice): description`."""
        parts = DECLARATION.fullmatch(declaration)
        if not parts:
            raise Error(f"Write '@param {declaration}' as '@param name = default (0..1): why'.")
        default = _from_text(parts[2])
        implied = "true | false" if isinstance(default, bool) else "number"
        choices = tuple(choice.strip() for choice in (parts[3] or implied).split("|"))
        parameter = cls(parts[1], default, choices, parts[4] or "")
        parameter.check(default)
        return parameter

    def check(self, given: object) -> Value:
        """The value as a plain Python one. Text, as from a command line, is read first."""
        value = _from_text(given) if isinstance(given, str) else given
        if isinstance(value, Real) and not isinstance(value, bool):
            if any(_within(float(value), choice) for choice in self.choices):
                return float(value)
        elif str(value).lower() in self.choices and not _is_range(str(value)):
            return _from_text(str(value))
        accepted = " or ".join(map(_in_words, self.choices))
        raise Error(f"The parameter {self.name} must be {accepted}, not {given!r}.")


def _from_text(text: str) -> Value:
    try:
        return float(text)
    except ValueError:
        return CONSTANTS.get(text.lower(), text.lower())


def _is_range(choice: str) -> bool:
    return choice == "number" or ".." in choice


def _within(value: float, choice: str) -> bool:
    if not _is_range(choice) or not math.isfinite(value):
        return False
    low, _, high = choice.removeprefix("number").partition("..")
    return float(low or "-inf") <= value <= float(high or "inf")


def _in_words(choice: str) -> str:
    if ".." not in choice:
        return "a number" if choice == "number" else choice
    low, _, high = choice.partition("..")
    return "a number" + f" from {low}" * bool(low) + f" up to {high}" * bool(high)


def count(name: str, value: object) -> int:
    """A count such as k, checked."""
    if isinstance(value, bool) or not isinstance(value, int | Real) or not _is_count(float(value)):
        raise Error(Option(name), f" must be a whole number from 1, not {value!r}.")
    return min(int(float(value)), 2**31 - 1)


def _is_count(value: float) -> bool:
    return value >= 1 and value.is_integer()
