"""True labels beside a matrix that has a score column for each class."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data
from rocsweep.data.column import Column, listed, require_vector
from rocsweep.data.containers import read
from rocsweep.data.factorize import look_up
from rocsweep.data.headers import are_default, named_classes, with_absent_classes
from rocsweep.data.labels import VOID_ADVICE, encode, refuse_soft_labels
from rocsweep.data.targets import places_of, read_label_list, refuse_continuous
from rocsweep.kernels.confusion import mark_classes
from rocsweep.undefined import warn

_LABELS_ADVICE = "Name the class of each column with labels=, as in labels=model.classes_."


def column_classes(
    present: Array,
    width: int,
    *,
    headers: tuple[object, ...] | None,
    labels: Array | None,
    ordered: bool = False,
    complete: bool = True,
    name: str = "y_score",
) -> Array | None:
    """The class of each of `width` columns: by `labels`, else by `headers`, else in sorted order.

    `present` holds the distinct true labels as `encode` orders them, which is a declared order if `ordered`.
    Unless they are `complete`, the result is None while more classes could settle it. Whether `labels` covers
    the classes of the rows that count is left to whoever codes those rows.
    """
    if headers is not None and are_default(headers):
        headers = None
    if labels is not None:
        _check_labels(labels, width, headers, name)
        return labels
    refuse_soft_labels("y_true", present)
    found = present.tolist()
    if len(found) > width:
        raise ValueError(
            f"{name} must have a column for each class, but has {width:,} for the {len(found):,} classes in y_true "
            f"{listed(present)}. {VOID_ADVICE} Otherwise give every class a column."
        )
    if len(found) < width:
        if headers is not None and found and (named := with_absent_classes(headers, found)) is not None:
            return read(named, "the column names").decoded()
        if not complete:
            return None
        raise ValueError(
            f"{name} must have a column for each class, but has {width:,} for the {len(found):,} classes in y_true "
            f"{listed(present)}. {_LABELS_ADVICE}"
        )
    if headers is not None:
        named = named_classes(headers, found)
        if set(named) == set(found):
            return present[places_of(named, found)]
        if _contradict(named, found):
            raise ValueError(
                f"The columns of {name}, {_shown(headers)}, name only some of the classes {listed(present)}, and "
                "not in that order. Name each column after its class, or pass the class of each as labels=."
            )
    _refuse_doubtful_order(present, ordered, name)
    return present


def _check_labels(labels: Array, width: int, headers: tuple[object, ...] | None, name: str) -> None:
    given = labels.tolist()
    if len(set(given)) != len(given):
        raise ValueError(f"labels must name each class once, but is {listed(labels)}.")
    if len(given) != width:
        raise ValueError(
            f"{name} must have a column for each class, but has {width:,} for the {len(given):,} labels "
            f"{listed(labels)}. {_LABELS_ADVICE}"
        )
    named = given if headers is None else named_classes(headers, given)
    if headers is not None and named != given and (set(named) == set(given) or _contradict(named, given)):
        raise ValueError(
            f"labels is {listed(labels)}, which contradicts the column names of {name}, {_shown(headers)}. "
            "Put labels in the order of the columns, or rename the columns if their names are wrong."
        )


def _contradict(named: list[Any], classes: list[Any]) -> bool:
    """Whether a header names another class than its place implies. A number may only count the columns."""
    return any(isinstance(label, str) and label != implied for label, implied in zip(named, classes, strict=True))


def _refuse_doubtful_order(present: Array, ordered: bool, name: str) -> None:
    found = present.tolist()
    if ordered and any(first > second for first, second in pairwise(found)):
        raise ValueError(
            f"y_true declares the order {listed(present)}, which is not the sorted one, so the columns of {name} "
            f"could be in either. {_LABELS_ADVICE}"
        )
    if present.dtype.kind in "iuf" and len(found) > 2 and found[-1] - found[0] >= len(found):
        strays = (present < 0) | (present >= len(found))
        if not strays.all():
            raise ValueError(
                f"y_true holds {listed(present)}, of which only some are column numbers of {name}, so "
                f"{listed(present[strays])} may not be among its {len(found):,} classes. {VOID_ADVICE} {_LABELS_ADVICE}"
            )


def _shown(headers: tuple[object, ...]) -> str:
    return listed(np.fromiter(headers, object, len(headers)))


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
