"""A formula's SQL in a textbook's language. This is for reading, and is never run."""

import re

from sqlsim.models.metric.metric_files import Kind
from sqlsim.query.expressions import balanced, substitute
from sqlsim.query.formula import Formula

WINDOW = r" OVER \(PARTITION BY id(?:, neighbour_id)? ORDER BY (?:rating|value) ASC\)"
PLAINER = {
    r"> -1e-12\b": ">= 0",  # guards against rounding noise
    r" - 5e-13\b": "",
    r"(?<![\w.])(\d+)\.0\b": r"\1",
    rf"rank\(\){WINDOW}": "first place of its tie",
    rf"count\(\*\){WINDOW}": "last place of its tie",
    r"\( ": "(",
    r" \)": ")",
}
INNERMOST_CASE = re.compile(r"\bCASE WHEN ((?:(?!\bCASE\b).)*?) END\b")


def in_words(expression: str, of: str) -> str:
    """`CASE WHEN raters > 1 THEN 1.0 END` reads `1 if items > 1`."""
    text = " ".join(expression.split())
    for pattern, plainer in PLAINER.items():
        text = re.sub(pattern, plainer, text)
    while case := INNERMOST_CASE.search(text):
        whens, _, otherwise = case[1].partition(" ELSE ")
        choices = [" if ".join(reversed(when.split(" THEN "))) for when in whens.split(" WHEN ")]
        said = ", else ".join(filter(None, [*choices, otherwise]))
        text = said if case[0] == text else text.replace(case[0], f"({said})")
    text = _without(text, "nullif", "({})")
    text = _without(text, "coalesce", "({}, or 0 if undefined)")
    lower = {word: word.lower() for word in ("AND", "OR", "NOT", "BETWEEN", "IS")}
    names = {"least": "min", "greatest": "max", "NULL": "undefined"}
    return substitute(text, lower | names | {"entities": of, "raters": _other(of) + "s"})


def meaning(name: str, of: str, a: str, b: str) -> str:
    """What one of the numbers that a score starts from is, for the entities called a and b."""
    side, _, statistic = name.partition("_")
    whose = a if side == "x" else b
    return {
        "n": f"{_other(of)}s in common",
        "entities": f"all the {of}",
        "raters": f"all the {_other(of)}s",
        "count": f"all the {_other(of)}s of {whose}",
        "total": f"the sum of all the ratings of {whose}",
        "squares": f"sum({side} * {side}) over all the {_other(of)}s of {whose}",
    }[statistic or name]


def derivation(formula: Formula, of: str, kind: Kind) -> str:
    """How a rating becomes x or y."""
    names = {"user_bias": "user's bias", "item_bias": "item's bias"}
    names["rating"] = {"ratings": "rating", "weights": "weight", "pairs": "1"}[kind]
    for side, owner in (("entity", of[:-1]), ("rater", _other(of)), ("global", "")):
        whose = f"{owner}'s" if owner else "overall"
        names |= {f"{side}_{name}": f"{whose} {name}" for name in ("count", "total", "mean")}
        mean = f"rating - {whose} mean"
        alone = formula.value == f"rating_minus_{side}_mean"
        names[f"rating_minus_{side}_mean"] = mean if alone else f"({mean})"
    value = substitute(in_words(formula.value, of), names)
    if formula.value_is_window:
        value += f", among all of the {of[:-1]}'s ratings"
    if formula.pair_value:
        first = f"{value}, and then " * (value != "rating")
        return f"{first}{in_words(formula.pair_value, of)}, among the ratings in common"
    return value


def _other(of: str) -> str:
    return "item" if of == "users" else "user"


def _without(text: str, function: str, form: str) -> str:
    """Each `function(argument, 0)` in the given form."""
    before, call, rest = text.partition(f"{function}(")
    rest = call and _without(rest, function, form)
    for end in re.finditer(r", 0\)", rest):
        if balanced(argument := rest[: end.start()]):
            return before + form.format(argument) + rest[end.end() :]
    return before + call + rest
