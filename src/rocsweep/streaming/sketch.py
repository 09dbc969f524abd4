"""Scores in bounded memory: the weight of each class within ranges of scores that adapt to the data.

The ranges are nodes of the binary tree over the scores' 64-bit keys, as in a q-digest. Coarsening joins the
subtrees that hold the smallest share of the two classes, so the ranges are narrow wherever the scores crowd. New
rows in a range that has grown heavy get finer nodes inside it, which is how the sketch follows a drift. No row
ever leaves a range that holds its score, and that is all that the bounds rest on.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.schema import converted
from rocsweep.kernels import sketch as kernels
from rocsweep.summaries.sums import WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

NODE_BYTES = 25
_SPANS = np.array([(1 << level) - 1 for level in range(65)], np.uint64)


class Sketch(NamedTuple):
    keyed_as: str  # the dtype whose keys these are: float64, int64 or uint64
    lows: Array  # the first key of each node
    levels: Array  # a node covers 2 ** level keys
    weights: Floats  # by class (negative, positive) and node

    @classmethod
    def of_tally(cls, tally: WeightedTally, keyed_as: str | None = None) -> list["Sketch"]:
        """One for each segment, with a node for each score, so that nothing is lost yet."""
        dtype = tally.scores.dtype
        keyed_as = keyed_as or (dtype.name if dtype.itemsize == 8 else "float64")  # which holds all narrower scores
        lows, levels, weights = (
            np.empty(len(tally.scores), np.uint64),
            np.zeros(len(tally.scores), np.uint8),
            tally.sums.weights,
        )
        kernels.unsigned_keys(converted(tally.scores, np.dtype(keyed_as)), lows)
        return [cls(keyed_as, lows[a:b], levels[a:b], weights[:, a:b]) for a, b in pairwise(tally.starts)]

    @classmethod
    def restored(cls, state: Any) -> "Sketch":
        sketch = cls(**state)
        found = [(array.shape, array.dtype.name) for array in sketch[1:]]
        size = len(sketch.lows)
        if found != [((size,), "uint64"), ((size,), "uint8"), ((2, size), "float64")] or sketch.levels.max() > 64:
            raise ValueError("the arrays of the sketch do not fit together")
        return sketch

    @property
    def nbytes(self) -> int:
        return NODE_BYTES * len(self.lows)

    def require_keys_for(self, dtype: np.dtype[Any]) -> None:
        """NumPy calls a cast from 64-bit integers to floats safe, but it rounds them."""
        if not np.can_cast(dtype, self.keyed_as) or (dtype.itemsize == 8 and dtype.name != self.keyed_as):
            _raise_other_keys(self.keyed_as, dtype.name)

    def _nodes(self) -> kernels.Nodes:
        return self.lows, _SPANS.take(self.levels), self.weights[0], self.weights[1]

    def merged(self, other: "Sketch", most: int) -> "Sketch":
        """Both, in `most` nodes or fewer."""
        if other.keyed_as != self.keyed_as:
            _raise_other_keys(self.keyed_as, other.keyed_as)
        totals = self.weights.sum(axis=1) + other.weights.sum(axis=1)
        scales = 1 / np.maximum(totals, 1e-300)  # each class has a share of 1, however rare it is
        capacity = len(self.lows) + len(other.lows)
        (lows, spans), weights = np.empty((2, capacity), np.uint64), np.empty((2, capacity))
        nodes = lows, spans, weights[0], weights[1]
        # Taking rows into the nodes that would be joined again anyway spares most of the work below.
        light = float(totals @ scales) * 1.5 / most
        size = kernels.merge_nodes(self._nodes(), other._nodes(), (scales[0], scales[1]), light, nodes)
        if size > most:
            joints, shares, before = np.empty(size - 1, np.uint64), np.empty(size - 1), np.zeros(size + 1)
            np.cumsum(weights[0, :size] * scales[0] + weights[1, :size] * scales[1], out=before[1:])
            kernels.joint_spans(lows, spans, joints)
            kernels.joint_shares(joints, before, np.empty(size, np.int64), np.empty(size, np.int64), shares)
            limit = np.partition(shares, size - most - 1)[size - most - 1]
            size = kernels.dissolve_joints(nodes, joints, shares, limit)
        return Sketch(self.keyed_as, lows[:size].copy(), np.bitwise_count(spans[:size]), weights[:, :size].copy())

    def within(self, most: int) -> "Sketch":
        """In `most` nodes or fewer."""
        return Sketch(self.keyed_as, self.lows[:0], self.levels[:0], np.empty((2, 0))).merged(self, most)

    def centres(self) -> WeightedTally:
        """Scores that the rows could have had, as keys: the middle of each one's range."""
        keys, places = np.unique(self.lows | _SPANS[self.levels] >> np.uint64(1), return_inverse=True)
        return WeightedTally(keys, WeightSums(self.weights).regrouped(places, len(keys)), np.array([0, len(keys)]))

    def bounds(self, higher_is_positive: bool) -> Floats:
        """For AUC and then average precision, the least and the greatest value that the rows can have."""
        first, last = self.lows, self.lows | _SPANS[self.levels]
        if higher_is_positive:
            first, last = ~last, ~first  # the most positive key comes first
        negative, positive = self.weights

        def weight_up_to(ends: Array, limits: Array, side: Any = "right") -> Floats:
            order = np.argsort(ends)
            running = np.cumsum(np.pad(self.weights[:, order], [(0, 0), (1, 0)]), axis=1)
            return running[:, ends[order].searchsorted(limits, side)]

        # At or before every row of a node, and at or before some row of it.
        (least_fp, least_tp), (most_fp, most_tp) = weight_up_to(last, first), weight_up_to(first, last)
        one_score = self.levels == 0
        tied = one_score * positive / 2
        with np.errstate(invalid="ignore"):
            ahead = np.array([weight_up_to(last, first, "left")[1] + tied, most_tp - tied]) / positive.sum()
            # Within a range, tp grows from `least_tp` by the range's own positives. Precision is concave in tp,
            # so it lies above the chord.
            ends = [
                np.where(most_fp > 0, tp / (tp + most_fp), 1) for tp in (least_tp, least_tp + ~one_score * positive)
            ]
            precision = np.array([(ends[0] + ends[1]) / 2, np.where(positive > 0, most_tp / (most_tp + least_fp), 0)])
            return np.array(
                [
                    (ahead * (negative / negative.sum())).sum(axis=1),
                    (precision * (positive / positive.sum())).sum(axis=1),
                ]
            )


def _raise_other_keys(first: str, second: str) -> None:
    raise TypeError(
        f"y_score must keep to one dtype once it is coarsened, if that is of 64-bit integers, but {second} "
        f"scores cannot join those kept as {first}. Convert every batch to one dtype."
    )
