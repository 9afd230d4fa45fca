"""Train each model on a round's training rows, and measure it beside predictors that need none."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import cast

from sqlsim.build.fitting import FittedLinks, fit
from sqlsim.errors import Error, Option
from sqlsim.evaluation.entrants import Entrant, Own
from sqlsim.evaluation.own import Training, offer, refuse_strangers
from sqlsim.evaluation.quality import Evaluation
from sqlsim.evaluation.remarks import remarks
from sqlsim.evaluation.splits import Division, divisions, settled
from sqlsim.evaluation.tally import Key, Tally, query
from sqlsim.evaluation.timeline import make_timeline
from sqlsim.evaluation.trial import Trial
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.models.metric.definition import define
from sqlsim.output.frame import Frame
from sqlsim.progress import progress
from sqlsim.query.plans import ListPlan, PredictionPlan
from sqlsim.results import Rows
from sqlsim.routes.choosing import for_many
from sqlsim.routes.database import Blocks, Route
from sqlsim.routes.sql import SqlRoute
from sqlsim.serve.lists import Request, all_lists
from sqlsim.serve.predictions import prediction_plan
from sqlsim.source.checks import require_ratings
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import Filters
from sqlsim.source.snapshot_cache import snapshot_of
from sqlsim.source.times import refuse_unordered_times

KNOWN_USERS = "IN (SELECT user_id FROM test WHERE NOT is_new_user)"
TEST = 'SELECT user_id AS "user", item_id AS item, rating FROM test ORDER BY ALL'


def evaluate(here: Dataset, entrants: Sequence[Entrant | Own], trial: Trial) -> Evaluation:
    _check(here, entrants, trial)
    if among := Filters.of(here, "items", trial.among, None).among:
        trial = replace(trial, among=among.found())
    parts = []
    known, new, extents = Tally(), Tally(), []
    with snapshot_of(here) as data, ExitStack() as stack:
        if not data:
            refuse_unordered_times(here)
            raise Error(
                "Evaluation copies the ratings into this process, which these cannot be. Load a"
                " sample of them, with ids of one type and times of one type."
            )
        timeline = make_timeline(data, needs_dates=trial.split != "kfold")
        trial, too_few = settled(data, timeline, trial)
        advance = stack.enter_context(progress("Evaluating", trial.rounds * len(entrants)))
        for turn, division in enumerate(divisions(data, timeline, trial), 1):
            measurer = _Measurer(division, trial, turn, known, new)
            for entrant in entrants:
                if isinstance(entrant, Own):
                    measurer.own(entrant)
                else:
                    measurer.model(entrant)
                advance(1)
            measurer.baselines()
            extents.append(division.extent)
            parts.append((measurer.given, Frame(division.training.db.export(TEST))))
        result = known.evaluation(data.db, here.schema.user)
        result.new_users = new.evaluation(data.db, here.schema.user) if new else None
    result.split, result.rounds = trial.split, Rows(extents[0]._fields, extents)
    result._parts = parts
    result.remarks = remarks(result, trial, bool(timeline.schema.time), too_few)
    return result


def _check(here: Dataset, entrants: Sequence[Entrant | Own], trial: Trial) -> None:
    models = [each.model for each in entrants if isinstance(each, Entrant)]
    if trial.only == "ratings":
        require_ratings(here)
        if len(models) < len(entrants):
            raise Error("A model of your own gives lists. Leave out ", Option("only"), ".")
        if any(not each.formula for each in models):
            raise Error("The recommender predicts no ratings. Leave out ", Option("only"), ".")
    if trial.split == "basket" and any(each.of != "items" for each in models):
        raise Error("A basket has no similar users. Use ", Option("of", "items"), ".")


class _Measurer:
    """Of one round."""

    def __init__(self, division: Division, trial: Trial, turn: int, known: Tally, new: Tally):
        self.training, self.asking, self.extent = division
        self.trial, self.turn, self.known, self.new = trial, turn, known, new
        has_ratings = self.training.schema.kind == "ratings" and trial.split != "basket"
        self.rates, self.lists = has_ratings and trial.only != "lists", trial.only != "ratings"
        if self.lists:
            self.training.create("surprise", self.training.sql("evaluate.surprise"))
            self.training.create("grouped", self.training.sql("evaluate.grouped"))
        self.given = Training(self.training, self.asking, trial.n)
        among, _ = Filters.of(self.asking, "items", trial.among, None).on(self.asking)
        self.asked = ListPlan(
            users=KNOWN_USERS, limit=str(trial.n), repeats=trial.repeats, among=among
        )

    def own(self, entrant: Own) -> None:
        self.known.enter(key := (entrant.label, None))
        if self.extent.users:
            offer(entrant, self.given, self.asking)
            refuse_strangers(entrant, self.training, self.asking)
            self._lists(self.known, key, [self.asking.sql("evaluate.own_lists", self.asked)])

    def model(self, entrant: Entrant) -> None:
        label, model, ks = entrant
        with for_many(self.training, model.of, model.formula) as route:
            for k in ks:
                self.known.enter((label, k))
            if self.rates and model.formula:
                plans = {(label, k): prediction_plan(model, self.trial.method, k) for k in ks}
                self._errors(plans, partial(route.all_neighbours, model), cast(SqlRoute, route))
            if self.lists and self.extent.users:
                self._voted(entrant, route)

    def _voted(self, entrant: Entrant, route: Route) -> None:
        """The neighbours are found once, at the largest k."""
        label, model, ks = entrant
        depths = {k: model.k or k or STORED_K for k in ks}
        request = Request(self.trial.n, among=self.trial.among, repeats=self.trial.repeats)
        with (
            fit(route, model, max(depths.values())) as fitted,
            for_many(self.asking, model.of, None) as asked,
        ):
            db = self.asking.db
            db.register("fitted_links", fitted.links)
            if self.trial.split == "basket":
                db.register("fitted_items", fitted.items)
                fitted = fitted._replace(items=db.export(query("basket_items")))
            for k, depth in depths.items():
                best = db.export(f"FROM fitted_links WHERE rank <= {depth}")
                links = FittedLinks(self.asking, asked, fitted._replace(links=best), depth)
                self._lists(self.known, (label, k), all_lists(links, request, KNOWN_USERS))

    def baselines(self) -> None:
        training, asking, asked = self.training, self.asking, self.asked
        if self.rates:
            plan = prediction_plan(define("cosine", "items", "ratings", {}))
            self._errors({("baseline", None): plan}, lambda seeds: (), SqlRoute(training))
        if not self.lists:
            return
        rankings = {"popular": "popularity"}
        rankings |= {"trending": "evaluate.trending"} if training.schema.time else {}
        for label, file in rankings.items():
            asking.db.register("ranking", training.export(file, liked=-1e100))
            ranked = replace(asked, tables={"items": "ranking"})
            self._lists(self.known, (label, None), [asking.sql("evaluate.same_lists", ranked)])
            if self.extent.new_users:
                self._lists(self.new, (label, None), [asking.sql("evaluate.new_users", ranked)])
        if self.trial.repeats and training.schema.time:
            again = training.events().sql("evaluate.again", asked)
            self._lists(self.known, ("again", None), [again])

    def _errors(self, plans: dict[Key, PredictionPlan], blocks: Blocks, route: SqlRoute) -> None:
        training, of = self.training, next(iter(plans.values())).of
        pair = "user_id, item_id" if of == "users" else "item_id, user_id"
        training.create("requests", f"FROM (SELECT {pair} FROM test) AS pairs (id, rater)")
        for key, predictions in zip(plans, route.predicted(blocks, *plans.values()), strict=True):
            training.create("predicted", predictions)
            self.known.add(key, self.turn, training.db.export(query("rating_errors")))

    def _lists(self, tally: Tally, key: Key, blocks: Iterable[str]) -> None:
        db, ranks = self.training.db, "SELECT user_id, item_id, rank FROM ({})"
        db.register("recommended", SqlRoute(self.asking).result(map(ranks.format, blocks)))
        tally.lists[key].append(Frame(db.export(query("kept_lists", turn=self.turn))))
        measures = query("list_measures", n=self.trial.n, new_users=tally is self.new)
        tally.add(key, self.turn, db.export(measures))
