"""The mean of the AUCs within groups, such as users or queries."""

from typing import get_args

import numpy as np

from rocsweep.api.inputs import Table, open_models
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.containers import read
from rocsweep.data.keys import named_keys
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.selection import home_of
from rocsweep.inference.estimation import estimate
from rocsweep.metrics.selection import ROC_AUC, choose_metrics
from rocsweep.results.means import GroupWeighting, group_weights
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
    """The mean AUC within groups, such as users or queries, over those that hold both classes.

    Parameters
    ----------
    y_true : array-like
        The true labels. With `task`, an array of any shape whose first axis runs over the samples.
    y_score : array-like
        A score for each row.
    groups : array-like, or a mapping or data frame of them
        Keys that split the rows into groups. Several are crossed.
    weighting : {"size", "uniform", "positives"}
        Each group counts by its total weight, equally, or by the weight of its positives.
    data : table, optional
        A data frame or a lazy table. The arguments that hold data may then be names of its columns.
    task : {"binary"}, optional
        For arrays of several dimensions, in which each element is a row.
    ignore_label : label or a set of labels, optional
        Elements with this true label, such as -100 or 255, are left out.
    pos_label : label or a set of labels, optional
        The positive class. It can be left out for 0 and 1, -1 and 1, or booleans.
    higher_is_positive : bool
        False if the scores describe the negative class.
    sample_weight : array-like, optional
        Each observation's weight. Zero removes the row.
    counts : array-like, optional
        How many identical observations each row stands for.
    missing : {"raise", "drop"}
        What to do with rows that have a missing value.
    score_type : {"auto", "probability", "logit", "score", "label"}
        What the scores are. `"auto"` takes floats within [0, 1] as probabilities, and never assumes logits.

    Returns
    -------
    float
        NaN, with a warning, if no group holds both classes.

    Examples
    --------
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
    if not (defined := ~np.isnan(aucs.value)).any():
        warn("The group AUC is undefined, and NaN, because no group has both positives and negatives.")
        return np.nan
    weights = group_weights(aucs.summary)[weighting][defined]
    return float((weights / weights.sum() * aucs.value[defined]).sum())
