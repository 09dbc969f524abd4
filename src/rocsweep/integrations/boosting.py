"""What the LightGBM and XGBoost callbacks share."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, TypedDict, get_args

import numpy as np

from rocsweep.api.evaluate import evaluate
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data import options
from rocsweep.data.read_options import Average
from rocsweep.data.score_spec import ScoreType, check_threshold
from rocsweep.integrations.optimizing import Evaluator, comparable_value
from rocsweep.metrics.metric import Metric, MetricLike, as_metric
from rocsweep.subnormals import keep_subnormals
from rocsweep.undefined import without_undefined_warnings


class CallbackOptions(TypedDict, total=False):
    threshold: float | None
    pos_label: Literal[0, 1]
    score_type: ScoreType
    average: Average
    greater_is_better: bool | None


@dataclass(frozen=True)
class BoosterMetric:
    """One metric of a booster's predictions, whose classes are numbered from 0.

    It is pickled with the model, so a new field needs a default.
    """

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

    @property
    def name(self) -> str:
        """The key in the booster's log. It shows the options, since entries of one name are averaged or overwritten."""
        defaults = {"threshold": None, "pos_label": 1, "average": "macro"}
        chosen = [f"{key}={getattr(self, key)}" for key, default in defaults.items() if getattr(self, key) != default]
        name, listed = str(self.metric), ", ".join(chosen)
        if not chosen:
            return name
        return f"{name[:-1]}, {listed})" if name.endswith(")") else f"{name}({listed})"

    def value(self, first: Any, second: Any, weights: Any, query_sizes: Any = None) -> float:
        """Of `(predictions, dataset)`, as `train` calls it, or `(y_true, predictions)`, as the estimators do."""
        y_true, predictions = first, second
        if is_dataset(second):
            y_true, predictions = second.get_label(), first
            weights, query_sizes = second.get_weight(), second.get_group()
        if weights is not None and len(weights) == 0:  # XGBoost's way to say that there are none
            weights = None
        if query_sizes is not None and len(query_sizes) > 0:
            query_sizes = np.asarray(query_sizes, np.int64)
            _require_binary_relevance(y_true, predictions)
            if weights is not None and len(weights) == len(query_sizes):  # XGBoost has one for each query
                weights = np.repeat(weights, query_sizes)
            if self.metric.definition.kind not in ("threshold", "probability"):
                return self._mean_over_queries(y_true, predictions, weights, query_sizes)
        return comparable_value(self._evaluator(y_true, predictions, weights), self.metric, self.greater_is_better)

    def _evaluator(self, y_true: Array, predictions: Array, weights: Array | None, **more: Any) -> Evaluator:
        more |= {"threshold": self.threshold, "score_type": self.score_type, "average": self.average}
        if np.ndim(predictions) == 2:
            more["labels"] = np.arange(np.shape(predictions)[1])  # an evaluation set may lack some of the classes
            if self.score_type == "auto" and np.min(predictions) >= 0 and np.max(predictions) <= 1:
                more["score_type"] = "probability"  # those of one-against-the-rest models need not sum to 1
        if self.pos_label == 0:
            more["pos_label"] = 0
            more["higher_is_positive"] = np.ndim(predictions) == 2  # a single column describes class 1
        return partial(evaluate, y_true, predictions, sample_weight=weights, **more)

    @keep_subnormals
    def _mean_over_queries(self, y_true: Array, predictions: Array, weights: Array | None, sizes: Ints) -> float:
        """A ranker's scores compare only within a query. A query's weight is the mean of its rows'."""
        sizes = sizes[sizes > 0]
        queries = np.repeat(np.arange(len(sizes)), sizes)
        query_weights = np.ones(len(sizes)) if weights is None else np.bincount(queries, weights) / sizes
        if weights is None or self.metric.definition.kind == "top of the list":
            row_weights = None  # k counts rows, as in the boosters' own metrics
        else:
            row_weights = weights / np.where(query_weights > 0, query_weights, 1)[queries]
        evaluator = self._evaluator(y_true, predictions, row_weights, by=queries)
        with without_undefined_warnings():
            report = evaluator([self.metric])
        values: Floats = report.entries[self.metric].value
        query_weights = query_weights[report.groups]
        defined = ~np.isnan(values) & (query_weights > 0)
        if not defined.any():
            evaluator([self.metric])  # for its warning
            return np.nan
        return float(np.average(values[defined], weights=query_weights[defined]))


def _require_binary_relevance(y_true: Array, predictions: Array) -> None:
    if np.ndim(predictions) == 1 and (highest := np.max(y_true)) > 1:
        raise ValueError(
            f"The relevance labels must be 0 and 1, but reach {highest:g}. Give the evaluation set labels such as "
            "relevance > 0, or use the booster's own NDCG for graded relevance."
        )


def is_dataset(argument: object) -> bool:
    return hasattr(argument, "get_label")
