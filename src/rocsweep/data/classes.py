"""Which column of a matrix of scores is which class."""

from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import is_sorted, listed
from rocsweep.data.containers import read
from rocsweep.data.headers import are_default, named_classes, with_absent_classes
from rocsweep.data.labels import VOID_ADVICE, refuse_soft_labels
from rocsweep.data.targets import places_of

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
    if ordered:
        refuse_declared_order(present, name)
    _refuse_stray_numbers(present, name)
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


def refuse_declared_order(present: Array, name: str) -> None:
    if not is_sorted(present.tolist()):
        raise ValueError(
            f"y_true declares the order {listed(present)}, which is not the sorted one, so the columns of {name} "
            f"could be in either. {_LABELS_ADVICE}"
        )


def _refuse_stray_numbers(present: Array, name: str) -> None:
    found = present.tolist()
    if present.dtype.kind in "iuf" and len(found) > 2 and found[-1] - found[0] >= len(found):
        strays = (present < 0) | (present >= len(found))
        if not strays.all():
            raise ValueError(
                f"y_true holds {listed(present)}, of which only some are column numbers of {name}, so "
                f"{listed(present[strays])} may not be among its {len(found):,} classes. {VOID_ADVICE} {_LABELS_ADVICE}"
            )


def _shown(headers: tuple[object, ...]) -> str:
    return listed(np.fromiter(headers, object, len(headers)))
