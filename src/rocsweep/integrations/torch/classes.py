"""The twelve classes, with torchmetrics' names and signatures."""

from typing import Any

import numpy as np
from torch import Tensor
from torchmetrics.utilities.plot import plot_confusion_matrix

from rocsweep.arrays import Array
from rocsweep.integrations.torch.arguments import MetricArguments
from rocsweep.integrations.torch.classification import ClassificationMetric, public
from rocsweep.integrations.torch.counted import AveragedMetric, CountedMetric
from rocsweep.integrations.torch.reductions import Confidences, Reduction
from rocsweep.integrations.torch.scored import BinnedGap, RankingMetric
from rocsweep.metrics import counts
from rocsweep.metrics.metric import metric
from rocsweep.results.report import Report
from rocsweep.sklearn.agreement import cohen_kappa_score
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import without_undefined_warnings


@public
class AUROC(RankingMetric):
    """The area under the ROC curve, with each class or label against the rest."""

    def __init__(
        self,
        task: str,
        thresholds: int | list[float] | Tensor | None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: str | None = "macro",
        max_fpr: float | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())
        limit = self._arguments.max_fpr
        self._metric = metric("roc_auc") if limit is None else metric("partial_auc", fpr=(0, limit), standardized=True)


@public
class AveragePrecision(RankingMetric):
    """The mean, over the positives, of the precision at their score."""

    _metric = metric("average_precision")

    def __init__(
        self,
        task: str,
        thresholds: int | list[float] | Tensor | None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: str | None = "macro",
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())


class _Rate(AveragedMetric):
    """The signature that five of the classes share."""

    _MICRO_IS_ACCURACY = True

    def __init__(
        self,
        task: str,
        threshold: float = 0.5,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: str | None = "micro",
        multidim_average: str = "global",
        top_k: int | None = 1,
        ignore_index: int | None = None,
        validate_args: bool = True,
        zero_division: float = 0,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())


@public
class Accuracy(_Rate):
    """The share of the predictions that are right. That of one of several classes is its recall."""

    _NAME, _OF_ONE_CLASS = "accuracy", "recall"


@public
class Precision(_Rate):
    """The share of the predicted positives that are positive."""

    _NAME = "precision"


@public
class Recall(_Rate):
    """The share of the positives that are predicted positive."""

    _NAME = "recall"


@public
class Specificity(_Rate):
    """The share of the negatives that are predicted negative."""

    _NAME, _MICRO_IS_ACCURACY, _TOP_K_AVERAGES_ABSENT_CLASSES = "specificity", False, True


@public
class F1Score(_Rate):
    """The harmonic mean of precision and recall."""

    _NAME, _TOP_K_AVERAGES_ABSENT_CLASSES = "f1", True


@public
class JaccardIndex(AveragedMetric):
    """The intersection over the union of the positives and the predicted positives."""

    _NAME, _AVERAGES_IGNORED_CLASS = "jaccard", False

    def __init__(
        self,
        task: str,
        threshold: float = 0.5,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: str | None = "macro",
        ignore_index: int | None = None,
        validate_args: bool = True,
        zero_division: float = 0,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())


@public
class MatthewsCorrCoef(CountedMetric):
    """The correlation between the truth and the prediction. The labels of multilabel data are pooled."""

    def __init__(
        self,
        task: str,
        threshold: float = 0.5,
        num_classes: int | None = None,
        num_labels: int | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())

    def _value_of(self, accumulator: Any) -> Array:
        cells, a = self._cells(accumulator), self._arguments
        cells = cells if a.task == "multiclass" else cells.map(lambda each: each.sum(keepdims=True))
        with ignore_float_errors():
            value = counts.mcc(cells, lambda terms: terms.sum(keepdims=True))
        right, wrong = (cells.tp + cells.tn).any(), (cells.fp + cells.fn).any()
        is_two_by_two = a.task != "multiclass" or a.size == 2
        return np.nan_to_num(value, nan=int(right) - int(wrong) if is_two_by_two else 0)

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        return accumulator.evaluate("mcc", average="micro", **intervals)  # type: ignore[no-any-return]


@public
class CohenKappa(CountedMetric):
    """Agreement beyond chance, as a share of the most possible."""

    _TASKS = ("binary", "multiclass")

    def __init__(
        self,
        task: str,
        threshold: float = 0.5,
        num_classes: int | None = None,
        weights: str | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())

    def _value_of(self, accumulator: Any) -> Array:
        matrix, weights = self._matrix(accumulator), self._arguments.weights
        if not matrix.any():
            return np.array(np.nan)
        cells = matrix.nonzero()
        with without_undefined_warnings():
            return np.array(
                cohen_kappa_score(*cells, labels=range(len(matrix)), weights=weights, sample_weight=matrix[cells])
            )

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        kappa = metric("kappa", weights=self._arguments.weights, name="kappa")
        return accumulator.evaluate(kappa, **intervals)  # type: ignore[no-any-return]


@public
class ConfusionMatrix(CountedMetric):
    """True classes down and predicted ones across. Multilabel data has one of 2 x 2 for each label."""

    higher_is_better = None

    def __init__(
        self,
        task: str,
        threshold: float = 0.5,
        num_classes: int | None = None,
        num_labels: int | None = None,
        normalize: str | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())

    def _value_of(self, accumulator: Any) -> Array:
        matrix, normalize = self._matrix(accumulator), self._arguments.normalize
        if normalize is None:
            return matrix
        totals = matrix.sum(axis={"true": (-1,), "pred": (-2,), "all": (-2, -1)}[normalize], keepdims=True)
        return np.asarray(matrix / np.where(totals > 0, totals, 1))

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        return accumulator.evaluate(**intervals)  # type: ignore[no-any-return]

    def plot(self, val: Any = None, ax: Any = None, **options: Any) -> Any:
        """Draw the matrix as torchmetrics does.

        Parameters
        ----------
        val : tensor, optional
            By default, the matrix so far.
        ax : matplotlib Axes, optional
            Where to draw.
        **options
            `add_text`, `labels` and `cmap`.

        Returns
        -------
        tuple
            The figure and the axes.
        """
        return plot_confusion_matrix(self.compute() if val is None else val, ax=ax, **options)


@public
class CalibrationError(ClassificationMetric):
    """The gap between predicted and observed rates over bins: of the positive class, or of the predicted one."""

    higher_is_better = False
    _TASKS = ("binary", "multiclass")

    def __init__(
        self,
        task: str,
        n_bins: int = 15,
        norm: str = "l1",
        num_classes: int | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        score_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(locals())

    def _kept(self, arguments: MetricArguments) -> Reduction:
        return Confidences(arguments.task, arguments.size, arguments.ignore_index, arguments.score_type)

    def _gap_report(self, accumulator: Any) -> Report[Any]:
        a = self._arguments
        return accumulator.evaluate(BinnedGap("ece", title="ece", bins=a.n_bins, norm=a.norm))  # type: ignore[no-any-return]

    def _value_of(self, accumulator: Any) -> Array:
        return np.asarray(float(self._gap_report(accumulator)["ece"]))

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        a = self._arguments
        if a.norm == "l1":
            return accumulator.evaluate(metric("ece", bins=a.n_bins, name="ece"), **intervals)  # type: ignore[no-any-return]
        if intervals.get("confidence_level") is not None:
            raise ValueError(f'Only norm="l1" has an interval, but norm is {a.norm!r}. Leave out confidence_level.')
        return self._gap_report(accumulator)
