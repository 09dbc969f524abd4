"""Any metric as an XGBoost evaluation function."""

from typing import Any, Unpack

from rocsweep.arrays import Data
from rocsweep.integrations.boosting import BoosterMetric, CallbackOptions, is_dataset
from rocsweep.metrics.metric import MetricLike


class EvalMetric(BoosterMetric):
    @property
    def __name__(self) -> str:
        """The key in XGBoost's log, which it splits at spaces.

        Its early stopping takes the direction from the name alone: it maximizes the names that start as its own
        "pre", "auc", "map" or "ndcg" do, and minimizes all others. Negating the value instead would turn a user's
        `maximize=True` upside down.
        """
        name = str(self.metric).replace(" ", "")
        if self.greater_is_better:
            return f"prefer_higher_{name}"
        return name if self.metric.definition.better == "lower" else f"lower_{name}"

    def __call__(self, first: Data, second: Data, sample_weight: Data = None) -> Any:
        value = self.value(first, second, sample_weight)
        return (self.__name__, value) if is_dataset(second) else value


def eval_metric(metric: MetricLike, **options: Unpack[CallbackOptions]) -> EvalMetric:
    """For `custom_metric=` of `xgboost.train` and `xgboost.cv`, and for `eval_metric=` of `XGBClassifier`.

    It uses the evaluation set's weights. Its `__name__`, the key in the log, makes early stopping go the right way
    with no `maximize=`. A custom objective gives raw margins, so pass `score_type="logit"` with one.

    >>> auc = eval_metric("roc_auc")
    >>> auc.__name__, auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    ('prefer_higher_roc_auc', 0.75)
    """
    return EvalMetric.of(metric, **options)
