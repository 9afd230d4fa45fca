"""A metric's SQL as named columns that keep their layout and comments, by DuckDB's tokenizer."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from textwrap import dedent
from typing import NamedTuple

import duckdb

from sqlsim.query.vocabulary import KEYWORDS, LAST_COLUMN, TAKEN, Mistake, refuse_strays

COMMENT = re.compile(r"--(.*)|/\*(?s:.*?)\*/")


class Token(NamedTuple):
    word: str
    gap: str  # the space and comments before it
    depth: int  # the brackets that are open after it


class Column(NamedTuple):
    name: str
    tokens: Sequence[Token]

    @property
    def note(self) -> str:
        """The comment above it, without what could end a comment or pass for a parameter."""
        above = " ".join(COMMENT.findall(self.tokens[0].gap.partition("\n")[2]))
        return " ".join(re.sub(r"[^\w ,.()+=<>-]", " ", above.replace("'", "")).split())

    def sql(self, calls: Mapping[str, Callable[[str], str]] = {}) -> str:
        """As it was written, but for `calls`: what to make of a function's argument."""
        text, rest = "", list(self.tokens)
        while rest:
            word, gap, depth = rest.pop(0)
            if word in calls and rest and rest[0].word == "(":
                end = [token.depth for token in rest].index(depth)
                word = calls[word](" ".join(Column("", rest[1:end]).sql().split()))
                del rest[: end + 1]
            text += COMMENT.sub(" ", gap) + word
        return dedent("\n".join(filter(None, map(str.rstrip, text.splitlines())))).strip()


@lru_cache(maxsize=256)
def read(sql: str, custom: bool) -> dict[str, list[Column]]:
    """The columns of each `SELECT ... FROM <stage>`, by stage."""
    stages: dict[str, list[Column]] = {}
    for tokens in _split(_tokenize(sql, custom), ";"):
        match [token.word for token in tokens]:
            case ["select", _, *_, "from", stage] if stage in LAST_COLUMN.keys() - stages:
                stages[stage] = list(map(_column, _split(tokens[1:-2], ",")))
            case _:
                raise Mistake(
                    "Each statement is 'SELECT ... FROM <stage>;', once for each of ratings,"
                    f" overlap and pairs. This one is not: {_one_line(tokens)}",
                    _one_line(tokens[-2:]),
                )
        names = [column.name for column in stages[stage]]
        if names[-1:] != [last := LAST_COLUMN[stage]]:
            raise Mistake(f"The last column from {stage} must be 'AS {last}'.", f"from {stage}")
        for name in names[:-1] if custom else ():
            if name in TAKEN or name.startswith(("sum_", "after_")) or names.count(name) > 1:
                raise Mistake(f"The name {name!r} is taken. Choose another.", f"as {name}")
    return stages


def _tokenize(sql: str, custom: bool) -> list[Token]:
    # DuckDB counts in bytes, and only some versions give comments, so it sees plain ASCII.
    bare = re.sub(r"\s", " ", COMMENT.sub(lambda comment: " " * len(comment[0]), sql))
    refuse_strays(bare.replace(";", " "))
    tokens, end, depth = [], 0, 0
    for start, stop in pairwise([*(start for start, _ in duckdb.tokenize(bare)), len(bare)]):
        word = bare[start:stop].rstrip().lower()
        gap, end = re.sub(r"[^\S\n]", " ", sql[end:start].replace("\t", "    ")), start + len(word)
        depth += word.count("(") - word.count(")")
        if custom and word.isdigit():
            word += ".0"  # some engines would divide whole numbers as integers
        tokens.append(Token(word.upper() if word.upper() in KEYWORDS else word, gap, depth))
    return tokens


def _split(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    runs = groupby(tokens, lambda token: token.word == separator and not token.depth)
    return [list(run) for is_separator, run in runs if not is_separator]


def _column(tokens: Sequence[Token]) -> Column:
    match [token.word for token in tokens]:
        case [_, *_, "as", name] if name.isidentifier() and name not in KEYWORDS:
            return Column(name, tokens[:-2])
    raise Mistake(f"Name this column with AS: {_one_line(tokens)}", _one_line(tokens))


def _one_line(tokens: Sequence[Token]) -> str:
    return " ".join(Column("", tokens).sql().split())
