"""Write api-reference.md from the public signatures and docstrings: python docs/api_reference.py.

It reads the source, so that types appear as they are written, on every version of Python.
"""

import ast
import inspect
import re
from pathlib import Path
from textwrap import dedent

import sqlsim

PAGE = Path(__file__).with_name("api-reference.md")
WIDTH = 100
FIRST = (
    "Ratings",
    "Similarity",
    "LiveSimilarity",
    "StoredSimilarity",
    "Recommender",
    "StoredRecommender",
)


def definition(thing):
    return ast.parse(dedent(inspect.getsource(thing))).body[0]


def code(text):
    return f"```py\n{text}\n```"


def prose(thing):
    """Its docstring, with each indented example or doctest as a block of code."""
    parts = (inspect.getdoc(thing) or "").split("\n\n")
    return [code(dedent(part)) if part.startswith((" ", ">>>")) else part for part in parts]


def signature(function):
    node = definition(function)
    pending = ast.unparse(node.args).split(", ")
    parameters = []
    while pending:  # a comma inside brackets does not end a parameter
        text = pending.pop(0)
        while sum(map(text.count, "([")) > sum(map(text.count, ")]")):
            text += f", {pending.pop(0)}"
        parameters += [text.replace("=", " = ", 1)] * (text not in ("self", "cls", ""))
    returns = f" -> {ast.unparse(node.returns)}"
    line = f"{node.name}({', '.join(parameters)}){returns}"
    listed = "".join(f"    {parameter},\n" for parameter in parameters)
    return line if len(line) <= WIDTH else f"{node.name}(\n{listed}){returns}"


def fields(kind):
    """A record's fields, with their comments."""
    lines = dedent(inspect.getsource(kind)).splitlines()
    return "\n".join(
        lines[node.lineno - 1].strip()
        for node in definition(kind).body
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_")
    )


def members(kind, public):
    """Its public methods and properties, but for those of another class on this page."""
    found = {}
    for base in reversed(kind.__mro__):
        if base is not kind and base in public:
            found.clear()
        elif base.__module__.startswith("sqlsim"):
            found |= {name: each for name, each in vars(base).items() if name[0] != "_"}
    for name, member in found.items():
        getter = getattr(member, "fget", None) or getattr(member, "func", None)
        if getter:
            yield name, f"{name}: {ast.unparse(definition(getter).returns)}", getter
        elif inspect.isfunction(member):
            yield name, signature(member), member


def choices(text):
    """The definition of each `Literal` that the text names."""
    source = "".join(
        file.read_text(encoding="utf-8") for file in Path(sqlsim.__file__).parent.rglob("*.py")
    )
    found = re.findall(r"(?m)^(\w+) = (Literal\[[^]]*])", source)
    used = {name: value for name, value in sorted(found) if re.search(rf": {name}\b", text)}
    return "\n".join(f"{name} = {ast.unparse(ast.parse(value))}" for name, value in used.items())


def page():
    public = [getattr(sqlsim, name) for name in sqlsim.__all__]
    classes = [getattr(sqlsim, name) for name in FIRST]
    classes += [each for each in public if inspect.isclass(each) and each not in classes]
    shown = {}
    parts = ["# API reference", "Made from signatures and docstrings by `docs/api_reference.py`."]
    for function in filter(inspect.isfunction, public):
        parts += [f"## sqlsim.{function.__name__}", code(signature(function)), *prose(function)]
    for kind in classes:
        parts.append(f"## {kind.__name__}")
        parts += prose(kind) if ast.get_docstring(definition(kind)) else []
        bases = [base.__name__ for base in kind.__mro__[1:] if base in classes]
        parts += [f"It has all that [{name}](#{name.lower()}) has." for name in bases[:1]]
        parts += [code(listed)] if (listed := fields(kind)) else []
        for name, declared, member in members(kind, classes):
            title = f"{kind.__name__}.{name}"
            first = shown.setdefault(member, title)
            again = [f"As [{first}](#{first.replace('.', '').lower()})."]
            parts += [
                f"### {title}",
                *(again if first != title else [code(declared), *prose(member)]),
            ]
    parts += ["## Choices", code(choices("\n".join(parts)))]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
