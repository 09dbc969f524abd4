"""What the LightGBM and XGBoost callbacks share."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypedDict, get_args

import numpy as np

from rocsweep.api.evaluate import evaluate
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.score_spec import ScoreType, check_threshold
from rocsweep.metrics.metric import Metric, MetricLike, as_metric
from rocsweep.problems.problem import Average


class CallbackOptions(TypedDict, total=False):
    threshold: float | None
    pos_label: Literal[0, 1]
    score_type: ScoreType
    average: Average
    greater_is_better: bool | None


@dataclass(frozen=True)
class BoosterMetric:
    """One metric of a booster's predictions, whose classes are numbered from 0. It pickles with the model."""

    metric: Metric
    greater_is_better: bool
    threshold: float | None
    pos_label: int
    score_type: ScoreType
    average: Average

    @classmethod
    def of(
        cls,
        metric: MetricLike,
        *,
        threshold: float | None = None,
        pos_label: int = 1,
        score_type: ScoreType = "auto",
        average: Average = "macro",
        greater_is_better: bool | None = None,
    ) -> Self:
        """The options are checked now, rather than after the first round of training."""
        chosen = as_metric(metric)
        if greater_is_better is None:
            if chosen.definition.better == "neither":
                raise ValueError(
                    f"Early stopping needs a direction, but {chosen} is best neither high nor low. "
                    "Pass greater_is_better=True or False, and stop on another metric."
                )
            greater_is_better = chosen.definition.better == "higher"
        return cls(
            chosen,
            options.flag("greater_is_better", greater_is_better),
            None if threshold is None else check_threshold(threshold),
            options.one_of("pos_label", pos_label, (0, 1)),
            options.one_of("score_type", score_type, get_args(ScoreType)),
            options.one_of("average", average, get_args(Average)),
        )

    def value(self, first: Data, second: Data, sample_weight: Data) -> float:
        """Of `(predictions, dataset)`, as `train` calls it, or `(y_true, predictions)`, as the estimators do."""
        y_true, predictions = first, second
        if is_dataset(second):
            y_true, predictions, sample_weight = second.get_label(), first, second.get_weight()
        if sample_weight is not None and len(sample_weight) == 0:  # XGBoost's way to say that there are none
            sample_weight = None
        spec: dict[str, Any] = {}
        if np.ndim(predictions) == 2:  # an evaluation set may lack some of the classes
            spec["labels"] = np.arange(np.shape(predictions)[1])
        if self.pos_label == 0:
            spec["pos_label"] = 0
            spec["higher_is_positive"] = np.ndim(predictions) == 2  # a single column describes class 1
        report = evaluate(
            y_true,
            predictions,
            self.metric,
            threshold=self.threshold,
            sample_weight=sample_weight,
            score_type=self.score_type,
            average=self.average,
            **spec,
        )
        return float(report.entries[self.metric])


def is_dataset(argument: Data) -> bool:
    return hasattr(argument, "get_label")
