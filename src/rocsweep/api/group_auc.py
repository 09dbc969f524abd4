"""The mean of the AUCs within groups, such as users or queries."""

from typing import get_args

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel
from rocsweep.metrics.metric import metric
from rocsweep.problems.arguments import Missing, read_problem, require_binary
from rocsweep.problems.measuring import measure
from rocsweep.results.means import GroupWeighting, group_weights, weighted_mean
from rocsweep.undefined import warn


def group_auc_score(
    y_true: Data,
    y_score: Data,
    groups: Data,
    *,
    weighting: GroupWeighting = "size",
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    missing: Missing = "raise",
) -> float:
    """The mean AUC of the groups that hold both classes, weighted by their weight, equally or by their positives.

    >>> group_auc_score([0, 1, 1, 0, 0, 1, 1], [1, 2, 6, 7, 8, 9, 5], list("AABBBBC"), weighting="uniform")
    0.75
    """
    options.one_of("weighting", weighting, get_args(GroupWeighting))
    problem = read_problem(
        y_true,
        y_score,
        by=read(groups, "groups", allow_missing=missing == "drop"),
        score_type="score",
        pos_label=pos_label,
        higher_is_positive=higher_is_positive,
        sample_weight=sample_weight,
        counts=counts,
        missing=missing,
    )
    (aucs,) = measure(require_binary(problem, "group_auc_score"), [metric("roc_auc")])
    if np.isnan(aucs.value).all():
        warn("The group AUC is undefined, and NaN, because no group has both positives and negatives.")
    return float(weighted_mean(aucs.value, group_weights(aucs.summaries[0])[weighting])[0])
