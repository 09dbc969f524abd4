"""Metrics of confusion counts, with torchmetrics' conventions for averages and for division by zero."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.integrations.torch.arguments import MetricArguments
from rocsweep.integrations.torch.classification import ClassificationMetric
from rocsweep.integrations.torch.reductions import Counts, CountsBySample, CountsOfTwoClasses, Reduction, RightAnswers
from rocsweep.integrations.torch.state import ONLY
from rocsweep.integrations.torch.tensors import TensorBatch, aligned
from rocsweep.metrics.metric import Metric, metric
from rocsweep.results.report import Report
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors


class CountedMetric(ClassificationMetric):
    _reduction: Counts

    def _kept(self, arguments: MetricArguments) -> Reduction:
        a = arguments
        score_type = "auto" if a.task == "multiclass" else a.score_type  # the highest score wins either way
        return self._counts(a)(a.task, a.size, a.ignore_index, score_type, a.threshold, a.top_k)

    def _counts(self, arguments: MetricArguments) -> type[Counts]:
        return Counts

    def _value_of_batch(self, names: list[str], preds: Any, target: Any, sample_weight: Any, counts: Any) -> Any:
        """Training often asks for this at every step, and setting up a counter takes far longer than counting."""
        kept = self._reduction
        if sample_weight is not None or counts is not None or self.dist_sync_on_step or type(kept) is CountsBySample:
            return super()._value_of_batch(names, preds, target, sample_weight, counts)
        rows = kept.reduced(TensorBatch(*aligned(kept.task, kept.size, preds, target), None, None), names[0])
        return self._value({ONLY: SimpleNamespace(matrix=kept.matrix_of(rows))})

    def _matrix(self, counter: Any) -> Array:
        """Of the classes, or one of 2 x 2 for each label."""
        matrix: Array = counter.matrix
        return matrix if matrix.shape == self._reduction.shape else np.zeros(self._reduction.shape, np.int64)  # no rows

    def _cells(self, counter: Any) -> ConfusionCounts:
        """With the classes or labels along the last axis. A binary task has one."""
        if isinstance(self._reduction, CountsBySample):
            return counter.cells  # type: ignore[no-any-return]
        matrix = self._matrix(counter)
        if self._arguments.task == "binary" or matrix.ndim == 3:
            tn, fp, fn, tp = matrix.reshape(-1, 4).T.astype(np.float64)
            return ConfusionCounts(tp, fp, fn, tn)
        tp = matrix.diagonal().astype(np.float64)
        np.fill_diagonal(matrix, 0)
        fp, fn = (matrix.sum(axis=axis).astype(np.float64) for axis in (0, 1))
        return ConfusionCounts(tp, fp, fn, np.maximum((tp + fn).sum() - (tp + fn) - fp, 0))


class AveragedMetric(CountedMetric):
    """Each class or label has a value."""

    _NAME: ClassVar[str]  # in the catalogue
    _OF_ONE_CLASS: ClassVar[str | None] = None  # the same for one of several classes, if it differs
    _MICRO_IS_ACCURACY: ClassVar[bool] = False  # where each element has one class
    _AVERAGES_IGNORED_CLASS: ClassVar[bool] = True  # if it is ever predicted
    _TOP_K_AVERAGES_ABSENT_CLASSES: ClassVar[bool] = False  # likewise

    def _counts(self, arguments: MetricArguments) -> type[Counts]:
        if arguments.multidim_average == "samplewise":
            return CountsBySample
        if arguments.task != "multiclass":
            return Counts
        if arguments.average == "micro" and self._MICRO_IS_ACCURACY:
            return RightAnswers
        return CountsOfTwoClasses if arguments.size == 2 else Counts

    @cached_property
    def _metric(self) -> Metric:
        if isinstance(self._reduction, RightAnswers):
            return metric("accuracy", name=self._NAME)
        of_one_class = self._OF_ONE_CLASS if self._arguments.task == "multiclass" else None
        return metric(of_one_class or self._NAME, name=self._NAME)

    def _value_of(self, accumulator: Any) -> Array:
        a, cells = self._arguments, self._cells(accumulator)
        if isinstance(self._reduction, RightAnswers):
            return self._filled(cells.map(lambda counts: counts[1]))
        counted = np.ones(cells.tp.shape)
        if a.task == "multiclass" and not self._AVERAGES_IGNORED_CLASS:
            counted *= np.arange(a.size) != a.ignore_index
        if a.task == "binary" or a.average == "micro":
            return self._filled(cells.map(lambda counts: (counts * counted).sum(axis=-1)))
        values = self._filled(cells)
        if a.average is None:
            return values
        if a.average == "weighted":
            counted = cells.positives
        elif a.task == "multiclass":  # a class that is neither true nor predicted is left out
            only_true = a.top_k > 1 and not self._TOP_K_AVERAGES_ABSENT_CLASSES
            counted *= (cells.positives if only_true else cells.positives + cells.fp) > 0
        total = counted.sum(axis=-1)
        return np.asarray(np.where(counted > 0, values * counted, 0).sum(axis=-1) / np.where(total > 0, total, 1))

    def _filled(self, cells: ConfusionCounts) -> Floats:
        with ignore_float_errors():
            values = self._metric.definition.formula(cells)
        return np.where(np.isnan(values), self._arguments.zero_division, values)

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        if isinstance(self._reduction, CountsBySample):
            raise ValueError(
                'report needs multidim_average="global". For a report of each sample, pass the data to '
                "rocsweep.evaluate with by=range(len(target))."
            )
        average = self._arguments.average or "macro"
        return accumulator.evaluate(self._metric, average=average, undefined="skip", **intervals)  # type: ignore[no-any-return]
