"""The mean of the AUCs within groups, such as users or queries."""

from typing import get_args

import numpy as np

from rocsweep.api.inputs import Table, open_models
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.batch import Missing
from rocsweep.data.containers import read
from rocsweep.data.keys import named_keys
from rocsweep.data.labels import PosLabel
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.selection import home_of
from rocsweep.inference.estimation import estimate
from rocsweep.metrics.selection import ROC_AUC, choose_metrics
from rocsweep.results.means import GroupWeighting, group_weights, weighted_mean
from rocsweep.undefined import warn


def group_auc_score(
    y_true: Data,
    y_score: Data,
    groups: Data,
    *,
    weighting: GroupWeighting = "size",
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
) -> float:
    """The mean AUC of the groups that hold both classes, weighted by their weight, equally or by their positives.

    >>> group_auc_score([0, 1, 1, 0, 0, 1, 1], [1, 2, 6, 7, 8, 9, 5], list("AABBBBC"), weighting="uniform")
    0.75
    """
    options.one_of("weighting", weighting, get_args(GroupWeighting))
    by = (
        groups
        if data is not None or home_of(groups) or named_keys(groups)
        else read(groups, "groups", allow_missing=True)
    )
    engine = open_models(locals()).only("group_auc_score")
    engine.plan.require_binary("group_auc_score")
    aucs = estimate(engine, choose_metrics(ROC_AUC, engine.plan)).measured[0].overall
    if np.isnan(aucs.value).all():
        warn("The group AUC is undefined, and NaN, because no group has both positives and negatives.")
    return float(weighted_mean(aucs.value, group_weights(aucs.summary)[weighting])[0])
