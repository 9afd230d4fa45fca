"""Just enough reading of SQL text to move a metric's expressions between stages."""

import re
from collections.abc import Callable, Iterator, Mapping

WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)


def words(expression: str) -> list[str]:
    return WORD.findall(expression)


def substitute(expression: str, replacements: Mapping[str, str]) -> str:
    """Replace whole words, all at once."""
    return WORD.sub(lambda word: replacements.get(word[0], word[0]), expression)


def enclosed(expression: str) -> str:
    """The expression, safe to put inside another."""
    return expression if WORD.fullmatch(expression) else f"({expression})"


def depths(text: str) -> Iterator[tuple[int, str, int]]:
    """Each character with its position and the number of brackets open after it."""
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        yield position, character, depth


def balanced(text: str) -> bool:
    return text.count("(") == text.count(")") and all(depth >= 0 for *_, depth in depths(text))


def split(text: str, separator: str) -> list[str]:
    """Split outside brackets, and drop the empty parts."""
    cuts = [at for at, character, depth in depths(text) if character == separator and not depth]
    bounds = zip([-1, *cuts], [*cuts, len(text)], strict=True)
    return [part for start, end in bounds if (part := text[start + 1 : end]).strip()]


def replace_calls(expression: str, function: str, replacement: Callable[[str], str]) -> str:
    """Replace each call of `function` with what `replacement` makes of its argument."""
    call = re.search(rf"\b{function}\s*(?=\()", expression)
    if not call:
        return expression
    rest = expression[call.end() :]
    end = next(position for position, _, depth in depths(rest) if not depth)
    after = replace_calls(rest[end + 1 :], function, replacement)
    return expression[: call.start()] + replacement(" ".join(rest[1:end].split())) + after
