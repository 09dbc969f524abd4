"""Any metric as an XGBoost evaluation function."""

from typing import Any, Unpack

from rocsweep.arrays import Data
from rocsweep.integrations.boosting import BoosterMetric, CallbackOptions, is_dataset
from rocsweep.metrics.metric import MetricLike


class XGBoostMetric(BoosterMetric):
    """An evaluation function for XGBoost. Make one with `eval_metric`."""

    @property
    def __name__(self) -> str:
        """The key in XGBoost's log, which it splits at spaces.

        Its early stopping takes the direction from the name alone: it maximizes the names that start as its own
        "pre", "auc", "map" or "ndcg" do, and minimizes all others. Negating the value instead would turn a user's
        `maximize=True` upside down.
        """
        name = self.name.replace(" ", "")
        if self.greater_is_better:
            return f"prefer_higher_{name}"
        is_clear = self.metric.definition.better == "lower" and not name.startswith(("pre", "auc", "map", "ndcg"))
        return name if is_clear else f"lower_{name}"

    def __call__(self, first: Data, second: Data, sample_weight: Data | None = None) -> Any:
        value = self.value(first, second, sample_weight)
        return (self.__name__, value) if is_dataset(second) else value


EvalMetric = XGBoostMetric  # its name in models that 0.1.0 pickled


def eval_metric(metric: MetricLike, **options: Unpack[CallbackOptions]) -> XGBoostMetric:
    """Any metric for `custom_metric=` of `xgboost.train` and `xgboost.cv`, or `eval_metric=` of an estimator.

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
        Its `__name__` is the key in the log, and makes early stopping go the right way with no `maximize=`. It shows
        any `threshold`, `pos_label` or `average` that differs from the default.

    Examples
    --------
    >>> auc = eval_metric("roc_auc")
    >>> auc.__name__, auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    ('prefer_higher_roc_auc', 0.75)
    """
    return XGBoostMetric.of(metric, **options)
