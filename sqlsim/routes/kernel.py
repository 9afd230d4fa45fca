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
        from sqlsim.kernel.voting import Ballot, recommend

        data, n, sort_key = self.data, int(plan.limit or 0), macro("tied", "score")
        needs: dict[str, object] = {"item_boosts": plan.boost, "item_families": plan.families}
        needs |= dict.fromkeys(("bonuses", "reason_ids"), plan.voting.fills)
        steps = {step: data.export(step, plan) for step in Ballot._fields if needs.get(step, True)}
        with progress("Recommending", 1) as advance:
            voted = recommend(Ballot(**steps), n, sort_key, data.threads, advance)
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
