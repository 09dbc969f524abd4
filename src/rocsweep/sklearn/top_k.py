"""Top-k accuracy."""

from collections.abc import Hashable

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Data, Mask
from rocsweep.data import options
from rocsweep.data.classes import column_codes, positive_among, read_sorted_labels
from rocsweep.data.column import Column, require_same_length
from rocsweep.data.containers import read
from rocsweep.data.labels import read_binary_labels
from rocsweep.data.numbers import read_numbers
from rocsweep.data.rows import read_weighting, rows_of
from rocsweep.data.score_spec import outside_unit
from rocsweep.kernels.losses import mark_top
from rocsweep.summaries.losses import row_blocks
from rocsweep.undefined import warn


def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data = None,
    labels: Data = None,
    pos_label: Hashable = None,
) -> float:
    """The share of the rows whose true class is among the `k` best scored, or their weight if not `normalize`.

    The columns are the classes in sorted order, and a tie goes to the later one. A single column scores the
    positive class, which comes first above 0.5, or above 0 if some score is outside [0, 1].

    >>> top_k_accuracy_score([0, 1, 2, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2], [1, 1, 8]], k=2)
    0.75
    """
    k = options.whole_number("k", k)
    truth, scores = read(y_true, "y_true"), read_numbers(y_score, "y_score")
    require_same_length(truth, scores)
    weights, chosen = read_weighting(truth, sample_weight, None).total_weights, read_sorted_labels(labels)
    values = scores.values
    if values.ndim == 1:
        classes = 2
        hits = _binary_hits(truth, scores, pos_label if chosen is None else positive_among(truth, chosen, pos_label))
        hits |= k > 1
    else:
        classes, codes, hits = values.shape[1], column_codes(truth, scores, chosen), np.empty(len(values), bool)
        top = min(k, classes)
        if not all(
            threads.run(lambda b: mark_top(codes[b], values[b], top, hits[b]), row_blocks(values), rows=values.size)
        ):
            scores.raise_missing()
    if k >= classes:
        warn(
            f"'k' ({k}) greater than or equal to 'n_classes' ({classes}) will result in a perfect score and is "
            "therefore meaningless."
        )
    right, total = (np.count_nonzero(hits), len(hits)) if weights is None else ((weights * hits).sum(), weights.sum())
    return float(right / total if options.flag("normalize", normalize) else right)


def _binary_hits(truth: Column, scores: Column, pos_label: Hashable) -> Mask:
    positive, values, _ = rows_of(read_binary_labels(truth, pos_label), scores).whole()
    return (values > (0 if outside_unit(values) else 0.5)) == positive  # type: ignore[no-any-return]
