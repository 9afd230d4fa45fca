"""As the SQL route, with the kernel doing each large join."""

from collections.abc import Iterator
from dataclasses import replace

from sqlsim.progress import progress
from sqlsim.query.plans import ListPlan, PredictionPlan
from sqlsim.query.renderer import macro
from sqlsim.routes.kernel_scorer import KernelScorer
from sqlsim.routes.sql import SqlRoute


class KernelRoute(SqlRoute):
    name = "kernel"
    scorer_type = KernelScorer

    def lists(self, plan: ListPlan, k: int) -> Iterator[str]:
        from sqlsim.kernel.voting import recommend

        # The kernel only adds up links.
        if plan.has_habits or plan.families or plan.boost or plan.exclude_pairs:
            yield from super().lists(plan, k)
            return
        data, n, sort_key = self.data, int(plan.limit or 0), macro("tied", "score")
        reasons, items, seen = (
            data.export(step, plan) for step in ("user_reasons", "reason_items", "seen_items")
        )
        bonuses = data.export("bonuses", plan) if plan.voting.fills else None
        ids = data.export("reason_ids", plan)["id"] if plan.blends else None
        with progress("Recommending", 1) as advance:
            voted = recommend(
                reasons, items, seen, n, sort_key, data.threads, advance, bonuses, ids
            )
        data.db.register("voted", voted)
        tables = {**plan.tables, "voted_lists": "voted"}
        yield data.sql("recommend_all", replace(plan, tables=tables))

    def _add_opinions(self, table: str, plan: PredictionPlan) -> None:
        from sqlsim.kernel.polling import poll

        data = self.data
        requests, links, known = (
            data.export(step, plan) for step in ("whole_requests", "links", "departures")
        )
        data.db.insert(table, poll(requests, links, known, plan.voters, data.threads))
