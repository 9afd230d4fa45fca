"""The caller's own model: a function from training rows to lists."""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyarrow.compute import sort_indices

from sqlsim.errors import Error
from sqlsim.evaluation.entrants import Own
from sqlsim.output.arrow import arrow_table
from sqlsim.output.frame import Frame
from sqlsim.query.plans import Plan
from sqlsim.reading.headers import guess_columns
from sqlsim.results import Recommendation
from sqlsim.source.ids import an_id, each_of
from sqlsim.source.snapshot import Snapshot

ORDERS = (("rank", "ascending"), ("score", "descending"))  # of a data frame that has them
SHAPES = "a dict of each user's items, best first, or rows or a data frame of user and item"


class Training(Frame):
    """A round's training rows: user, item, rating and any time, with repeats merged."""

    def __init__(self, training: Snapshot, asking: Snapshot, n: int) -> None:
        super().__init__(_pairs(training))
        asked = "SELECT DISTINCT user_id FROM test WHERE NOT is_new_user ORDER BY user_id"
        self.users: list[Any] = training.db.export(asked)[0].to_pylist()  # who need a list
        self.n = n  # of this length
        # In a test of baskets those are the users, and this is what each of them holds.
        self.baskets = None if asking is training else Frame(_pairs(asking))


def offer(model: Own, training: Training, asking: Snapshot) -> None:
    """Run it, and leave its lists as offered(user_id, item_id, place)."""
    users, items, db = asking.schema.user, asking.schema.item, asking.db
    lists = model.function(training)
    try:
        pairs = [(users.inward(an_id(u)), items.inward(an_id(i))) for u, i in _listed(lists)]
    except (Error, TypeError, ValueError) as error:
        raise Error(f"The model {model.label} must return {SHAPES}.") from error
    rows = [(*pair, place) for place, pair in enumerate(pairs)]
    db.register("returned", arrow_table(("user_id", "item_id", "place"), rows))
    asking.create("offered", "SELECT user_id, item_id, 0::BIGINT AS place FROM test LIMIT 0")
    db.rows("INSERT INTO offered FROM returned")


def refuse_strangers(model: Own, training: Snapshot, asking: Snapshot) -> None:
    """A matrix's positions, given for ids, would score 0 without a word."""
    offered = asking.db.export("FROM offered")
    for noun, data, known in (("user", asking, "id"), ("item", training, "rater")):
        ids = offered[f"{noun}_id"]
        data.db.register("given_ids", pa.table({"id": ids}))
        ours = f"SELECT {known} FROM copied UNION ALL SELECT {noun}_id FROM test"
        found = f"FROM given_ids WHERE id IN ({ours}) LIMIT 1"
        if offered and not data.db.rows(found):
            raise Error(
                f"The model {model.label} listed no {noun} that is in the training rows."
                " Give ids, and not their positions in a matrix."
            )


def _pairs(data: Snapshot) -> pa.Table:
    time = ', rated_at AS "time"' * bool(data.schema.time)
    rows = data.sql("ratings", Plan("users"))
    return data.db.export(f'SELECT id AS "user", rater AS item, rating{time} FROM ({rows})')


def _listed(lists: Any) -> Iterator[tuple[Any, Any]]:
    """Each (user, item), with a user's best first."""
    if isinstance(lists, Mapping):
        for user, items in lists.items():
            for each in each_of(items):
                yield user, each.item if isinstance(each, Recommendation) else each
    elif hasattr(lists, "columns") and not isinstance(lists, list):
        table = lists.to_arrow() if isinstance(lists, Frame) else pa.table(lists)
        names, (first, second, *_) = guess_columns(table.column_names), table.column_names
        users, items = table[names.get("user", first)], table[names.get("item", second)]
        pairs = list(zip(users.to_pylist(), items.to_pylist(), strict=True))
        order = [each for each in ORDERS if each[0] in table.column_names]
        places = sort_indices(table, order).to_pylist() if order else range(len(pairs))
        yield from (pairs[place] for place in places)
    else:
        yield from ((user, item) for user, item, *_ in lists)
