"""Any metric as a LightGBM evaluation function."""

from typing import Unpack

from rocsweep.arrays import Data
from rocsweep.integrations.boosting import BoosterMetric, CallbackOptions
from rocsweep.metrics.metric import MetricLike


class LightGBMMetric(BoosterMetric):
    """An evaluation function for LightGBM. Make one with `eval_metric`."""

    # The estimators count the parameters, and pass the weights and the groups only to a function of four.
    def __call__(
        self, first: Data, second: Data, weight: Data | None = None, group: Data | None = None
    ) -> tuple[str, float, bool]:
        return self.name, self.value(first, second, weight, group), self.greater_is_better


EvalMetric = LightGBMMetric  # its name in models that 0.1.0 pickled


def eval_metric(metric: MetricLike, **options: Unpack[CallbackOptions]) -> LightGBMMetric:
    """Any metric for `feval=` of `lightgbm.train` and `lightgbm.cv`, or `eval_metric=` of an estimator's `fit`.

    It uses the evaluation set's weights. If that has query groups, a metric of the order of the scores is the mean over
    the queries where it is defined. A value that the predictions leave undefined is 0 where scikit-learn has that
    convention, and otherwise the worst possible.

    Parameters
    ----------
    metric : str or Metric
        A name from `rocsweep.list_metrics`, or `rocsweep.metric(name, ...)`.
    threshold : float, optional
        A row is predicted positive when its score is at least this. By default, a probability of 0.5.
    pos_label : {1, 0}, default 1
        The positive class. With 0, one column of predictions still describes class 1.
    score_type : {"auto", "probability", "logit", "score", "label"}, default "auto"
        What the booster predicts. Pass "logit" with a custom objective, which gives raw margins.
    average : {"macro", "weighted", "micro"}, default "macro"
        How to average over three classes or more.
    greater_is_better : bool, optional
        The direction for early stopping. By default the metric's own, if it has one.

    Returns
    -------
    callable
        It gives the name for the log, the value, and whether greater is better. The name shows any `threshold`,
        `pos_label` or `average` that differs from the default.

    Examples
    --------
    >>> eval_metric("roc_auc")([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    ('roc_auc', 0.75, True)
    """
    return LightGBMMetric.of(metric, **options)
