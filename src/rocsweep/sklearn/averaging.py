"""What the per-class ratios share: which classes they are taken over, zero division, and averaging."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rocsweep.arrays import Data, Floats
from rocsweep.data import options
from rocsweep.data.column import listed
from rocsweep.data.indicators import IndicatorPair
from rocsweep.data.labels import VOID_ADVICE
from rocsweep.metrics.pool import over_classes
from rocsweep.sklearn import counted
from rocsweep.sklearn.counted import Targets
from rocsweep.sklearn.signatures import RatioMean, ZeroDivision
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.confusion import ClassCells
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

Average: TypeAlias = RatioMean | None
_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


class Ratio(NamedTuple):
    name: str
    formula: Callable[[ConfusionCounts], Floats]
    lacking: str  # what a class has none of, when the ratio is 0 / 0


class AveragedCounts(NamedTuple):
    """The cells that a ratio is taken over, and how its values are combined."""

    cells: ConfusionCounts  # with no axis for classes under "binary" and "micro"
    average: Average
    weights: Floats | None = None

    def value(self, ratio: Ratio, zero_division: ZeroDivision, *, warns: bool = True) -> Any:
        with ignore_float_errors():
            values = ratio.formula(self.cells)
        undefined = values != values
        if not np.count_nonzero(undefined):
            return self._averaged(values)
        if zero_division == "warn" and warns:
            self._warn(ratio, values)
        if zero_division == zero_division:
            return self._averaged(np.where(undefined, 0.0 if zero_division == "warn" else zero_division, values))
        if self.average in ("binary", "micro", None):
            return counted.plain(values)
        return _mean(values, ~undefined, self.weights)

    def _averaged(self, values: Floats) -> Any:
        if self.average in ("binary", "micro", None):
            return counted.plain(values)
        if self.weights is None:
            return counted.plain(over_classes(values) / len(values))
        return _mean(values, True, self.weights)

    def _warn(self, ratio: Ratio, values: Floats) -> None:
        each, among = ("sample", "label") if self.average == "samples" else ("label", "sample")
        where = "due to" if self.average in ("binary", "micro") or len(values) == 1 else f"in {each}s with"
        warn(
            f"{ratio.name} is ill-defined and being set to 0.0 {where} no {ratio.lacking} {among}s. "
            "Use `zero_division` parameter to control this behavior."
        )


def _mean(values: Floats, defined: Any, weights: Floats | None) -> Any:
    """The mean of the defined values. If none of those has any weight, they count equally."""
    with ignore_float_errors():
        mean = over_classes.mean(values, (np.ones(values.shape) if weights is None else weights) * defined)
        if np.count_nonzero(lost := mean != mean):
            mean = np.where(lost, over_classes.mean(values, np.ones(values.shape) * defined), mean)
    return counted.plain(mean)


def check_zero_division(value: ZeroDivision) -> None:
    if not (isinstance(value, str | int | float | np.number) and (value in ("warn", 0, 1) or value != value)):
        raise ValueError(f"zero_division must be 'warn', 0, 1 or NaN, but is {value!r}.")


def combine(cells: ConfusionCounts, average: Average) -> AveragedCounts:
    """For cells with a first axis of classes."""
    if average == "micro":
        return AveragedCounts(cells.map(over_classes), average)
    return AveragedCounts(cells, average, cells.positives if average == "weighted" else None)


def over_rows(targets: Targets, labels: Data | None) -> AveragedCounts:
    cells, weights = counted.row_cells(targets, labels)
    if weights is not None and not weights.all():
        kept = weights > 0
        cells, weights = cells.map(lambda counts: counts[kept]), weights[kept]
    return AveragedCounts(cells, "samples", weights)


def count_for_average(targets: Targets, labels: Data | None, pos_label: Hashable, average: Average) -> AveragedCounts:
    """Count the cells that `average` calls for."""
    if not isinstance(pos_label, Hashable) or isinstance(pos_label, tuple | frozenset):
        raise TypeError(f"pos_label must be one label, but is {pos_label!r}. Pass several as labels.")
    if options.one_of("average", average, _AVERAGES) == "binary":
        return AveragedCounts(_positive_class(targets, pos_label), average)
    if pos_label not in (None, 1):
        warn(
            f"Note that pos_label (set to {pos_label!r}) is ignored when average != 'binary' (got {average!r}). "
            "To score one class, pass labels=[pos_label].",
            UserWarning,
        )
    if average == "samples":
        return over_rows(targets, labels)
    classes = counted.class_cells(targets)
    if labels is None:
        return combine(classes.cells, average)
    return combine(counted.cells_of_labels(classes, counted.chosen_labels(targets, classes, labels)), average)


def score_ratio(
    ratio: Ratio,
    y_true: Data,
    y_pred: Data,
    labels: Data | None,
    pos_label: Hashable,
    average: Average,
    sample_weight: Data | None,
    zero_division: ZeroDivision,
) -> Any:
    check_zero_division(zero_division)
    targets = counted.read_targets(y_true, y_pred, sample_weight)
    return count_for_average(targets, labels, pos_label, average).value(ratio, zero_division)


def _positive_class(targets: Targets, pos_label: Hashable) -> ConfusionCounts:
    if isinstance(targets, IndicatorPair):
        raise ValueError(
            "Target is multilabel-indicator but average='binary'. "
            "Choose another average: None, 'micro', 'macro', 'weighted' or 'samples'."
        )
    found = counted.class_cells(targets)
    if len(found.classes) > 2:
        raise ValueError(
            f"Target is multiclass but average='binary'. The labels are {listed(found.classes)}. {VOID_ADVICE} "
            "Otherwise choose another average: None, 'micro', 'macro' or 'weighted'."
        )
    return cells_of_class(found, pos_label)


def cells_of_class(found: ClassCells, pos_label: Hashable) -> ConfusionCounts:
    """The cells of the positive class, which may be absent if there is only one other."""
    classes = found.classes.tolist()
    if pos_label in classes:
        at, (tp, fp, fn, tn) = classes.index(pos_label), found.cells
        return ConfusionCounts(tp[at], fp[at], fn[at], tn[at])
    if len(classes) > 1:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label. It should be one of {listed(found.classes)}.")
    return counted.cells_of_labels(found, [pos_label]).map(lambda counts: counts[0])
