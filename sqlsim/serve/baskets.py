"""A basket as the caller gives it, written as queries of items and their strengths."""

import json
from collections.abc import Mapping
from enum import Enum
from typing import Any

from sqlsim.errors import Error, Option, unknown
from sqlsim.models.learned.mix import ITSELF, LATEST
from sqlsim.query.kinds import spellings
from sqlsim.serve.links import Links
from sqlsim.source.dataset import Values
from sqlsim.source.filters import amount
from sqlsim.source.given import values_of


def basket_of(links: Links, values: Values, given: Any, in_order: bool) -> dict[str, Any]:
    """The fields of a `ListPlan`. It is ids, or a mapping of ids to weights or kinds of event."""
    data, ids = links.data, links.data.schema.item
    items, is_mapping = ids.all_inward(given), isinstance(given, Mapping)
    if in_order and isinstance(given, set | frozenset):
        raise Error("A set has no order. With ", Option("in_order"), ", give a list.")
    if values.binds and not (is_mapping or in_order) and {*map(type, items)} <= {int, str}:
        return {"basket": data.db.dialect.elements.format(values.add("basket", json.dumps(items)))}

    rows: dict[Any, tuple[float, int]] = {}
    marks = given.values() if is_mapping else [1] * len(items)
    for at, (item, mark) in enumerate(zip(items, marks, strict=True), 1):
        is_kind = isinstance(mark, str | Enum) and links.origin.schema.event
        weight = 1 if is_kind else amount(mark, "A weight in a basket")
        fade = LATEST / (LATEST + len(items) - at) if in_order else 1.0
        rows[item] = weight * fade, _event_number(links, mark) if is_kind else 0
    had = [(item, strength) for item, (strength, event) in rows.items() if event == 0]
    browsed = [(item, strength, event) for item, (strength, event) in rows.items() if event]
    return {
        "basket": values_of(data, had, ids, None),
        "browsed": values_of(data, browsed, ids, None, None) if browsed else None,
    }


def _event_number(links: Links, kind: Any) -> int:
    signals = links.model.voting.signals
    numbers = {each.kind: each.event_number for each in signals if each.link_set == ITSELF}
    numbers |= dict.fromkeys(links.origin.schema.goal, 0)
    if known := [numbers[text] for text in spellings(kind) if text in numbers]:
        return known[0]
    raise unknown("kind of event", spellings(kind)[0], numbers, " in this model")
