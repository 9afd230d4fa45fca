"""How much each signal counts, chosen by the lists that they make together for held-out pairs."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sqlsim.models.learned.choosing import FEWEST_USERS, LISTED
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.links import KEPT, Links, among, joined
from sqlsim.models.learned.mix import FOLLOWS, HIDDEN, ITSELF, LATEST, TOGETHER, Mix
from sqlsim.models.learned.settings import Settings
from sqlsim.models.learned.signals import Signals
from sqlsim.models.learned.sums import Sparse, ranges

STRENGTHS = (0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2, 4, 8)
LADDERS = {
    "boost": (0, 0.5, 1),
    "blend": (0, 0.1, 0.3, 1, 3),
    "returns": (HIDDEN, 0, 0.1, 0.3, 1, 2, 4, 8, 16),
    "worth": STRENGTHS[1:8],
    "conversion": (0, 0.25, 0.5, 1),
    "follows": STRENGTHS,
    "alike": STRENGTHS[:8],
    "novelty": STRENGTHS[2:6],
}
ROUNDS = 2
CLEARLY, SOMEWHAT = 2, 0.5  # standard errors. The best of many steps is partly luck
MOST_QUESTIONS, MOST_VOTES, SOME_QUESTIONS = 4_000, 3_000_000, 200  # which bound the cost
SHORTLIST, TRENDING = 80, 20  # items for each question, among which any mix finds its best
FAINT = 0.05  # of a signal's best total for a question: less puts no item on the shortlist
ENOUGH_TO_DROP = 500  # questions, in which a kind of event that does no good has had its chance


class Questions(NamedTuple):
    """What users are known to have, and what they went on to take, by the question's number.

    User u's question 2u is asked at the cut, and 2u + 1 just before their last pair.
    """

    known: History
    wanted: History


def questions_of(past: History, held: History) -> Questions | None:
    def asked(history: History, turn: int) -> History:
        return replace(history, users=2 * history.users + turn)

    future = held.of_goal()
    known, wanted = [asked(past[np.isin(past.users, future.users)], 0)], [asked(future, 0)]
    if held.moments is not None and future.moments is not None:
        last = np.zeros(held.users.max() + 1, np.int32)
        np.maximum.at(last, future.users, future.moments)
        since = held[held.moments < last[held.users]]
        ending = held[(held.moments == last[held.users]) & held.has(0)]
        ending = ending[np.isin(ending.users, since.users)]
        known += [asked(past[np.isin(past.users, since.users)], 1), asked(since, 1)]
        wanted += [asked(ending.of_goal(), 1)]
        if ending.kinds is not None:  # what is taken was looked at first
            known += [asked(replace(ending, kinds=ending.kinds & ~1)[ending.kinds > 1], 1)]
    questions = Questions(History.joined(known), History.joined(wanted))
    answerable = np.intersect1d(questions.known.users, questions.wanted.users)
    return questions if len(answerable) >= FEWEST_USERS else None


def choose_mix(trial: "MixTrial", start: Mix) -> Mix:
    """Move one number at a time to its best step, if the lists are then clearly better.

    Questions at the cut have a veto, so that the next item is not bought with the later ones.
    """
    best, gains = start, lru_cache(None)(trial.gains)

    def is_safe(mix: Mix) -> bool:
        return not _is_clear((gains(start) - gains(mix))[trial.at_cut], SOMEWHAT)

    for name, kind in [*start.numbers(LADDERS)] * ROUNDS:
        steps = filter(is_safe, (best.having(name, kind, step) for step in LADDERS[name]))
        top = max(steps, key=lambda mix: round(gains(mix).mean(), 12), default=best)
        best = top if _is_clear(gains(top) - gains(best), CLEARLY) else best
    for at, each in enumerate(best.kinds if len(trial.ideal) >= ENOUGH_TO_DROP else ()):
        without = best.having("worth", at, 0).having("returns", at, min(each.returns, 0))
        best = best if _is_clear(gains(best) - gains(without), SOMEWHAT) else without
    return best


def _is_clear(gained: Array, errors: float) -> bool:
    return bool(len(gained) and gained.mean() > errors * gained.std() / np.sqrt(len(gained)))


class MixTrial:
    """Each question's votes under each signal, for a shortlist of the whole catalogue."""

    def __init__(
        self,
        signals: Signals,
        questions: Questions,
        settings: Settings,
        mix: Mix,
        rise: Array,
        bonus: Array,
    ) -> None:
        links = _link_sets(signals, mix)
        numbers = _affordable(questions, links)
        known, wanted = (each[np.isin(each.users, numbers)] for each in questions)
        has, wants = (
            Links(numbers.searchsorted(each.users), each.voters, each.amounts(settings, lesser=1))
            for each in (known, wanted)
        )
        self.parts = [part for part in mix.parts() if part[0] in links]
        owned, totals = has.keys()[known.has(0)], []
        for link_set, event in self.parts:
            memory = LATEST if link_set == FOLLOWS else settings.memory
            voters = has.times(memory / (memory + known.newer) if memory else 1)
            voters = voters.where(known.has(event) & (known.has(0) == (event == 0)))
            votes = _votes(voters, links[link_set]).summed()
            totals.append(votes.where(~among(votes.keys(), owned)))

        trending = np.argsort(-bonus.astype(np.float32), kind="stable")[:TRENDING]
        everyone = np.repeat(np.arange(len(numbers)), len(trending))
        trends = Links(everyone, np.tile(trending, len(numbers)), np.ones(len(everyone)))
        shares = [each.times(1 / each.highest(len(numbers))[each.sources]) for each in totals]
        listed = joined(trends, *(each.where(each.scores > FAINT) for each in shares)).summed()
        listed = listed.where(~among(listed.keys(), owned)).best(SHORTLIST)
        keys, places = listed.keys(), listed.places()

        def grid(values: Array) -> Array:
            cells = np.zeros((len(numbers), SHORTLIST), values.dtype)
            cells[listed.sources, places] = values
            return cells

        self.signals, self.at_cut, self.items = signals, numbers % 2 == 0, grid(listed.targets)
        self.votes = [grid(_looked_up(keys, each)) for each in totals]
        self.rise, self.bonus, self.unused = rise, bonus[self.items], ~grid(keys >= 0)
        self.met = [grid(among(keys, has.keys()[known.has(e + 1)])) for e in range(len(mix.kinds))]
        is_wanted = grid(among(keys, wants.keys()))
        self.asked = np.flatnonzero(is_wanted.any(axis=1))  # no mix gains anything for the others
        self.wanted = np.nonzero(is_wanted[self.asked])
        self.discounts = 1 / np.log2(np.arange(LISTED) + 2)
        self.ideal = self.discounts.cumsum()[np.bincount(wants.sources).clip(max=LISTED) - 1]

    def gains(self, mix: Mix) -> Array:
        """Each question's nDCG."""
        asked, rows, places = self.asked, *self.wanted
        items, totals = self.items[asked], np.zeros((len(asked), SHORTLIST))
        conversion = self.signals.conversion(mix.conversion or 0)[items]
        for (link_set, event), votes in zip(self.parts, self.votes, strict=True):
            if strength := mix.strength(link_set, event):
                totals += strength * votes[asked] * (1 if link_set == ITSELF else conversion)
        boost, blend = (1 if each is None else each for each in (mix.boost, mix.blend))
        totals *= (self.rise**boost * (mix.novelty or 1) ** self.signals.newness)[items]
        totals += max(blend, 1e-9) * self.bonus[asked]
        totals[self.unused[asked]] = -np.inf
        for kind, met in zip(mix.kinds, self.met, strict=True):
            totals[met[asked] & (kind.returns == HIDDEN)] = -np.inf
        own = totals[rows, places]
        ranks = (totals[rows] >= own[:, None] * (1 - 1e-9)).sum(axis=1) - 1
        hits = (ranks < LISTED) & (own > -np.inf)
        gains = np.bincount(asked[rows[hits]], self.discounts[ranks[hits]], len(self.ideal))
        return np.asarray(gains / self.ideal)


def _link_sets(signals: Signals, mix: Mix) -> dict[int, Sparse]:
    sets = {TOGETHER: joined(signals.weights.best(2 * KEPT), *signals.new_links(2 * KEPT))}
    sets |= {link_set: signals.further(link_set) for link_set in mix.link_sets() - {TOGETHER}}
    return {name: Sparse.of(signals.history.size, *links) for name, links in sets.items()}


def _affordable(questions: Questions, links: dict[int, Sparse]) -> Array:
    """The numbers of an even sample of the questions."""
    known, wanted = questions
    numbers = np.intersect1d(known.users, wanted.users)
    reach = np.sum([np.diff(each.starts) for each in links.values()], axis=0)
    votes = np.bincount(known.users, reach[known.voters])[numbers].mean()
    count = min(len(numbers), MOST_QUESTIONS, max(int(MOST_VOTES / (votes + 1)), SOME_QUESTIONS))
    return numbers[np.arange(count) * len(numbers) // count]


def _votes(voters: Links, links: Sparse) -> Links:
    firsts = links.starts[voters.targets]
    lengths = links.starts[voters.targets + 1] - firsts
    entries = ranges(firsts, lengths)
    scores = np.repeat(voters.scores, lengths) * links.values[entries]
    return Links(np.repeat(voters.sources, lengths), links.columns[entries], scores)


def _looked_up(wanted: Array, totals: Links) -> Array:
    """0 for a key that is missing."""
    keys = np.append(totals.keys(), np.iinfo(np.int64).max)
    at = keys.searchsorted(wanted)
    return np.where(keys[at] == wanted, np.append(totals.scores, 0)[at], 0)
