"""Scores in bounded memory: the weight of each class within ranges of scores that adapt to the data.

The ranges are nodes of the binary tree over the scores' 64-bit keys, as in a q-digest. Coarsening joins the
subtrees that hold the smallest share of the two classes, so the ranges are narrow wherever the scores crowd. New
rows in a range that has grown heavy get finer nodes inside it, which is how the sketch follows a drift. No row
ever leaves a range that holds its score, and that is all that the bounds rest on.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.schema import converted
from rocsweep.kernels import sketch as kernels
from rocsweep.summaries.sums import WeightSums, ignore_float_errors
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
        if found != [((size,), "uint64"), ((size,), "uint8"), ((2, size), "float64")] or (sketch.levels > 64).any():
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
        if not len(other.lows) and len(self.lows) <= most:
            return self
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

    @classmethod
    def joined(cls, keyed_as: str, parts: Sequence["Sketch"]) -> "Sketch":
        """All the nodes of any number of sketches."""
        if len(parts) < 2:
            return parts[0] if parts else cls(keyed_as, np.empty(0, np.uint64), np.empty(0, np.uint8), np.empty((2, 0)))
        lows, levels, weights = (np.concatenate([part[i] for part in parts], axis=-1) for i in (1, 2, 3))
        order = np.lexsort((~levels, lows))
        return cls(keyed_as, lows[order], levels[order], weights.take(order, axis=1))

    def _tally(self, negatives_at: Array, positives_at: Array) -> WeightedTally:
        """With the rows of each node at these scores."""
        held = np.flatnonzero(self.weights)
        scores, places = np.unique(np.concatenate([negatives_at, positives_at])[held], return_inverse=True)
        sums = np.bincount(places + (held >= len(self.lows)) * len(scores), self.weights.ravel()[held], 2 * len(scores))
        return WeightedTally(scores, WeightSums(sums.reshape(2, -1).astype(float)), np.array([0, len(scores)]))

    def centres(self, within_unit: bool) -> WeightedTally:
        """Scores that the rows could have had: the middle of each one's range."""
        keys, top = self.lows | _SPANS[self.levels] >> np.uint64(1), np.uint64(1 << 63)
        if self.keyed_as != "float64":
            scores = keys if self.keyed_as == "uint64" else (keys ^ top).view(np.int64)
        else:
            limits = np.empty(2, np.uint64)
            kernels.unsigned_keys(np.array([0.0, 1.0] if within_unit else [-np.inf, np.inf]), limits)
            keys = keys.clip(*limits)
            scores = np.where(keys >= top, keys ^ top, ~keys).view(np.float64)
        return self._tally(scores, scores)

    def extreme(self, positives_high: bool) -> WeightedTally:
        """By key, with the positives at one end of their ranges and the negatives at the other."""
        ends = self.lows, self.lows | _SPANS[self.levels]
        return self._tally(*(ends if positives_high else ends[::-1]))

    def straddling_share(self) -> float:
        """The largest share of a class whose ranges any one threshold can cut."""
        wide = self.levels > 0
        lows, highs = self.lows[wide], (self.lows | _SPANS[self.levels])[wide]
        shares, order = self.weights[:, wide] / self.weights.sum(axis=1, keepdims=True).clip(1e-300), np.argsort(highs)
        passed = np.pad(shares[:, order].cumsum(axis=1), [(0, 0), (1, 0)])[:, highs[order].searchsorted(lows)]
        return float((shares.cumsum(axis=1) - passed).max(initial=0))

    @ignore_float_errors()
    def precision_bounds(self, higher_is_positive: bool) -> Floats:
        """The least and the greatest sum over the positives: of the precision at their scores, and of that above."""
        first, last = self.lows, self.lows | _SPANS[self.levels]
        if higher_is_positive:
            first, last = ~last, ~first  # the most positive key comes first

        def weight_up_to(ends: Array, limits: Array) -> list[Floats]:
            order, running = np.argsort(ends), np.zeros((2, len(ends) + 1))
            np.cumsum(self.weights[:, order], axis=1, out=running[:, 1:])
            return [running[:, ends[order].searchsorted(limits, side)] for side in ("right", "left")]

        def precision(tp: Floats, fp: Floats) -> Floats:
            return np.where(fp > 0, tp / (tp + fp), 1.0)

        # At or before, and then strictly before: every row of a node, and some row of it.
        (least, least_above), (most, most_above) = weight_up_to(last, first), weight_up_to(first, last)
        positive = self.weights[1]
        # Within a range, tp grows from its least by the range's own positives. Precision is concave in tp, so it
        # lies above the chord.
        chord = (precision(least[1], most[0]) + precision(least[1] + (self.levels > 0) * positive, most[0])) / 2
        above = precision(least_above[1], most_above[0]), precision(most_above[1], least_above[0])
        return np.asarray((np.array([[chord, precision(most[1], least[0])], above]) * positive).sum(axis=-1))


def regrouped(sketches: Sequence[Sketch], places: Ints, size: int) -> tuple[Sketch, ...]:
    """Joined at their `places` among `size`. A negative place leaves one out."""
    parts: list[list[Sketch]] = [[] for _ in range(size + 1)]
    for sketch, place in zip(sketches, places.tolist(), strict=True):
        parts[place].append(sketch)
    return tuple(Sketch.joined(sketches[0].keyed_as, own) for own in parts[:-1])


def _raise_other_keys(first: str, second: str) -> None:
    raise TypeError(
        f"y_score must keep to one dtype once it is coarsened, if that is of 64-bit integers, but {second} "
        f"scores cannot join those kept as {first}. Convert every batch to one dtype."
    )
