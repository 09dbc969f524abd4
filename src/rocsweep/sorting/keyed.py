"""Put rows in score order together with their payload: a signed weight, or the row's number."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Ints
from rocsweep.data.rows import Rows
from rocsweep.kernels import checks, keyed, partition
from rocsweep.sorting.partition import Placement, partition_by_group, partition_by_score, raise_changed, sorted_sample

PayloadOf = Callable[[slice], Array]


class Parts(NamedTuple):
    """Rows gathered into parts, not yet in order within them."""

    scores: Array
    payload: Array
    starts: Ints

    def span(self, first: int, end: int) -> "Parts":
        """The parts from `first` up to `end`."""
        rows = slice(self.starts[first], self.starts[end])
        return Parts(self.scores[rows], self.payload[rows], self.starts[first : end + 1] - rows.start)

    def sorted(self, flip: int) -> "Parts":
        """A copy in which each part is in score order. Ties keep their order."""
        packed = np.empty(len(self.scores), np.int64)
        keyed.pack_places(self.scores, flip, self.starts, packed)
        packed.sort()
        scores, payload = np.empty_like(self.scores), np.empty_like(self.payload)
        if keyed.gather_sorted(packed, self.scores, self.payload, flip, scores, payload):
            return Parts(scores, payload, self.starts)
        # Many scores differ only in the bits that packing dropped. Each run that collided is a narrower part.
        packed >>= len(scores).bit_length()
        runs = np.flatnonzero(np.concatenate([[True], packed[1:] != packed[:-1], [True]]))
        if len(scores).bit_length() + len(runs).bit_length() < tuning.MAX_PACKED_BITS:
            return Parts(scores, payload, runs).sorted(flip)._replace(starts=self.starts)
        order = np.lexsort((np.unique(scores, return_inverse=True)[1] ^ flip, packed))
        return Parts(scores[order], payload[order], self.starts)


def signed_weights(rows: Rows) -> PayloadOf:
    """Payload that is each row's weight, negated for negative rows."""

    def payload_of(block: slice) -> Array:
        positive, _, weights = rows.block(block)
        signed = np.empty(len(positive), np.int8 if weights is None else np.float64)
        partition.sign_weights(positive, weights, signed)
        return signed

    return payload_of


def gather_ranges(scores: Array, payload_of: PayloadOf, flip: int, sample: Ints | None = None) -> Parts:
    """Rows gathered into score ranges, the most positive range first."""
    if len(scores) <= tuning.ONE_RANGE_ROWS:
        return Parts(scores, payload_of(slice(0, len(scores))), np.array([0, len(scores)]))
    ranges = partition_by_score(scores, flip, sorted_sample(scores, flip) if sample is None else sample)

    def cells_of(block: slice) -> Array:
        cells = np.empty(block.stop - block.start, np.uint32)
        partition.find_cells(scores[block], ranges.grid, cells)
        return cells

    return _scatter(scores, payload_of, cells_of, ranges.table, ranges.placement)


def gather_groups(scores: Array, payload_of: PayloadOf, codes: Array, groups: int) -> Parts:
    return _scatter(scores, payload_of, lambda block: codes[block], None, partition_by_group(codes, groups))


def _scatter(
    scores: Array, payload_of: PayloadOf, codes_of: PayloadOf, table: Array | None, placement: Placement
) -> Parts:
    scores_out = np.empty(placement.capacity, scores.dtype)
    payload_out = np.empty(placement.capacity, payload_of(slice(0, 0)).dtype)

    def move(block: slice, cursors: Ints) -> None:
        partition.scatter_rows(
            codes_of(block), table, scores[block], payload_of(block), cursors, scores_out, payload_out
        )

    placement.scatter(move)
    return Parts(scores_out[: len(scores)], payload_out[: len(scores)], placement.starts)


def sorted_without_nan(parts: Parts, flip: int) -> Parts:
    """A sweep for the end of a tie would never get past a NaN that was written after the input was checked."""
    parts = parts.sorted(flip)
    if parts.scores.dtype.kind == "f" and checks.count_nan(parts.scores):
        raise_changed()
    return parts


def score_order(scores: Array, flip: int) -> tuple[Array, Array]:
    """The row numbers with the most positive score first, and the scores in that order. No NaN is allowed."""
    dtype = np.uint32 if len(scores) < 2**32 else np.int64
    parts = gather_ranges(scores, lambda block: np.arange(block.start, block.stop, dtype=dtype), flip)
    if len(parts.starts) == 2:
        parts = sorted_without_nan(parts, flip)
        return parts.payload, parts.scores

    def sort_in_place(i: int) -> None:
        part = parts.span(i, i + 1)
        part.scores[:], part.payload[:], _ = sorted_without_nan(part, flip)

    threads.run(sort_in_place, range(len(parts.starts) - 1), rows=len(scores))
    return parts.payload, parts.scores
