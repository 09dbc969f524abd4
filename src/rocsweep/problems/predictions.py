"""What one model's predictions mean: scores, a column for each class, or predicted labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.column import Column, listed, require_vector
from rocsweep.data.containers import read
from rocsweep.data.factorize import look_up
from rocsweep.data.labels import (
    Encoded,
    PosLabel,
    encode,
    is_label_set,
    looks_continuous,
    read_binary_labels,
)
from rocsweep.data.numbers import read_numbers
from rocsweep.data.rows import rows_of
from rocsweep.data.score_spec import ScoreType, dtype_name, make_spec, settle_score_type
from rocsweep.problems.problem import BinaryProblem, MulticlassProblem, Problem


@dataclass
class Predictions:
    """One model's arguments, on their way to a problem."""

    truth: Column
    every_label: Column  # with the rows of no weight, whose classes still have their columns
    scores: Column
    shared: dict[str, Any]  # the fields that all the models' problems have in common
    pos_label: PosLabel
    labels: Data
    score_type: ScoreType
    higher_is_positive: bool
    threshold: Any

    def problem(self) -> Problem:
        if self.scores.values.ndim == 1 and (self.score_type == "label" or self.scores.categories is not None):
            return self._of_predicted_labels(declared=True)
        self.scores = read_numbers(self.scores, self.scores.name)
        self.score_type = settle_score_type(self.scores, self.score_type)
        if self.scores.values.ndim == 1:
            hard = self.score_type == "label" and self.pos_label is not None
            return self._of_predicted_labels(declared=False) if hard else self._binary()
        self.scores.refuse_missing()
        truth = encode(self.truth)
        classes = column_classes(
            (truth if self.every_label is self.truth else encode(self.every_label)).classes, self.scores, self.labels
        )
        if not self.higher_is_positive and self.score_type != "score":
            raise ValueError(
                f"higher_is_positive=False does not fit a column for each class of score_type={self.score_type!r}. "
                'Choose the class with pos_label, or pass score_type="score" for distances.'
            )
        if len(classes) == 2:
            self._choose_positive_column(classes)
            return self._binary()
        return self._multiclass(classes, truth)

    def _binary(self) -> Problem:
        spec = make_spec(self.score_type, self.higher_is_positive, self.threshold, dtype_name(self.scores))
        rows = rows_of(read_binary_labels(self.truth, self.pos_label), self.scores, self.shared["weighting"])
        return BinaryProblem(rows=rows, spec=spec, pos_label=self.pos_label, **self.shared)

    def _multiclass(self, classes: Array, truth: Encoded) -> Problem:
        for name, value in (("threshold", self.threshold), ("pos_label", self.pos_label)):
            if value is not None:
                raise ValueError(
                    f"{name} is for two classes, but there are {len(classes)}, and the highest score is the "
                    "prediction. Leave it out, or pass one class's column with pos_label={that class}."
                )
        spec = make_spec(self.score_type, self.higher_is_positive, 0.5, dtype_name(self.scores))
        codes = _indices(truth, classes, "y_true")
        return MulticlassProblem(classes=classes, truth=codes, scores=self.scores, spec=spec, **self.shared)

    def _choose_positive_column(self, classes: Array) -> None:
        marks = read_binary_labels(read(classes, "y_true"), self.pos_label).mask(slice(None))
        if marks.sum() != 1:
            raise ValueError(f"pos_label must pick one of the columns {listed(classes)}, but is {self.pos_label!r}.")
        values, chosen = self.scores.values, int(marks.argmax())
        if self.score_type == "logit":  # a pair of logits means its difference
            with np.errstate(invalid="ignore"):
                self.scores = Column(self.scores.name, values[:, chosen].astype(np.float64) - values[:, 1 - chosen])
        else:
            self.scores = replace(self.scores, values=np.ascontiguousarray(values[:, chosen]))

    def _of_predicted_labels(self, *, declared: bool) -> Problem:
        name, truth, predicted = self.scores.name, encode(self.truth), encode(self.scores)
        known, guessed = truth.classes.tolist(), predicted.classes.tolist()
        if self.score_type != "label":
            hint = 'If they are predicted labels, pass score_type="label".' if set(guessed) & set(known) else ""
            raise TypeError(f"{name} must hold numbers, but holds {listed(predicted.classes, 4)}. {hint}".strip())
        if looks_continuous(predicted.classes):
            raise ValueError(
                f'score_type="label" needs predicted classes, but {name} holds {listed(predicted.classes, 4)}. '
                "Leave score_type out for probabilities or scores."
            )
        named = None if self.labels is None else _read_labels(self.labels)
        classes_known = set(known if named is None else named.tolist())
        zeros_and_ones = set(guessed) <= {0, 1} and (len(classes_known) <= 2 or self.pos_label is not None)
        positives: Any = self.pos_label if is_label_set(self.pos_label) else [self.pos_label]
        if (
            zeros_and_ones
            and self.threshold is None
            and classes_known <= {0, 1}
            and set(positives) in ({None}, {0}, {1})
        ):
            self.higher_is_positive &= set(positives) != {0}  # then a prediction of 0 names the positive class
            return self._binary()
        could_be_classes = predicted.classes.dtype != bool and set(guessed) <= classes_known and self.threshold is None
        if zeros_and_ones and not could_be_classes:
            return self._binary()  # 1 or True is a flag
        if isinstance(known[0], str) != isinstance(guessed[0], str):
            raise TypeError(
                f"y_true and {name} must hold labels of one type, but hold {listed(truth.classes, 4)} and "
                f"{listed(predicted.classes, 4)}. Convert one of them."
            )
        classes = np.union1d(truth.classes, predicted.classes) if named is None else named
        if len(classes) > 2 and self.pos_label is None:
            self.scores = Column(name, _indices(predicted, classes, name))
            return self._multiclass(classes, truth)
        marks = read_binary_labels(read(classes, f"y_true with {name}"), self.pos_label).mask(slice(None))
        flagged = look_up(marks, _indices(predicted, classes, name))
        if not declared and (flagged != (self.scores.values == 1)).any():
            raise ValueError(
                f"{name} holds {listed(predicted.classes)}, which could be predicted classes or flags for "
                f'pos_label={self.pos_label!r}. Pass score_type="label" for classes, or booleans for flags.'
            )
        self.scores = Column(name, flagged)
        return self._binary()


def _read_labels(labels: Data) -> Array:
    column = require_vector(read(labels, "labels"))
    if len(encode(column).classes) != len(column):
        raise ValueError(f"labels must name each class once, but is {listed(column.decoded())}.")
    return column.decoded()


def spelling(label: object) -> str:
    """Column names are often text where the labels are not: "1" for 1.0, or "true" for True."""
    text = str(label).removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def column_classes(present: Array, scores: Column, labels: Data) -> Array:
    """The class of each column: by `labels`, else by a data frame's column names, else in sorted order."""
    width, headers, found = scores.values.shape[1], scores.headers or (), present.tolist()
    if labels is not None:
        classes = _read_labels(labels)
    elif len(set(headers)) == width and set(found) <= set(headers):
        classes = read(list(headers), "the column names").decoded()
    elif len(found) == width and sorted(names := [spelling(label) for label in found]) == sorted(
        map(spelling, headers)
    ):
        classes = present[[names.index(spelling(header)) for header in headers]]
    else:
        classes = present
    if len(classes) != width:
        raise ValueError(
            f"{scores.name} must have a column for each class, but has {width} for the {len(classes)} "
            f"{'labels' if labels is not None else 'classes in y_true'} {listed(classes)}. "
            "Name the class of each column with labels=."
        )
    return classes


def _indices(encoded: Encoded, classes: Array, name: str) -> Array:
    """Each row's index among `classes`."""
    index = {label: i for i, label in enumerate(classes.tolist())}
    table = np.array([index.get(label, -1) for label in encoded.classes.tolist()], np.int32)
    if (table < 0).any():
        raise ValueError(
            f"labels must include every class of {name}, but lacks {listed(encoded.classes[table < 0])}. Add them."
        )
    return look_up(table, encoded.codes)
