"""AUC and average precision where one class is rare: only that class is sorted, and the scores are not copied."""

import math

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints
from rocsweep.data.rows import Rows
from rocsweep.kernels import rare_class
from rocsweep.sorting.tally import RankSums

_SAMPLED_LABELS = 2048
_CELL_BITS = 13
_BINS_PER_KEY = 32
_MOST_IN_WORD = 32  # they are searched one by one


def rank_rare_class(rows: Rows, flip: int, precision: bool) -> tuple[RankSums, tuple[float, float]] | None:
    """The sums, and the positives and negatives. None unless a class is rare and its scores suit an index."""
    size, most = len(rows), min(len(rows) // tuning.INDEXED_RATIO, tuning.MAX_INDEXED_ROWS)
    if rows.weighting.total_weights is not None or not tuning.ONE_RANGE_ROWS < size < 1 << 31:
        return None
    share = rows.labels.take(np.arange(0, size, size // _SAMPLED_LABELS | 1)).mask(slice(None)).mean()
    is_positive = precision or share < 0.5  # average precision needs the rank of each positive
    if (share if is_positive else 1 - share) * size > most:
        return None

    def keys_in(block: slice) -> Ints:
        marks = rows.labels.mask(block)
        keys = np.flatnonzero(marks if is_positive else ~marks)
        rare_class.keys_at(rows.scores[block], keys, flip, keys)
        return keys

    keys = np.concatenate(threads.run_blocks(keys_in, size))
    if not 0 < len(keys) <= 2 * most or (found := _count_slots(rows, flip, keys, precision)) is None:
        return None
    (slots, counts, tie_ends), rare, common = found, len(keys), size - len(keys)
    twice, summed = slots - rare * rare, math.nan  # the pairs in which the rare row is first; its own add up to rare²
    if counts is not None:
        ends = tie_ends.astype(np.int64)
        starts = np.maximum.accumulate(np.arange(rare) * (np.diff(ends, prepend=0) > 0))
        summed = (ends / np.maximum(np.cumsum(counts, dtype=np.int64)[starts + ends], 1)).sum()
    sums = np.array([[(twice if is_positive else 2 * rare * common - twice) / 2], [rare * common], [summed]], float)
    return RankSums(*sums), (float(rare), float(common)) if is_positive else (float(common), float(rare))


def _count_slots(rows: Rows, flip: int, keys: Ints, each: bool) -> tuple[int, Array | None, Array] | None:
    """The sum of all the rows' slots; if asked, the rows in `each` slot; and where each sorted key's tie ends."""
    keys.sort()
    span = int(keys[-1]) - int(keys[0])
    shift = max(span.bit_length() - _CELL_BITS, 0)
    cells, tie_ends = np.zeros((span >> shift) + 1, np.int64), np.empty(len(keys), np.uint32)
    words = np.zeros(rare_class.lay_out_cells(keys, shift, _BINS_PER_KEY, cells) // 32 + 1, np.int64)
    if rare_class.fill_words(keys, cells, shift, words, tie_ends) > _MOST_IN_WORD:
        return None

    def count(share: slice) -> tuple[int, Array | None]:
        scores, counts, total = rows.scores[share], np.zeros(2 * len(keys) + 1, np.uint32) if each else None, 0
        for block in threads.slices(len(scores), 16 * tuning.BLOCK_ROWS):
            if (slots := rare_class.add_slots(scores[block], flip, keys, tie_ends, cells, shift, words, counts)) < 0:
                rows.source.raise_missing()
            total += slots
        return total, counts

    # The counts are whole, so here the split may follow the threads without changing a bit.
    shares = threads.slices(len(rows), -(-len(rows) // threads.get_num_threads()))
    totals, counts = zip(*threads.run(count, shares, rows=len(rows)), strict=True)
    return sum(totals), sum(counts[1:], counts[0]) if each else None, tie_ends
