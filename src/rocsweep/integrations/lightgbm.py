"""Any metric as a LightGBM evaluation function."""

from typing import Unpack

from rocsweep.arrays import Data
from rocsweep.integrations.boosting import BoosterMetric, CallbackOptions
from rocsweep.metrics.metric import MetricLike


class EvalMetric(BoosterMetric):
    # The estimators count the parameters, and pass the weights only to a function of three.
    def __call__(self, first: Data, second: Data, weight: Data = None) -> tuple[str, float, bool]:
        return str(self.metric), self.value(first, second, weight), self.greater_is_better


def eval_metric(metric: MetricLike, **options: Unpack[CallbackOptions]) -> EvalMetric:
    """For `feval=` of `lightgbm.train` and `lightgbm.cv`, and for `eval_metric=` of `LGBMClassifier.fit`.

    It uses the evaluation set's weights, and tells early stopping which direction is better. A custom objective
    gives raw margins, so pass `score_type="logit"` with one.

    >>> eval_metric("roc_auc")([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    ('roc_auc', 0.75, True)
    """
    return EvalMetric.of(metric, **options)
