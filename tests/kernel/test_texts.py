"""Text ids are numbered as a Python dict would number them."""

import random
from itertools import pairwise

import pyarrow as pa
import pytest

from sqlsim.kernel import texts


def assert_numbered(column):
    found = texts.encoded(column)
    ids = column.to_pylist()
    assert found.to_pylist() == ids
    assert found.chunks[-1].dictionary.to_pylist() == list(dict.fromkeys(ids))


@pytest.mark.parametrize("longest", [0, 7, 8, 15, texts.LONGEST + 1])
def test_texts_that_differ_only_at_their_ends(longest):
    ids = [b"\0" * size for size in range(longest + 1)]
    ids += [text[:-1] + bytes([last]) for text in ids[1:] for last in (1, len(text), 255)]
    assert_numbered(pa.chunked_array([ids, ids[::-1]], pa.binary()))


@pytest.mark.parametrize("seed", range(4))
def test_a_table_that_grows_across_sliced_and_empty_chunks(seed, monkeypatch):
    monkeypatch.setattr(texts, "BLOCK", 16)
    draw = random.Random(seed)
    ids = pa.array("".join(draw.choices("aé0 ", k=draw.randrange(7))) for _ in range(3000))
    cuts = sorted([0, 5, 5, 3000, *draw.sample(range(3000), 6)])
    assert_numbered(pa.chunked_array(ids[a:b] for a, b in pairwise(cuts)))
