"""Read the data arguments that `evaluate` and its relatives share."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.inputs import options
from rocsweep.inputs.column import Column, listed, require_same_length, require_vector
from rocsweep.inputs.containers import read
from rocsweep.inputs.factorize import look_up
from rocsweep.inputs.labels import Encoded, PosLabel, encode, is_label_set, looks_continuous, read_binary_labels
from rocsweep.inputs.numbers import read_numbers
from rocsweep.inputs.reading import ScoreType, dtype_name, make_reading, settle_score_type
from rocsweep.inputs.rows import Weighting, read_weighting, rows_of
from rocsweep.problems.problem import Average, BinaryProblem, MulticlassProblem, Problem

Missing = Literal["raise", "drop"]


def read_problem(y_true: Data, y_score: Data, **arguments: Any) -> Problem:
    """`read_problems` for one model."""
    return read_problems(y_true, {"y_score": y_score}, **arguments)[0]


def read_problems(
    y_true: Data,
    models: dict[str, Data],
    *,
    threshold: Any = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    by: Data = None,
    cluster: Data = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
    labels: Data = None,
    average: Average = "macro",
) -> list[Problem]:
    """One problem for each model's scores, keyed by the argument's name. They all keep the same rows."""
    drop = options.one_of("missing", missing, get_args(Missing)) == "drop"
    options.one_of("average", average, get_args(Average))
    options.flag("higher_is_positive", higher_is_positive)
    optional = {"sample_weight": sample_weight, "counts": counts, "by": by, "cluster": cluster}
    given = {"y_true": y_true, **models, **{name: data for name, data in optional.items() if data is not None}}
    columns = {name: read(data, name, allow_missing=drop) for name, data in given.items()}
    require_same_length(*columns.values())
    total = len(columns["y_true"])
    if drop:
        columns = _without_missing(columns)
    truth = require_vector(columns["y_true"], "Pass each row's class, such as y_true.argmax(axis=1) if it is one-hot.")
    weighting = read_weighting(truth, columns.get("sample_weight"), columns.get("counts"))
    shared: dict[str, Any] = {
        "weighting": weighting,
        "groups": encode(columns["by"]) if by is not None else None,
        "clusters": encode(columns["cluster"]) if cluster is not None else None,
        "average": average,
        "dropped": total - len(truth),
    }
    problems: list[Problem] = []
    for name in models:
        asked = _Asked(truth, columns[name], weighting, pos_label, labels, score_type, higher_is_positive, threshold)
        problems.append(asked.problem(shared))
    if weighting.masses is not None and weighting.masses.min() == 0:
        problems = [problem.take(np.flatnonzero(weighting.masses)) for problem in problems]
    return problems


def require_binary(problem: Problem, function: str) -> BinaryProblem:
    if not isinstance(problem, BinaryProblem):
        raise ValueError(
            f"{function} is for two classes, but got predictions for several. "
            "Pass one class's column of scores, with pos_label={that class}."
        )
    return problem


def _without_missing(columns: dict[str, Column]) -> dict[str, Column]:
    holes = np.logical_or.reduce([column.missing_rows() for column in columns.values()])
    if holes.all():
        names = [name for name, column in columns.items() if column.missing_rows().any()]
        raise ValueError(f"No row is left after dropping those with missing values in {' or '.join(names)}.")
    kept = np.flatnonzero(~holes)
    return {name: column.take(kept) for name, column in columns.items()} if holes.any() else columns


@dataclass
class _Asked:
    """One model's arguments, on their way to a problem."""

    truth: Column
    scores: Column
    weighting: Weighting
    pos_label: PosLabel
    labels: Data
    score_type: ScoreType
    higher_is_positive: bool
    threshold: Any

    def problem(self, shared: dict[str, Any]) -> Problem:
        if self.scores.values.ndim == 1 and (self.score_type == "label" or self.scores.categories is not None):
            return self._of_predicted_labels(shared)
        self.scores = read_numbers(self.scores, self.scores.name)
        self.score_type = settle_score_type(self.scores, self.score_type, self.weighting.masses)
        if self.scores.values.ndim == 1:
            return self._binary(shared)
        self.scores.refuse_missing()
        truth = encode(self.truth)
        classes = column_classes(truth.classes, self.scores, self.labels)
        if not self.higher_is_positive and self.score_type != "score":
            raise ValueError(
                f"higher_is_positive=False does not fit a column for each class of score_type={self.score_type!r}. "
                'Choose the class with pos_label, or pass score_type="score" for distances.'
            )
        if len(classes) == 2:
            self._choose_positive_column(classes)
            return self._binary(shared)
        return self._multiclass(classes, truth, shared)

    def _binary(self, shared: dict[str, Any]) -> Problem:
        if self.score_type == "label" and _is_zero(self.pos_label):
            self.higher_is_positive = False  # the prediction 0 names the positive class
        reading = make_reading(self.score_type, self.higher_is_positive, self.threshold, dtype_name(self.scores))
        rows = rows_of(read_binary_labels(self.truth, self.pos_label), self.scores, self.weighting)
        return BinaryProblem(rows=rows, reading=reading, pos_label=self.pos_label, **shared)

    def _multiclass(self, classes: Array, truth: Encoded, shared: dict[str, Any]) -> Problem:
        for name, value in (("threshold", self.threshold), ("pos_label", self.pos_label)):
            if value is not None:
                raise ValueError(
                    f"{name} is for two classes, but there are {len(classes)}, and the highest score is the "
                    "prediction. Leave it out, or pass one class's column with pos_label={that class}."
                )
        reading = make_reading(self.score_type, self.higher_is_positive, 0.5, dtype_name(self.scores))
        codes = _indices(truth, classes, "y_true")
        return MulticlassProblem(classes=classes, truth=codes, scores=self.scores, reading=reading, **shared)

    def _choose_positive_column(self, classes: Array) -> None:
        marks = read_binary_labels(read(classes, "y_true"), self.pos_label).mask(slice(None))
        if marks.sum() != 1:
            raise ValueError(f"pos_label must pick one of the columns {listed(classes)}, but is {self.pos_label!r}.")
        values, chosen = self.scores.values, int(marks.argmax())
        if self.score_type == "logit":  # a pair of logits means its difference
            with np.errstate(invalid="ignore"):
                self.scores = Column(self.scores.name, values[:, chosen].astype(np.float64) - values[:, 1 - chosen])
        else:
            column = 1 - chosen if self.score_type == "label" and _is_zero(self.pos_label) else chosen
            self.scores = replace(self.scores, values=np.ascontiguousarray(values[:, column]))

    def _of_predicted_labels(self, shared: dict[str, Any]) -> Problem:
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
        flags = set(guessed) <= {0, 1} and not (set(known) - {0, 1} and set(guessed) <= set(known))
        named = None if self.labels is None else _read_labels(self.labels)
        if flags and (len(known if named is None else named) <= 2 or self.pos_label is not None):
            return self._binary(shared)
        if isinstance(known[0], str) != isinstance(guessed[0], str):
            raise TypeError(
                f"y_true and {name} must hold labels of one type, but hold {listed(truth.classes, 4)} and "
                f"{listed(predicted.classes, 4)}. Convert one of them."
            )
        classes = np.union1d(truth.classes, predicted.classes) if named is None else named
        if len(classes) > 2 and self.pos_label is None:
            self.scores = Column(name, _indices(predicted, classes, name))
            return self._multiclass(classes, truth, shared)
        marks = read_binary_labels(read(classes, f"y_true with {name}"), self.pos_label).mask(slice(None))
        flagged = look_up(marks, _indices(predicted, classes, name))
        self.scores = Column(name, ~flagged if _is_zero(self.pos_label) else flagged)
        return self._binary(shared)


def _is_zero(pos_label: PosLabel) -> bool:
    members: Any = pos_label if is_label_set(pos_label) else [pos_label]
    return set(members) == {0}


def _read_labels(labels: Data) -> Array:
    column = require_vector(read(labels, "labels"))
    if len(encode(column).classes) != len(column):
        raise ValueError(f"labels must name each class once, but is {listed(column.decoded())}.")
    return column.decoded()


def column_classes(present: Array, scores: Column, labels: Data) -> Array:
    """The class of each column: by `labels`, else by a data frame's column names, else in sorted order."""
    width, headers, found = scores.values.shape[1], scores.headers or (), present.tolist()
    if labels is not None:
        classes = _read_labels(labels)
    elif len(set(headers)) == width and set(found) <= set(headers):
        classes = read(list(headers), "the column names").decoded()
    elif len(found) == width and {str(label) for label in found} == set(headers):  # Polars names are always text
        classes = present[[[str(label) for label in found].index(str(header)) for header in headers]]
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
