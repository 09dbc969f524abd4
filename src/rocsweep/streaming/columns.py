"""Batches with a score column for each class. Which class that is may only become clear in a later batch."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import Column, listed
from rocsweep.data.containers import read
from rocsweep.data.labels import encode
from rocsweep.data.targets import refuse_continuous
from rocsweep.problems.arguments import read_problem
from rocsweep.problems.predictions import column_classes, spelling
from rocsweep.problems.problem import Problem
from rocsweep.streaming.batches import Batch, Seen, check_scores
from rocsweep.streaming.description import Description


def problem_of(batch: Batch, classes: Array, description: Description) -> Problem:
    """The batch as `evaluate` reads it. Whether the scores are probabilities is left to the whole stream."""
    return read_problem(
        batch.truth,
        batch.scores,
        labels=classes,
        pos_label=description.pos_label,
        threshold=description.threshold,
        higher_is_positive=description.higher_is_positive,
        score_type="logit" if description.score_type == "logit" else "score",
        sample_weight=batch.weighting.weights,
        counts=batch.weighting.counts,
    )


def check_matrix(batch: Batch, description: Description) -> Seen:
    """What a batch brings, with the checks that do not depend on the class of each column."""
    present = encode(batch.truth).classes
    refuse_continuous(batch.truth, present)
    seen = check_scores(batch, description)._replace(classes=present)
    if not description.higher_is_positive and description.score_type != "score":
        raise ValueError(
            'higher_is_positive=False fits a column for each class only with score_type="score", as for distances. '
            "Pass that, or choose the class with pos_label."
        )
    return seen


def check_rows(batch: Batch, classes: Array | None, description: Description) -> None:
    """Whatever would fail when the rows are stored must fail now."""
    if classes is None:
        classes = np.arange(batch.scores.values.shape[1])
        batch = batch._replace(truth=Column("y_true", np.zeros(len(batch.truth), np.int8)))
        description = replace(description, pos_label=None) if len(classes) == 2 else description
    problem = problem_of(Batch(batch.truth, batch.scores), classes, description)
    if len(classes) == 2:
        problem.class_codes()  # finds the NaN that two infinite logits leave


def classes_of(present: Array, width: int, scores: Column | None = None, labels: object = None) -> Array | None:
    """The class of each column, or None while more classes may come and change the order."""
    unnamed = Column("y_score", np.empty((0, width)))
    if scores is None or scores.headers in (None, tuple(range(width))):  # as pandas numbers unnamed columns
        scores = unnamed
    if labels is None and len(present) < width:
        headers: list[Any] = list(scores.headers or ())
        if present.dtype.kind in "biuf" and all(spelling(h).removeprefix("-").isdecimal() for h in headers):
            headers = [int(spelling(header)) for header in headers]  # Polars names are always text
        named = len(set(headers)) == width and set(present.tolist()) <= set(headers)
        return read(headers, "the column names").decoded() if named else None
    return column_classes(present, scores, labels).copy()


def numbered(present: Array, width: int, description: Description) -> Array:
    """The classes 0, 1, ..., if those `present` leave no real doubt."""
    found = set(present.tolist())
    if width == 2 and description.pos_label is None and found <= {-1, 0, 1}:
        return np.array([min(*found, 0), 1])
    if 0 in found and found <= set(range(width)):
        return np.arange(width)
    raise ValueError(
        f"y_score must have a column for each class, but has {width} for the {len(present)} classes so far, "
        f"{listed(present)}. Name the class of each column with labels= when making the accumulator."
    )


def require_same(classes: Array, others: Array) -> None:
    if classes.tolist() != others.tolist():
        raise ValueError(
            f"The columns of y_score must be the same classes throughout, but are {listed(others)} where they were "
            f"{listed(classes)}. Name the class of each column with labels=, and keep them in that order."
        )
