"""True labels beside a score column for each class.

scikit-learn takes the columns in sorted order. So do we, unless headers or ordered categories say otherwise.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data
from rocsweep.data.classes import column_classes, refuse_declared_order
from rocsweep.data.column import Column, is_sorted, listed, require_vector
from rocsweep.data.factorize import look_up
from rocsweep.data.headers import are_default, named_classes
from rocsweep.data.labels import ARGMAX_ADVICE, VOID_ADVICE, encode, refuse_soft_labels
from rocsweep.data.targets import places_of, read_label_list
from rocsweep.kernels.confusion import mark_classes
from rocsweep.undefined import warn

# What a function does with `labels` that are not sorted, when nothing else shows the order of the columns.
Unsorted = Literal["raise", "sort", "keep"]


def match_columns(truth: Column, scores: Column, labels: Data | None, unsorted: Unsorted) -> tuple[Array, Column]:
    """The column of each row's true class, and the scores with their columns in the order of the classes."""
    require_vector(truth, ARGMAX_ADVICE)
    width = scores.values.shape[1]
    headers = None if scores.headers is None or are_default(scores.headers) else scores.headers
    if labels is not None:
        return _codes_among(truth, _read_labels(labels, truth, scores, headers, unsorted)), scores
    if headers is None and _are_own_codes(truth, width, every_class=True):
        return _as_codes(truth.values), scores
    codes, present = encode(truth)
    refuse_soft_labels(truth.name, present)
    found = present.tolist()
    if headers is not None and _name_any(headers, found):
        classes: Any = column_classes(
            present, width, headers=headers, labels=None, ordered=truth.ordered, name=scores.name
        )
        order = _in_class_order(classes, truth)
        if order.tolist() != list(range(width)):
            scores = replace(scores, values=scores.values[:, order], headers=None)
        return look_up(places_of(found, classes[order].tolist()).astype(np.int32), codes), scores
    if len(found) != width:
        fix = "Pass every class as labels=, with both those and the columns in sorted order."
        raise ValueError(
            f"Number of classes in y_true not equal to the number of columns in '{scores.name}': y_true holds "
            f"{listed(present)}, and there are {width:,} columns. {VOID_ADVICE if len(found) > width else fix}"
        )
    if truth.ordered:
        refuse_declared_order(present, scores.name)
    return codes, scores


def _name_any(headers: tuple[object, ...], classes: list[Any]) -> bool:
    """Whether the headers are names of classes. Numbers that name only some may just count the columns."""
    named = set(named_classes(headers, classes)) - {None}
    return len(named) == len(classes) or any(isinstance(label, str) for label in named)


def _in_class_order(classes: Array, truth: Column) -> Array:
    """The indices that put `classes` in the declared order of the truth, or else in sorted order."""
    if truth.ordered and truth.categories is not None:
        return places_of(classes.tolist(), truth.categories.tolist()).argsort(kind="stable")
    return classes.argsort()


def _read_labels(
    labels: Data, truth: Column, scores: Column, headers: tuple[object, ...] | None, unsorted: Unsorted
) -> list[Any]:
    """The class of each column."""
    given, width = read_label_list(labels), scores.values.shape[1]
    shown = np.fromiter(given, object, len(given))
    if headers is not None and _name_any(headers, given):
        column_classes(shown, width, headers=headers, labels=shown, name=scores.name)
        return given
    keeps_order = unsorted == "keep" or truth.ordered
    if unsorted == "sort" and not keeps_order and (ordered := sorted(set(given))) != given:
        warn(
            f"Labels passed were {listed(shown)}, but the columns of {scores.name} are taken to be in sorted order: "
            f"{listed(np.array(ordered, object))}. Put both in that order.",
            UserWarning,
        )
        given = ordered
    if len(set(given)) < len(given):
        raise ValueError(f"Parameter 'labels' must be unique, but is {listed(shown)}. Give each class once.")
    if not keeps_order and not is_sorted(given):
        raise ValueError(
            f"Parameter 'labels' must be ordered, but is {listed(shown)}. Put both the labels and the columns of "
            f"{scores.name} in sorted order."
        )
    if len(given) != width:
        raise ValueError(
            f"Number of given labels, {len(given):,}, not equal to the number of columns in '{scores.name}', "
            f"{width:,}. Give a label for each column."
        )
    return given


def _codes_among(truth: Column, labels: list[Any]) -> Array:
    if labels == list(range(len(labels))) and _are_own_codes(truth, len(labels), every_class=False):
        return _as_codes(truth.values)
    codes, classes = encode(truth)
    refuse_soft_labels(truth.name, classes)
    places = places_of(classes.tolist(), labels)
    if len(labels) in places:
        raise ValueError(
            f"'y_true' contains labels not in parameter 'labels': {listed(classes[places == len(labels)])}. "
            f"{VOID_ADVICE} Otherwise every class needs a label and a column."
        )
    return look_up(places.astype(np.int32), codes)


def _are_own_codes(truth: Column, width: int, *, every_class: bool) -> bool:
    """Whether the labels are column numbers, and if `every_class`, whether each of those occurs."""
    values = truth.values
    if truth.categories is not None or values.dtype.kind == "f":
        return False
    seen = np.zeros(width, bool)
    in_range = all(threads.run_blocks(lambda block: mark_classes(values[block], seen), len(values)))
    return in_range and (not every_class or np.count_nonzero(seen) == width)


def _as_codes(values: Array) -> Array:
    return values.view(np.uint8) if values.dtype == bool else values


def positive_among(truth: Column, labels: list[Any], pos_label: Hashable) -> Hashable:
    """The class that a single score column describes, when `labels` names the two classes."""
    named = set(labels)
    if len(named) != 2:
        raise ValueError(
            f"labels must name two classes for a single column of scores, but names {len(named):,}. "
            "Give a column for each class."
        )
    _codes_among(require_vector(truth, ARGMAX_ADVICE), sorted(named))
    if pos_label is None and named not in ({0, 1}, {-1, 1}):
        raise ValueError(
            f"labels is {labels}, so pos_label must say which class the single column of scores describes."
        )
    if pos_label is not None and pos_label not in named:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label: it must be one of labels, {labels}.")
    return 1 if pos_label is None else pos_label
