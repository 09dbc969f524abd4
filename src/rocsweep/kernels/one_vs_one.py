"""One class against each of the others, from one sweep of its scores."""

import numpy as np

from rocsweep.arrays import Array
from rocsweep.kernels.jit import kernel
from rocsweep.kernels.keys import clamp_index


@kernel
def sweep_rivals(scores: Array, codes: Array, own: int, above: int, twice: Array) -> int:
    """Add to each class twice the pairs that it loses to the class `own`, over rows in falling order of score.

    `above` is the rows of `own` in the earlier score ranges, and the result is that for the next range.
    """
    start = 0
    while start < len(scores):
        end, tied = start + 1, np.int64(codes[np.uint64(start)] == own)
        while end < len(scores) and scores[np.uint64(end)] == scores[np.uint64(start)]:
            end, tied = end + 1, tied + (codes[np.uint64(end)] == own)
        for i in range(start, end):
            twice[clamp_index(codes[np.uint64(i)], len(twice))] += 2 * above + tied
        start, above = end, above + tied  # type: ignore[assignment]
    return above
