"""A model's name and parameters as one line of text, which reads back as the same model."""

import re
from collections.abc import Mapping

from sqlsim.errors import Error

# A path may hold brackets and colons too, but never ends with a parameter.
LABEL = re.compile(r"(.*?)\s*(?:\(([^()]*)\)|:([^:/\\]*=[^:/\\]*)(?<!\.sql))", re.IGNORECASE)


def write_label(name: str, parameters: Mapping[str, object]) -> str:
    """Such as `pearson(shrinkage=10, weighted=True)`. Numbers keep all their digits."""
    listed = ", ".join(f"{key}={value}".removesuffix(".0") for key, value in parameters.items())
    return f"{name}({listed})" if listed else name


def read_label(label: str) -> tuple[str, dict[str, str]]:
    """The name and the parameters' text, from `name`, `name(p=v, q=w)` or `name:p=v,q=w`."""
    parts = LABEL.fullmatch(label.strip())
    if not parts:
        return label, {}
    parameters = {}
    for assignment in filter(str.strip, (parts[2] or parts[3] or "").split(",")):
        key, equals, value = (part.strip() for part in assignment.partition("="))
        key = key.replace("-", "_")
        if not equals or key in parameters:
            raise Error(f"Write each parameter once, as NAME=VALUE, in {label!r}.")
        parameters[key] = value.strip("'\"")
    return parts[1], parameters
