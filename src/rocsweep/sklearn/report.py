"""The table of precision, recall and F1 for each class."""

from typing import Any

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import plain
from rocsweep.data.indicators import IndicatorPair
from rocsweep.data.targets import read_label_list
from rocsweep.sklearn import counted
from rocsweep.sklearn.averaging import AveragedCounts, check_zero_division, combine, over_rows
from rocsweep.sklearn.f_scores import F1
from rocsweep.sklearn.per_class import PRECISION, RECALL
from rocsweep.sklearn.signatures import ZeroDivision
from rocsweep.undefined import warn

_HEADINGS = ("precision", "recall", "f1-score", "support")
Line = tuple[Any, ...]  # a name, then a value under each heading


def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    target_names: Data | None = None,
    sample_weight: Data | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """A table of each class's precision, recall, F1 and support, with their averages.

    Support is the class's weight in `y_true`. The micro average is shown as the accuracy, which it equals, unless
    the data is multilabel or `labels` leaves a class out.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    labels : array-like, optional
        The classes to show, in order, or column numbers for multilabel data. By default, those that occur: sorted,
        or in the declared order of ordered categories.
    target_names : array-like of str, optional
        The name to show for each of those classes.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    digits : int, default 2
        The decimal places in the text.
    output_dict : bool, default False
        Give nested dictionaries of unrounded values instead of text.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        The value of 0 / 0. `"warn"` gives 0 with a warning. NaN leaves the class out of an average.

    Returns
    -------
    str or dict
        The table. A dictionary is keyed by the name of the line, and then by the heading.

    Examples
    --------
    >>> classification_report([0, 1, 1], [0, 1, 0], output_dict=True)["1"]
    {'precision': 1.0, 'recall': 0.5, 'f1-score': 0.6666666666666666, 'support': 2.0}
    """
    check_zero_division(zero_division)
    digits = options.whole_number("digits", digits, 0, 1000)
    targets = counted.read_targets(y_true, y_pred, sample_weight)
    found = counted.class_cells(targets)
    present = found.classes.tolist()
    if labels is None and target_names is not None:
        counted.require_sorted(targets, found.classes, "which class has which of target_names")
    chosen = present if labels is None else counted.chosen_labels(targets, found, labels)
    cells = found.cells if labels is None else counted.cells_of_labels(found, chosen)
    if target_names is None:
        names = [str(label) for label in (plain(found.classes) if labels is None else chosen)]
    else:
        names = _names(target_names, len(chosen), labels)

    def ratios(counts: AveragedCounts) -> list[Any]:
        warns = counts.average in (None, "samples")  # the other averages would say the same again
        return [counts.value(ratio, zero_division, warns=warns) for ratio in (PRECISION, RECALL, F1)]

    support = cells.positives if counted.is_weighted(targets) else cells.positives.astype(int)
    classes = list(zip(names, *(values.tolist() for values in (*ratios(combine(cells, None)), support)), strict=False))
    multilabel, total = isinstance(targets, IndicatorPair), support.sum().item()
    averages = {
        "micro avg" if multilabel or not set(present) <= set(chosen) else "accuracy": combine(cells, "micro"),
        "macro avg": combine(cells, "macro"),
        "weighted avg": combine(cells, "weighted"),
    }
    if multilabel:
        averages["samples avg"] = over_rows(targets, labels)
    overall = [(name, *ratios(counts), total) for name, counts in averages.items()]
    if options.flag("output_dict", output_dict):
        return _as_dict(classes, overall)
    return _as_text(classes, overall, digits)


def _names(target_names: Data, classes: int, labels: Data | None) -> list[Any]:
    names = read_label_list(target_names, "target_names")
    if len(names) != classes:
        sizes = f"{classes}, does not match size of target_names, {len(names)}"
        if labels is None:
            raise ValueError(f"Number of classes, {sizes}. Try specifying the labels parameter, to say which is which.")
        warn(f"labels size, {sizes}, so only the first {min(classes, len(names))} are shown.", UserWarning)
    return names


def _as_dict(classes: list[Line], overall: list[Line]) -> dict[Any, Any]:
    report: dict[Any, Any] = {
        name: dict(zip(_HEADINGS, map(float, values), strict=True)) for name, *values in classes + overall
    }
    if overall[0][0] == "accuracy":
        report["accuracy"] = overall[0][1]
    return report


def _as_text(classes: list[Line], overall: list[Line], digits: int) -> str:
    width = max(digits, *(len(str(line[0])) for line in classes + overall))

    def shown(name: Any, precision: float, recall: float, f1: float, support: float) -> str:
        return f"{name!s:>{width}}  {precision:>9.{digits}f} {recall:>9.{digits}f} {f1:>9.{digits}f} {support:>9}\n"

    footer = [shown(*line) for line in overall]
    name, _, _, accuracy, support = overall[0]
    if name == "accuracy":
        footer[0] = f"{name:>{width}}  {'':>19} {accuracy:>9.{digits}f} {support:>9}\n"
    header = " " * (width + 1) + "".join(f" {heading:>9}" for heading in _HEADINGS)
    return "".join([header, "\n\n", *(shown(*line) for line in classes), "\n", *footer])
