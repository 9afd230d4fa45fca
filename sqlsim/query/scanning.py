"""Tell SQL's code from its text and comments. Whatever reads a query's text starts here."""

import re
from collections.abc import Iterator

LETTER = r"(?:[A-Za-z_]|[^\0-\x7f])"  # a range up to the last character is slow to compile
APART = rf"(?<!{LETTER}|[0-9$])"  # not the rest of a name
TEXT = "'[^']*'"
# Text with backslashes, which may go on a line later.
ESCAPED = r"'(?:[^'\\]++|\\.|'(?:[ \t\f]*(?:--[^\n\r]*)?[\n\r])+\s*'|'')*'"
DOLLARS = rf"(?P<tag>\$(?:{LETTER}(?:{LETTER}|[0-9])*)?\$).*?(?P=tag)"
QUOTED = rf'"[^"]*"|{APART}(?:[eE]{ESCAPED}|{DOLLARS})'
# What any of the engines takes for one, and exactly what PostgreSQL does, by whether its strings
# are standard. Its comments nest, so only their start is matched.
QUOTED_OR_COMMENT = rf"(?s:{QUOTED}|{TEXT}|`[^`]*`|--[^\n]*|/\*.*?\*/)"
IN_POSTGRES = {
    standard: rf"(?s:{QUOTED}|{TEXT if standard else ESCAPED}|--[^\n\r]*|/\*)"
    for standard in (True, False)
}
# With and without backslash escapes. A comment that starts /*! or /*M! is code.
IN_MYSQL = [
    rf"""(?s:(['"])(?:{each})*?\1|`[^`]*`|(?:#|--(?=\s))[^\n]*|/\*(?!M?!).*?\*/)"""
    for each in (r"[^\\]|\\.", ".")
]
COMMENT_MARK = re.compile(r"/\*|\*/")
NAME = r'"(?:[^"\n]|"")+"|[^\W\d][\w$]*'


def bare(sql: str, names: bool = False, quoted: str = QUOTED_OR_COMMENT) -> str:
    """With spaces in place of all that is quoted or a comment. `names` keeps the quoted names."""
    code, at, pattern = [], 0, re.compile(quoted)
    while part := pattern.search(sql, at):
        end = _after_comment(sql, part.end()) if part[0] == "/*" else part.end()
        is_kept = names and part[0][0] == '"'
        code += [sql[at : part.start()], part[0] if is_kept else " " * (end - part.start())]
        at = end
    return "".join([*code, sql[at:]])


def _after_comment(sql: str, at: int) -> int:
    depth = 1
    for mark in COMMENT_MARK.finditer(sql, at):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(sql)


def dotted_names(code: str) -> Iterator[list[str]]:
    """The parts of each, unquoted and in lower case."""
    for dotted in re.findall(rf"(?:{NAME})(?:\s*\.\s*(?:{NAME}))*", code.lower()):
        yield [re.sub(r'^"|"$|(")"', r"\1", part) for part in re.findall(NAME, dotted)]


def around(sql: str, marks: list[re.Match[str]]) -> list[str]:
    """The texts before, between and after some marks that were found in its bare code."""
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), None]
    return [sql[start:end] for start, end in zip(starts, ends, strict=True)]
