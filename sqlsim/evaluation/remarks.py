"""Say how much an evaluation measured, and what it left out."""

from collections.abc import Iterator

from sqlsim.errors import Option, Part, Remark
from sqlsim.evaluation.quality import Evaluation, Round
from sqlsim.evaluation.trial import Trial


def remarks(
    result: Evaluation, trial: Trial, has_times: bool, too_few: int | None
) -> tuple[Remark, ...]:
    """`too_few` counts the users who span a cut by time, if that ruled one out."""
    sentences = (*_on_the_split(trial, has_times, too_few), *_on_the_test(result, trial))
    return tuple(Remark(*parts) for parts in sentences)


def _on_the_split(trial: Trial, has_times: bool, too_few: int | None) -> Iterator[tuple[Part, ...]]:
    flatters = "A random split flatters metrics, and hides what times are worth."
    if too_few is not None:
        yield (f"Split at random, as too few users span a cut by time: {too_few:,}. {flatters}",)
    elif trial.is_open:
        yield ("Split by time." if has_times else "Split at random, as there are no times.",)
    elif trial.split == "kfold" and has_times:
        yield f"{flatters} Prefer ", Option("split", "time"), "."


def _on_the_test(result: Evaluation, trial: Trial) -> Iterator[tuple[Part, ...]]:
    cuts, *counts = zip(*result.rounds, strict=True)
    total, new = Round(None, *map(sum, counts)), result.new_users
    if cuts[0]:
        yield (f"Cut at {', '.join(map(str, cuts))}. Pairs in the test: {total.pairs:,}.",)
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
    if total.new_items and trial.only != "ratings" and trial.split != "items":
        yield (f"Pairs with a new item, which only attributes can list: {total.new_items:,}.",)
    if total.unseen and any(row.rmse is not None for row in result):
        yield (
            f"Errors include the ratings by a new user or of a new item: {total.unseen:,} of"
            f" {total.pairs:,} ({total.unseen / total.pairs:.0%}).",
        )
