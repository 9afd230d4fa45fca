"""Score by a metric of order. Each row meets only a few others, so one query does it all."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from sqlsim.routes.scorer import Scorer


class OrderedScorer(Scorer):
    route = "sql"
    entities = 0  # the result is never too large to hold

    def profiles(self) -> pa.Table:
        ratings = self.data.sql("ratings", self.plan)
        return self.db.export(f"SELECT id, count(*) AS joined FROM ({ratings}) GROUP BY id")

    def top(self, k: int | None, ids: pa.ChunkedArray | None = None) -> pa.Table:
        plan = replace(self.plan, k=k)
        if ids is not None:
            self.db.register("wanted", pa.table({"id": ids}))
            plan = replace(plan, seeds="IN (SELECT id FROM wanted)")
        lists = (
            f"SELECT * REPLACE (rank::INTEGER AS rank) FROM ({self.data.sql('neighbours', plan)})"
        )
        return self.db.export(f"{lists} ORDER BY id ASC, rank ASC")

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        yield self.top(None, ids)
