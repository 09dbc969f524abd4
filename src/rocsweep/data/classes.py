"""True labels beside a matrix that has a score column for each class, in sorted order."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data
from rocsweep.data.column import Column, listed, require_vector
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import encode
from rocsweep.data.targets import places_of, read_label_list, refuse_continuous
from rocsweep.kernels.confusion import mark_classes
from rocsweep.undefined import warn


def read_sorted_labels(labels: Data) -> list[Any] | None:
    """The `labels` argument of a function that scikit-learn defines only for labels in order."""
    if labels is None:
        return None
    chosen = read_label_list(labels)
    if any(first >= second for first, second in pairwise(chosen)):
        rule = "ordered" if len(set(chosen)) == len(chosen) else "unique"
        raise ValueError(
            f"Parameter 'labels' must be {rule}, but is {listed(np.array(chosen, object))}. "
            "Give each class once, in sorted order, and put the columns of the scores in that order."
        )
    return chosen


def column_codes(truth: Column, scores: Column, labels: list[Any] | None) -> Array:
    """The column of each row's true class. The columns are `labels`, or else the sorted classes of `truth`."""
    require_vector(truth, "Pass one label for each row: take argmax(axis=1) of one-hot rows.")
    columns = scores.values.shape[1]
    if labels is not None and len(labels) != columns:
        raise ValueError(
            f"Number of given labels, {len(labels):,}, not equal to the number of columns in '{scores.name}', "
            f"{columns:,}. Give a label for each column."
        )
    if scores.headers is not None:
        _warn_of_unsorted_headers(truth, scores, labels)
    if _are_own_codes(truth, columns, labels):
        return truth.values.view(np.uint8) if truth.values.dtype == bool else truth.values
    codes, classes = encode(truth)
    refuse_continuous(truth, classes)
    if labels is None:
        if len(classes) != columns:
            raise ValueError(
                f"Number of classes in y_true not equal to the number of columns in '{scores.name}': y_true holds "
                f"{listed(classes)}, and there are {columns:,} columns. Name the class of each column with labels=."
            )
        return codes
    places = places_of(classes.tolist(), labels)
    if columns in places:
        raise ValueError(
            f"'y_true' contains labels not in parameter 'labels': {listed(classes[places == columns])}. "
            "Every class needs a label and a column."
        )
    return look_up(places.astype(np.int32), codes)


def _warn_of_unsorted_headers(truth: Column, scores: Column, labels: list[Any] | None) -> None:
    """scikit-learn goes by position and so must we, though a frame's headers may show that to be a mistake."""
    classes, headers = labels or encode(truth).classes.tolist(), list(scores.headers or ())
    if headers != classes and set(headers) == set(classes):
        warn(
            f"The columns of {scores.name} are named after the classes but are not in their sorted order, and are "
            f"matched by position. Pass {scores.name}[sorted({scores.name}.columns)].",
            UserWarning,
        )


def _are_own_codes(truth: Column, columns: int, labels: list[Any] | None) -> bool:
    values = truth.values
    if truth.categories is not None or values.dtype.kind == "f" or labels not in (None, list(range(columns))):
        return False
    seen = np.zeros(columns, bool)
    sound = all(threads.run_blocks(lambda block: mark_classes(values[block], seen), len(values)))
    return sound and (labels is not None or np.count_nonzero(seen) == columns)


def positive_among(truth: Column, labels: list[Any], pos_label: Hashable) -> Hashable:
    """The class that a single score column describes, when `labels` names the two classes."""
    named = set(labels)
    if len(named) != 2:
        raise ValueError(
            f"labels must name two classes for a single column of scores, but names {len(named):,}. "
            "Give a column for each class."
        )
    column_codes(truth, Column("y_score", np.empty((0, 2))), sorted(named))
    if pos_label is None and named not in ({0, 1}, {-1, 1}):
        raise ValueError(
            f"labels is {labels}, so pos_label must say which class the single column of scores describes."
        )
    if pos_label is not None and pos_label not in named:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label: it must be one of labels, {labels}.")
    return 1 if pos_label is None else pos_label
