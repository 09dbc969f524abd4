"""Values that are the mean of a number for each sample: a metric over its labels, or its top-k accuracy."""

from functools import partial

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.plan import Plan
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels.rows import TIE_BITS
from rocsweep.metrics import counts
from rocsweep.metrics.definition import Multiclass
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.needs import Term
from rocsweep.summaries.summary import Summary


def _own_values(scores: Array, _positive: Mask, _spec: ScoreSpec) -> Floats:
    return np.asarray(scores, np.float64)


SAMPLE_VALUE = Term("sample_value", _own_values)


def mean_of_samples(term: Term, skip_undefined: bool, s: Summary, pool: Pool, **_: object) -> Floats:
    """In such a summary the positives are the samples that have a value."""
    mean = pool(s.sums(term)[1]) / pool(s.positives)
    return mean if skip_undefined else np.where(pool(s.negatives) > 0, np.nan, mean)


def _chance_in_top(k: int, ranks: Array, _positive: Mask, _spec: ScoreSpec) -> Floats:
    return np.asarray(np.clip((k - (ranks >> TIE_BITS)) / ((ranks & (1 << TIE_BITS) - 1) + 1), 0, 1))


def top_k_of_two(c: ConfusionCounts, k: int) -> Floats:
    return counts.accuracy(c) if k == 1 else c.total / c.total


def top_k_of_several(plan: Plan, k: int) -> Multiclass:
    if plan.schema.width == 1:
        raise ValueError("top_k_accuracy needs a score for each class, but got predicted classes. Pass the scores.")
    term = Term(f"in_top_{k}", partial(_chance_in_top, k))
    return Multiclass(partial(mean_of_samples, term, False), (term,), view="true_rank", per_class=False)
