"""Number text ids. Arrow's own encoder waits on memory for each row, and takes twice as long.

Each text is packed into a few whole words, so that a look-up is two reads which can be asked for
well ahead. Texts are told apart by all of their bytes, never by their hashes alone.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.kernel.native import AHEAD, at, compiled, helper, prefetch

LONGEST = 127  # bytes: every text takes the room of the longest
BLOCK = 32_768  # rows, which stay in the cache from packing to look-up
MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
FREE = -1


def encoded(column: Any) -> Any:
    """A chunked column as codes into a dictionary, which is whole in its last chunk."""
    is_text = column.type in (pa.string(), pa.binary()) and len(column)
    longest = pc.max(pc.binary_length(column)).as_py() if is_text else None
    if longest is None or longest > LONGEST:
        return column.dictionary_encode()
    table, codes, done, firsts = _Table(longest // 8 + 1), np.empty(len(column), np.int32), 0, []
    for texts in (batch[0] for batch in pa.table([column], [""]).to_batches(BLOCK) if batch):
        if len(new := table.add(texts, codes[done : done + len(texts)])):
            firsts.append(texts.take(new))
        done += len(texts)
    return pa.chunked_array(
        [pa.DictionaryArray.from_arrays(codes, pa.concat_arrays(firsts), safe=False)]
    )


class _Table:
    """Open addressing. A slot holds a code, and `known` holds each code's key."""

    def __init__(self, width: int) -> None:
        self.words = (0,) * width  # Numba knows a tuple's length, and so unrolls the loops
        self.known, self.size = np.empty((0, width), np.uint64), 0

    def add(self, texts: Any, codes: Any) -> Any:
        """Fill in each text's code, and give the rows of those that are new."""
        if self.size + len(texts) > len(self.known):
            kept, room = self.known[: self.size], 4 * max(len(self.known), BLOCK // 2)
            self.known, self.size = np.empty((room, len(self.words)), np.uint64), 0
            self.slots = np.full(2 * room, FREE, np.int32)
            self._look_up(kept, np.empty(len(kept), np.int32))
        return self._look_up(self._packed(texts), codes)

    def _packed(self, texts: Any) -> Any:
        """A key for each text: its bytes, then zeros, and its length in the last byte."""
        _, offsets, data = texts.buffers()
        ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
        padded = b"".join([data[ends[0] : ends[-1]], bytes(8 * len(self.words))])
        keys = np.empty((len(texts), len(self.words)), np.uint64)
        _pack(self.words, ends, np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,)), keys)
        return keys

    def _look_up(self, keys: Any, codes: Any) -> Any:
        new = np.empty(len(keys), np.int32)
        _hash(self.words, keys, len(self.slots), codes)
        count = _find(self.words, keys, self.slots, self.known, self.size, codes, new)
        self.size += count
        return new[:count]


@compiled
def _pack(words: tuple[int, ...], ends: Any, from_each_byte: Any, keys: Any) -> None:
    for row in range(len(keys)):
        start, length = ends[row] - ends[0], ends[row + 1] - ends[row]
        for word in range(len(words)):
            kept = MASKS[np.uint64(min(max(length - 8 * word, 0), 8))]
            keys[row, word] = from_each_byte[np.uint64(start + 8 * word)] & kept
        keys[row, len(words) - 1] |= np.uint64(length) << np.uint64(56)


@compiled
def _hash(words: tuple[int, ...], keys: Any, slots: int, homes: Any) -> None:
    for row in range(len(keys)):
        mixed = np.uint64(0)
        for word in range(len(words)):
            mixed = mix(mixed ^ keys[row, word])
        homes[row] = mix(mixed) >> np.uint64(32) & np.uint64(slots - 1)


@compiled
def _find(
    words: tuple[int, ...], keys: Any, slots: Any, known: Any, size: int, codes: Any, new: Any
) -> int:
    """Turn each key's home slot, in `codes`, into its code. Add and count those that are new."""
    count, last = 0, len(keys) - 1
    for row in range(len(keys)):
        prefetch(at(slots, codes[np.uint64(min(row + 2 * AHEAD, last))]))
        prefetch(at(known, slots[np.uint64(codes[np.uint64(min(row + AHEAD, last))])]))
        slot = np.uint64(codes[row])
        while slots[slot] != FREE:
            differences = np.uint64(0)
            for word in range(len(words)):
                differences |= known[np.uint64(slots[slot]), word] ^ keys[row, word]
            if not differences:
                break
            slot = np.uint64((slot + np.uint64(1)) & np.uint64(len(slots) - 1))
        else:
            for word in range(len(words)):
                known[size + count, word] = keys[row, word]
            slots[slot], new[count] = size + count, row
            count += 1
        codes[row] = slots[slot]
    return count


@helper
def mix(bits: Any) -> Any:
    return (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
