"""`delong`: the AUC's interval, with no resampling."""

from typing import Literal, get_args

import numpy as np

from rocsweep.api.inputs import ByModel, Scores, Table, open_models
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine
from rocsweep.inference.estimation import estimate
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import warn_undefined
from rocsweep.metrics.selection import ROC_AUC, choose_metrics
from rocsweep.results.estimate import Estimate
from rocsweep.undefined import warn

Shape = Literal["auto", "wald"]
ONE_UNIT = "a class has only one observation or lies in one cluster"


def delong(
    y_true: Data,
    y_score: Scores,
    *,
    confidence_level: float = 0.95,
    interval: Shape = "auto",
    cluster: Data | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
) -> Estimate[float]:
    """The AUC with DeLong's standard error, or Obuchowski's if the rows come in clusters. Ties count half.

    Parameters
    ----------
    y_true : array-like
        The true labels. With `task`, an array of any shape whose first axis runs over the samples.
    y_score : array-like, or a mapping of them
        A score for each row. A mapping holds several models by name.
    confidence_level : float
        The level of the intervals, such as 0.95.
    interval : {"auto", "wald"}
        `"wald"` is the AUC plus and minus so many standard errors, cut off at 0 and 1, as in pROC. It covers too little
        in small samples and near 1. The default is a score interval, which does not.
    cluster : array-like, optional
        Keys of rows that vary together, such as a patient's. Intervals take the clusters as independent.
    data : table, optional
        A data frame or a lazy table. The arguments that hold data may then be names of its columns.
    task : {"binary"}, optional
        For arrays of several dimensions, in which each element is a row.
    ignore_label : label or a set of labels, optional
        Elements with this true label, such as -100 or 255, are left out.
    pos_label : label or a set of labels, optional
        The positive class. It can be left out for 0 and 1, -1 and 1, or booleans.
    higher_is_positive : bool or a mapping by model
        False if the scores describe the negative class.
    sample_weight : array-like, optional
        Each observation's weight. Zero removes the row.
    counts : array-like, optional
        How many identical observations each row stands for.
    missing : {"raise", "drop"}
        What to do with rows that have a missing value.
    score_type : {"auto", "probability", "logit", "score", "label"} or a mapping by model
        What the scores are. `"auto"` takes floats within [0, 1] as probabilities, and never assumes logits.

    Returns
    -------
    Estimate
        For a mapping of models, its fields are arrays over them.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver operating
    characteristic curves: a nonparametric approach. Biometrics 44:837-845.

    Obuchowski (1997), Nonparametric analysis of clustered ROC curve data. Biometrics 53:567-578.

    Examples
    --------
    >>> auc = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> round(auc.value, 3), round(auc.std_error, 3)
    (0.889, 0.157)
    """
    level = options.confidence_level(confidence_level)
    options.one_of("interval", interval, get_args(Shape))
    return open_models(locals()).estimate(lambda engine: _auc(engine, level, interval))


def _auc(engine: Engine, level: float, interval: Shape) -> Estimate[float]:
    engine.plan.require_binary("delong")
    found = estimate(
        engine, choose_metrics(ROC_AUC, engine.plan), Settings(level, "delong" if interval == "wald" else "auto")
    )
    warn_undefined(found.measured)
    auc: Estimate[float] = found.estimates[0][0]
    if np.isnan(auc.std_error) and not np.isnan(auc.low):  # a NaN interval has had its warning
        warn(f"DeLong's standard error is undefined, and so NaN, because {ONE_UNIT}.")
    return auc
