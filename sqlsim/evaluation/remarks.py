"""Say how much an evaluation measured, and what it left out."""

from collections.abc import Iterator

from sqlsim.errors import Option, Part, Remark
from sqlsim.evaluation.quality import Evaluation, Round
from sqlsim.evaluation.trial import Trial


def remarks(result: Evaluation, trial: Trial, has_times: bool) -> tuple[Remark, ...]:
    return tuple(Remark(*parts) for parts in _sentences(result, trial, has_times))


def _sentences(result: Evaluation, trial: Trial, has_times: bool) -> Iterator[tuple[Part, ...]]:
    cuts, *counts = zip(*result.rounds, strict=True)
    total, new = Round(None, *map(sum, counts)), result.new_users
    if cuts[0]:
        yield (f"Cut at {', '.join(map(str, cuts))}. Pairs in the test: {total.pairs:,}.",)
    elif trial.split == "kfold" and has_times:
        by_time = Option("split", "time")
        yield (
            "A random split flatters metrics, and hides what times are worth. Prefer ",
            by_time,
            ".",
        )
    if total.repeats:
        left_out = f"Pairs left out, as the user had the item before: {total.repeats:,}. "
        yield left_out, Option("repeats", True), " counts them."
    if total.alone:
        yield (f"Baskets left out, as they have one item: {total.alone:,}.",)
    if new:
        scores = ", ".join(f"{row.predictor} {row.ndcg:.4f}" for row in new)
        yield (f"New users left out of the lists: {new[0].users:,}. Their nDCG: {scores}.",)
    if new and not total.users:
        yield (
            "Every user in the test is new. If they are orders, use ",
            Option("split", "basket"),
            ".",
        )
    if total.new_items and trial.only != "ratings":
        yield (f"Pairs with a new item, which no list can have: {total.new_items:,}.",)
    if total.unseen and any(row.rmse is not None for row in result):
        yield (
            f"Errors include the ratings by a new user or of a new item: {total.unseen:,} of"
            f" {total.pairs:,} ({total.unseen / total.pairs:.0%}).",
        )
