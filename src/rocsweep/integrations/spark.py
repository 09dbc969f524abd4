"""An evaluator for Spark ML's `CrossValidator` and `TrainValidationSplit`."""

from typing import Any

from pyspark.ml import evaluation
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

from rocsweep.api.evaluate import evaluate
from rocsweep.integrations.optimizing import comparable_value
from rocsweep.metrics.metric import Metric, MetricLike, as_metric


def _parameter(name: str, description: str, converter: Any) -> Param[Any]:
    return Param(Params._dummy(), name, description, converter)


class Evaluator(evaluation.Evaluator, HasLabelCol, HasWeightCol, DefaultParamsReadable, DefaultParamsWritable):  # type: ignore[type-arg]
    """Any metric of the catalogue, computed exactly on a DataFrame of predictions.

    Parameters
    ----------
    metric : str or Metric, default "roc_auc"
        It must be better when higher or when lower.
    labelCol : str, default "label"
        The true classes, numbered from 0 as Spark ML has them.
    scoreCol : str, default "probability"
        A vector with an entry for each class, or the positive class's score.
    weightCol : str, optional
        The weight of each row.
    scoreType : {"auto", "probability", "logit", "score", "label"}, default "auto"
        What the scores are, as in `rocsweep.evaluate`. Pass "score" with ``scoreCol="rawPrediction"``, and "label"
        with ``scoreCol="prediction"``.
    threshold : float, optional
        For two classes. By default 0.5 for probabilities.
    average : {"macro", "weighted", "micro"}, default "macro"
        How the values of three classes or more are averaged.
    """

    metric = _parameter("metric", "the printed name of a metric", lambda given: str(_directed(given)))
    scoreCol = _parameter("scoreCol", "the column of scores", TypeConverters.toString)
    scoreType = _parameter("scoreType", "what the scores are", TypeConverters.toString)
    threshold = _parameter("threshold", "the least score that is predicted positive", TypeConverters.toFloat)
    average = _parameter("average", "how classes are averaged", TypeConverters.toString)

    def __init__(
        self,
        metric: MetricLike = "roc_auc",
        *,
        labelCol: str = "label",
        scoreCol: str = "probability",
        weightCol: str | None = None,
        scoreType: str = "auto",
        threshold: float | None = None,
        average: str = "macro",
    ) -> None:
        super().__init__()
        self._set(metric=_directed(metric), labelCol=labelCol, scoreCol=scoreCol, scoreType=scoreType, average=average)
        optional = {"weightCol": weightCol, "threshold": threshold}
        self._set(**{name: value for name, value in optional.items() if value is not None})

    def isLargerBetter(self) -> bool:
        """Tell the search which way the metric is better.

        Returns
        -------
        bool
            False for a loss or an error rate.
        """
        return _directed(self.getOrDefault("metric")).definition.better == "higher"

    def _evaluate(self, dataset: Any) -> float:
        given = {parameter.name: value for parameter, value in self.extractParamMap().items()}
        options = {"sample_weight": given.get("weightCol"), "threshold": given.get("threshold")}
        options |= {"score_type": given["scoreType"], "average": given["average"], "data": dataset}
        return comparable_value(
            lambda metrics: evaluate(given["labelCol"], given["scoreCol"], metrics, **options),  # type: ignore[arg-type]
            _directed(given["metric"]),
        )


def _directed(given: MetricLike) -> Metric:
    chosen = as_metric(given)
    if chosen.definition.better == "neither":
        raise ValueError(
            f"metric must be better when higher or lower, for a search to rank by, but {chosen} is neither."
        )
    return chosen
