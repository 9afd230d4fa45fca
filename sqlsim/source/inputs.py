"""What a model may read: the goal's events, the other kinds as evidence, and the items' words."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlsim.engines.base import NotPortable
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot import Snapshot
from sqlsim.source.words import Words


def checksums(data: Dataset) -> dict[str, str]:
    """Of each input that the rows were located with."""
    found = {"events": data.checksum}
    schema = data.copied_schema if isinstance(data, Snapshot) else data.schema  # merging is slow
    if schema.carries_evidence:
        found["evidence"] = data.db.checksum(data.sql("evidence"))
    if words := data.described if isinstance(data, Snapshot) else Words.of(data):
        found["attributes"] = words.checksum
    return found


def words_of(data: Dataset) -> Dataset | None:
    """(word, item) pairs, with the words as users: a snapshot's own, or in the same database."""
    if isinstance(data, Snapshot):
        return data.words
    return words.in_place() if (words := Words.of(data)) else None


@contextmanager
def words_alone(origin: Dataset) -> Iterator[Dataset]:
    """A snapshot of the words, for a question that needs no events."""
    words = Words.of(origin)
    assert words
    try:
        copy = Snapshot(Dataset(origin.db, words.schema), words.rows())
    except NotPortable:
        yield words.in_place()
    else:
        with closing(copy):
            yield copy
