"""From the arguments of a count function to its counts.

`metric_at_thresholds` passes a `Confusion` in place of `y_true`, with thresholds as its last axis. So the count
functions work along the first axes only, and return arrays over any further one.
"""

from typing import Any, TypeAlias

import numpy as np

from rocsweep.arrays import Array, Data, Floats
from rocsweep.data.column import is_sorted, listed
from rocsweep.data.indicators import IndicatorPair
from rocsweep.data.labels import ARGMAX_ADVICE
from rocsweep.data.targets import LabelPair, places_of, read_label_list, read_pair, require_one_type
from rocsweep.metrics.pool import over_classes
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.confusion import ClassCells, Confusion, count_among, count_classes, count_matrix
from rocsweep.summaries.indicators import count_labels, count_rows

Targets: TypeAlias = LabelPair | IndicatorPair | Confusion
_NAMES = ("y_true", "y_pred")


def read_targets(y_true: Data, y_pred: Data, sample_weight: Data | None) -> Targets:
    return y_true if type(y_true) is Confusion else read_pair(y_true, y_pred, sample_weight)


def read_single_label(
    y_true: Data, y_pred: Data, sample_weight: Data | None, names: tuple[str, str] = _NAMES
) -> LabelPair | Confusion:
    """For the functions that have no multilabel form."""
    targets = y_true if type(y_true) is Confusion else read_pair(y_true, y_pred, sample_weight, names)
    if isinstance(targets, IndicatorPair):
        raise ValueError(
            f"multilabel-indicator is not supported here: {names[0]} must hold one label for each row, but has shape "
            f"{targets.shape}. {ARGMAX_ADVICE} For multilabel data, use multilabel_confusion_matrix."
        )
    return targets


def plain(value: Any) -> Any:
    """A Python float, unless the value is an array over classes or thresholds."""
    return value if value.ndim else float(value)


def is_weighted(targets: Targets) -> bool:
    return targets.matrix.dtype.kind == "f" if isinstance(targets, Confusion) else targets.weights is not None


def class_cells(targets: Targets) -> ClassCells:
    if isinstance(targets, LabelPair):
        return count_classes(targets)
    return targets.per_class() if isinstance(targets, Confusion) else count_labels(targets)


def chosen_labels(targets: Targets, counted: ClassCells, labels: Data) -> list[Any]:
    """The `labels` argument, checked against the data."""
    chosen = read_label_list(labels)
    if isinstance(targets, IndicatorPair):
        return targets.check_columns(chosen)
    require_one_type(counted.classes[:1].tolist(), chosen, ("y_true", "labels"))
    return chosen


def require_sorted(targets: Targets, classes: Array, question: str) -> None:
    """scikit-learn goes by sorted order, so where another is declared, the caller may mean either."""
    if isinstance(targets, LabelPair) and targets.declared_orders() and not is_sorted(classes.tolist()):
        raise ValueError(
            f"The labels declare the order {listed(classes)}, which is not the sorted one. "
            f"Pass labels= to say {question}."
        )


def cells_of_labels(counted: ClassCells, labels: list[Any]) -> ConfusionCounts:
    """The cells of some classes, in order. Every row is a true negative of a class that never occurs."""
    cells, places = counted.cells, places_of(labels, counted.classes.tolist())
    if len(counted.classes) in places.tolist():
        absent = np.zeros((4, 1, *cells.tp.shape[1:]))
        absent[3] = over_classes(cells.positives)
        cells = ConfusionCounts(*np.concatenate([cells, absent], axis=1))
    return cells.map(lambda counts: counts[places])


def row_cells(targets: Targets, labels: Data | None) -> tuple[ConfusionCounts, Floats | None]:
    """The cells of each row of multilabel data, and the rows' weights."""
    if not isinstance(targets, IndicatorPair):
        raise ValueError(
            "Samplewise metrics are not available outside of multilabel classification: y_true and y_pred must be "
            "indicator matrices, but are vectors of labels. Choose another average, or leave out samplewise."
        )
    columns = None if labels is None else targets.check_columns(read_label_list(labels))
    return count_rows(targets, columns), targets.weights


def matrix_of(targets: LabelPair | Confusion, labels: Data | None) -> Array:
    """The confusion matrix of all the classes, or of `labels` in their order without the rows that hold others."""
    if labels is None:
        return (targets if isinstance(targets, Confusion) else count_matrix(targets)).matrix
    chosen = read_label_list(labels)
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"labels must name each class once, but has {len(chosen) - len(set(chosen)):,} repeats.")
    if isinstance(targets, Confusion):
        return targets.among(chosen)[:-1, :-1]
    matrix = count_among(targets, chosen)
    # Rows of no weight are not in the matrix, but their labels are in the data.
    if not np.count_nonzero(matrix[:-1]) and not count_among(targets._replace(weights=None), chosen)[:-1].any():
        raise ValueError(
            f"At least one label specified must be in {targets.truth.name}, but labels starts {chosen[:4]} and "
            f"{targets.truth.name} starts {targets.truth.take(np.arange(1)).decoded().tolist()}."
        )
    return np.ascontiguousarray(matrix[:-1, :-1])
