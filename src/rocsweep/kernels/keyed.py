"""Sort rows that carry a payload (a weight or a row number), within segments.

NumPy's value sort is several times faster than its argsort, so the segment, the leading bits of the key and
the row's place are packed into one integer and sorted as values.
"""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels.jit import kernel
from rocsweep.kernels.keys import HIGHEST, bit_length, shift_down, sort_key
from rocsweep.kernels.machine import prefetch, use_widest_vectors
from rocsweep.kernels.sums import add


@kernel
def pack_places(scores: Array, flip: int, starts: Ints, packed: Ints) -> None:
    """Keys count from the lowest of their own segment, and lose the low bits that do not fit for the widest one."""
    use_widest_vectors()
    spans = 0
    for segment in range(len(starts) - 1):
        here, out = scores[starts[segment] : starts[segment + 1]], packed[starts[segment] :]
        low = HIGHEST
        for i in range(len(here)):
            key = sort_key(here[i]) ^ flip
            low = key if key < low else low
        for i in range(len(here)):
            out[i] = (sort_key(here[i]) ^ flip) - low
            spans |= out[i]
    place_bits = bit_length(len(scores))
    key_bits = 63 - place_bits - bit_length(len(starts) - 2)
    excess = bit_length(spans) - key_bits
    shift = excess if excess > 0 else 0
    for segment in range(len(starts) - 1):
        start = starts[segment]
        out = packed[start : starts[segment + 1]]
        for i in range(len(out)):
            out[i] = (segment << key_bits | shift_down(out[i], shift)) << place_bits | start + i


@kernel
def gather_sorted(
    packed: Ints, scores: Array, payload: Array, flip: int, scores_out: Array, payload_out: Array
) -> bool:
    """Fetch the rows in sorted order, putting right by insertion those whose shortened keys collided.

    Returns False rather than spend more than linear time on that. Each row is then among those that it collided with.
    """
    use_widest_vectors()
    place_bits = bit_length(len(scores))
    for i in range(0, len(payload), 8):  # memory delivers it faster in order than at random
        prefetch(payload, i)
    for i in range(len(scores)):
        place = np.uint64(packed[i] & ((1 << place_bits) - 1))
        scores_out[i], payload_out[i] = scores[place], payload[place]
    later_packed, later_scores, collided = packed[1:], scores_out[1:], 0
    for i in range(len(later_packed)):
        collided |= ((packed[i] ^ later_packed[i]) >> place_bits == 0) & (scores_out[i] != later_scores[i])
    budget = 2 * len(scores)
    for i in range(1, len(scores) if collided else 0):
        score, carried, at = scores_out[i], payload_out[i], i
        while at > 0 and (packed[at - 1] ^ packed[i]) >> place_bits == 0:
            if sort_key(scores_out[at - 1]) ^ flip <= sort_key(score) ^ flip:
                break
            scores_out[at], payload_out[at] = scores_out[at - 1], payload_out[at - 1]
            at -= 1
        scores_out[at], payload_out[at] = score, carried
        budget -= i - at
        if budget < 0:
            return False
    return True


@kernel
def tally_weights(
    scores: Array,
    weights: Array,
    starts: Ints,
    distinct: Array,
    positive: Floats,
    negative: Floats,
    ends: Ints,
) -> None:
    """Collapse neighbours of equal score in each segment, leaving out rows of no weight.

    Weights are negative for negative rows. `ends` gets where each segment ends in the output.
    """
    size = 0
    for segment in range(len(ends)):
        first = size
        positives = positive_error = negatives = negative_error = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            weight = np.float64(weights[i])
            if weight == 0:
                continue
            if_positive = weight * (weight > 0)  # a branch on the label would be mispredicted every third row
            if size > first and scores[i] == distinct[np.uint64(size - 1)]:
                positives, positive_error = add(positives, positive_error, if_positive)
                negatives, negative_error = add(negatives, negative_error, if_positive - weight)
            else:
                positives, positive_error, negatives, negative_error = if_positive, 0.0, if_positive - weight, 0.0
                distinct[np.uint64(size)] = scores[i]
                size += 1
            positive[np.uint64(size - 1)] = positives + positive_error
            negative[np.uint64(size - 1)] = negatives + negative_error
        ends[segment] = size
