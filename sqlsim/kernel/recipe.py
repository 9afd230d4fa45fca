"""A formula as trees, arranged by how often each part has to be computed."""

from dataclasses import dataclass
from math import inf, prod
from typing import Any, NamedTuple

from sqlsim.kernel.syntax import Call, Tree, may_be_null, names, parse, unsupported
from sqlsim.query.formula import Formula
from sqlsim.query.vocabulary import OF_A_TERM, PROFILE, TOTALS

Named = tuple[tuple[str, Tree], ...]
SUMMARY = ("count", "total", "mean", "lowest", "highest")  # of a group's ratings
RANKED = ("value", "rank()", "count()")  # the last two are windows over a pair's overlap


class ValueRecipe(NamedTuple):
    """A rating's value, from the rating and the traits of its entity (x) and its rater (y)."""

    entity_traits: tuple[Tree, ...]
    rater_traits: tuple[Tree, ...]
    value: Tree


def value_recipe(expression: str) -> ValueRecipe:
    """Raises Unsupported for a value that needs more, such as a window or the biases."""
    [value] = parse(expression)
    _require(value, {"rating", *_summary("entity"), *_summary("rater")})
    of_entity: list[Tree] = []
    of_rater: list[Tree] = []
    value = _hoist(value, "y", _summary("rater"), of_rater)
    value = _hoist(value, "x", _summary("entity"), of_entity)
    return ValueRecipe(tuple(of_entity), tuple(of_rater), value)


@dataclass(frozen=True)
class Recipe:
    """What to compute once for each entity, each shared rater, each pair and each candidate."""

    traits: tuple[Tree, ...]  # of an entity's statistics; steps read them as "x 0", "y 0", ...
    terms: Named
    mirrors: tuple[tuple[str, str], ...]
    steps: Named
    sort_key: Tree
    shift_invariant: bool
    pair_value: Tree = None  # what x and y become, from RANKED

    @classmethod
    def of(cls, formula: Formula) -> "Recipe":
        """Raises Unsupported when the formula has to run as SQL."""
        parts = [*formula.sums.items(), *formula.steps]
        written = (sql for _, sql in parts)
        key, ranked, *trees = parse(formula.sort_key, formula.pair_value or "NULL", *written)
        parsed = [(name.lower(), tree) for (name, _), tree in zip(parts, trees, strict=True)]
        _require(ranked, set(RANKED))
        if formula.pair_value and may_be_null(ranked):
            raise unsupported("a value in an overlap that may be undefined")
        mirror = {name.lower(): other.lower() for name, other in formula.mirrors.items()}
        terms: dict[str, Tree] = {}
        scoring: list[tuple[str, Tree]] = []
        for name, term in parsed[: len(formula.sums)]:
            _require(term, OF_A_TERM)
            terms[name] = term
            if may_be_null(term):  # SQL skips NULL terms, and their sum is NULL when all are
                tally = f"{name} tally"
                terms |= {name: Call("coalesce", (term, 0.0)), tally: Call("is not null", (term,))}
                mirror[tally] = f"{mirror.get(name)} tally"
                scoring.append((name, Call("if", (tally, name, None))))
        if set(mirror) != set(terms) or set(mirror.values()) != set(terms):
            raise unsupported("a sum that has no mirror")

        traits: list[Tree] = []
        known = {"n", *terms}
        for name, step in parsed[len(formula.sums) :]:
            _require(step, {*known, *_profile("x"), *_profile("y")})
            step = _hoist(step, "x", _profile("x"), traits)
            scoring.append((name, _hoist(step, "y", _profile("y"), traits)))
            known.add(name)
        _require("score", known)
        _require(key, {"score"})
        return cls(
            tuple(traits),
            tuple(terms.items()),
            tuple(mirror.items()),
            tuple(scoring),
            key,
            formula.shift_invariant and not formula.pair_value,
            ranked,
        )

    def fits_four_bytes(self, largest: float, overlap: int) -> bool:
        """Whether 4-byte floats are exact for every sum over halves up to `largest`."""
        extents = [(1.0, 1.0), *(_extent(term, max(largest, 1.0)) for _, term in self.terms)]
        return largest < inf and all(size * parts * overlap <= 2**24 for size, parts in extents)


def named(x: list[Any], y: list[Any]) -> dict[str, Any]:
    """Both sides' traits, under the names that a recipe gives them."""
    return {f"{side} {i}": t for side, each in (("x", x), ("y", y)) for i, t in enumerate(each)}


def _hoist(tree: Tree, side: str, statistics: dict[str, str], traits: list[Tree]) -> Tree:
    """Move each part that reads only one side's `statistics` into `traits`."""
    if names(tree) and names(tree) <= set(statistics) and not may_be_null(tree):
        trait = _rename(tree, statistics)
        if trait not in traits:
            traits.append(trait)
        return f"{side} {traits.index(trait)}"
    if isinstance(tree, Call):
        hoisted = (_hoist(argument, side, statistics, traits) for argument in tree.arguments)
        return Call(tree.operator, tuple(hoisted))
    return tree


def _rename(tree: Tree, renamed: dict[str, str]) -> Tree:
    if isinstance(tree, Call):
        return Call(tree.operator, tuple(_rename(argument, renamed) for argument in tree.arguments))
    return renamed.get(tree, tree) if isinstance(tree, str) else tree


def _extent(tree: Tree, largest: float) -> tuple[float, float]:
    """A bound on the size of a term in halves, and into how many parts it divides 1."""
    if isinstance(tree, str):
        return largest, 2.0
    if isinstance(tree, Call) and tree.operator in ("+", "-", "*", "abs", "least", "greatest"):
        sizes, parts = zip(*(_extent(each, largest) for each in tree.arguments), strict=True)
        return (prod(sizes), prod(parts)) if tree.operator == "*" else (sum(sizes), max(parts))
    return inf, inf


def _profile(side: str) -> dict[str, str]:
    return {f"{side}_{name}": name for name in PROFILE} | {name: name for name in TOTALS}


def _summary(side: str) -> dict[str, str]:
    shared = [*TOTALS, *(f"global_{name}" for name in SUMMARY)]
    return {f"{side}_{name}": name for name in SUMMARY} | {name: name for name in shared}


def _require(tree: Tree, known: set[str]) -> None:
    if strangers := names(tree) - known:
        raise unsupported(f"the unknown name {min(strangers)!r}")
