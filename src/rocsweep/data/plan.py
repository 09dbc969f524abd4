"""Every decision about how the data is read, made from its schema and the options by one pure function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.classes import column_classes
from rocsweep.data.column import listed
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel, looks_continuous, read_binary_labels
from rocsweep.data.read_options import Average, ReadOptions
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.data.score_spec import AMBIGUOUS_MATRIX, ScoreSpec, ScoreType, make_spec


@dataclass(frozen=True, eq=False)
class Plan:
    spec: ScoreSpec  # of the binary columns that the scores become
    schema: Schema
    pos_label: PosLabel = None
    average: Average = "macro"
    classes: Array | None = None  # if there are several: in the order of the columns
    positive_column: int | None = None  # of two
    positive_predictions: frozenset[Any] | None = None  # where predictions name classes: the positive ones
    multilabel: bool = False  # `classes` are labels, each a problem of two classes
    averaged: Mask | None = None  # the classes that count in an average, unless all do
    skip_undefined: bool = False  # in an average
    labels_given: bool = False
    folds: int = 0  # if any, each of `classes` is a fold, or a class in a fold, with the folds innermost

    @property
    def is_multiclass(self) -> bool:
        return self.classes is not None and not self.multilabel

    @property
    def label_noun(self) -> str:
        """What one of `classes` is called in messages."""
        if not self.folds or self.classes is None:
            return "class"
        return "fold" if len(self.classes) == self.folds else "class and fold"

    @property
    def groups(self) -> Array | None:
        return None if self.schema.groups is None else self.schema.groups.values

    def at_threshold(self, threshold: Any) -> "Plan":
        return replace(self, spec=replace(self.spec, threshold=threshold))

    def ungrouped(self) -> "Plan":
        return replace(self, schema=replace(self.schema, groups=None, key_names=None))

    def class_positions(self, subject: str) -> Floats:
        """Where the classes lie on a scale: by their declared order, else their values, else that of `labels`."""
        assert self.classes is not None
        if (order := self.schema.classes.order) is not None:
            return LabelSet(order).places_of(self.classes).astype(np.float64)
        if self.classes.dtype.kind in "biuf":
            return self.classes.astype(np.float64)
        if not self.labels_given:
            raise ValueError(
                f"{subject} needs the order of the classes, but {listed(self.classes)} has none. Give it with "
                "labels=, or pass y_true as an ordered categorical."
            )
        return np.arange(len(self.classes), dtype=np.float64)

    def require_binary(self, function: str) -> None:
        if self.multilabel:
            raise ValueError(
                f"{function} is for two classes, but got several labels. Pass one label's column of y_true and of the "
                "scores, or use evaluate, whose per_class has every label."
            )
        if self.classes is not None:
            raise ValueError(
                f"{function} is for two classes, but got predictions for several. "
                "Pass one class's column of scores, with pos_label={that class}."
            )


Resolver = Callable[[Schema, ReadOptions, str], Plan]


def resolve(schema: Schema, options: ReadOptions, name: str = "y_score") -> Plan:
    """Where the data can be read in two ways, this asks. `name` is that of the scores in messages."""
    if schema.label_names is not None:
        plan = resolve(replace(schema, label_names=None), replace(options, labels=None, task="binary"), name)
        return replace(plan, schema=schema, classes=schema.label_names, multilabel=True)
    score_type = _score_type(schema, options.score_type)
    spec = make_spec(score_type, options.higher_is_positive, options.threshold, schema.dtype)
    plan = Plan(spec, schema, options.pos_label, options.average, skip_undefined=options.undefined == "skip")
    if schema.width > 1:
        return _of_matrix(plan, options, name)
    if schema.predictions is not None and score_type == "label":
        return _of_predictions(plan, schema.predictions, options, name)
    if schema.ordinal:
        plan = _of_ordinal(plan, options, name)
    elif schema.predictions is not None and schema.predictions.values.dtype.kind not in "biuf":
        _raise_text(schema, schema.predictions, name)
    labels = schema.classes.values
    if len(labels) > 2 or (len(labels) == 2 and options.positives.isdisjoint(labels.tolist())):
        positives_among(labels, options.pos_label)  # each batch may have been binary on its own
    return plan


def columns_if_known(schema: Schema, options: ReadOptions, *, complete: bool, name: str = "y_score") -> Array | None:
    """The class of each column of a matrix. Unless the schema is `complete`, None while more classes may settle it."""
    present = schema.classes.values
    if options.ignore_label and options.labels is None and schema.classes.order is None:
        # An ignored label has a column if it is the number of one that no other class can have.
        numbers = set(range(schema.width))
        if set(present.tolist()) | (options.ignore_label & numbers) == numbers:
            present = np.arange(schema.width)
    return column_classes(
        present,
        schema.width,
        headers=schema.headers,
        labels=options.labels,
        ordered=schema.classes.order is not None,
        complete=complete,
        name=name,
    )


def positives_among(classes: Array, pos_label: PosLabel, name: str = "y_true") -> Mask:
    """Which of the distinct labels are positive. It raises unless they make a binary problem."""
    return read_binary_labels(read(classes, name), pos_label).mask(slice(None))


def _score_type(schema: Schema, given: ScoreType) -> ScoreType:
    if given != "auto":
        return given
    if schema.predictions is not None and schema.predictions.values.dtype.kind not in "biuf":
        return "score"
    if not (schema.within_unit and schema.normalized):
        return "score"
    return "probability" if "float" in schema.dtype else "label"


def _raise_text(schema: Schema, predictions: LabelSet, name: str) -> None:
    shared = set(predictions.values.tolist()) & set(schema.classes.values.tolist())
    hint = 'If they are predicted labels, pass score_type="label".' if shared else ""
    raise TypeError(f"{name} must hold numbers, but holds {listed(predictions.values, 4)}. {hint}".strip())


def _of_ordinal(plan: Plan, options: ReadOptions, name: str) -> Plan:
    predictions, classes = plan.schema.predictions, plan.schema.classes.values.tolist()
    if plan.spec.has_probabilities:
        raise TypeError(f"{name} holds ordered categories, which are no {options.score_type}. Leave score_type out.")
    if options.score_type == "auto" and predictions is not None and set(predictions.values.tolist()) <= set(classes):
        raise ValueError(
            f"{name} holds the ordered categories {listed(predictions.values)}, which are also classes. Pass "
            'score_type="label" if they are predicted classes, or score_type="score" to rank by their order.'
        )
    plan = replace(plan, spec=replace(plan.spec, caveat="ordinal"))
    if options.threshold is not None:
        plan.spec.require("A prediction", "decisions")
    return plan


def _of_matrix(plan: Plan, options: ReadOptions, name: str) -> Plan:
    schema, spec = plan.schema, plan.spec
    is_ambiguous = options.score_type == "auto" and not schema.normalized
    if is_ambiguous and len(schema.classes.values) <= 2 and (schema.width == 2 or options.labels is None):
        raise ValueError(AMBIGUOUS_MATRIX.replace("y_score", name, 1))
    classes = columns_if_known(schema, options, complete=True, name=name)
    assert classes is not None
    if not spec.higher_is_positive and spec.score_type != "score":
        raise ValueError(
            f"higher_is_positive=False does not fit a column for each class of score_type={spec.score_type!r}. "
            'Choose the class with pos_label, or pass score_type="score" for distances.'
        )
    if is_ambiguous:
        spec = replace(spec, caveat="ambiguous")
    elif spec.score_type == "probability" and not schema.normalized:
        spec = replace(spec, caveat="unnormalized")
    elif spec.score_type == "logit":  # each class's log odds against the rest are worked out in float64
        spec = replace(spec, dtype="float64")
    _require_included(schema.classes.values, classes, "y_true")
    if len(classes) > 2:
        return _of_several(replace(plan, spec=spec), classes, options)
    marks = positives_among(classes, options.pos_label)
    if marks.sum() != 1:
        raise ValueError(f"pos_label must pick one of the columns {listed(classes)}, but is {options.pos_label!r}.")
    return replace(plan, spec=spec, positive_column=int(marks.argmax()))


def _of_several(plan: Plan, classes: Array, options: ReadOptions) -> Plan:
    for name, value in (("threshold", options.threshold), ("pos_label", options.pos_label)):
        if value is not None:
            raise ValueError(
                f"{name} is for two classes, but there are {len(classes)}, and the highest score is the "
                "prediction. Leave it out, or pass one class's column with pos_label={that class}."
            )
    if options.task == "binary":
        raise ValueError(f'task="binary" is for two classes, but there are {listed(classes)}. Pass task="multiclass".')
    averaged = (
        np.array([label not in options.ignore_label for label in classes.tolist()]) if options.ignore_label else None
    )
    plan = replace(plan, classes=classes, averaged=averaged, labels_given=options.labels is not None)
    return plan.at_threshold(0.5)  # which says only that there are decisions


def _of_predictions(plan: Plan, predictions: LabelSet, options: ReadOptions, name: str) -> Plan:
    """A vector of hard predictions names classes, or is 1 or True for the positive class."""
    truth, predicted, pos_label = plan.schema.classes, predictions.values, options.pos_label
    if looks_continuous(predicted):
        raise ValueError(
            f'score_type="label" needs predicted classes, but {name} holds {listed(predicted, 4)}. '
            "Leave score_type out for probabilities or scores."
        )
    guessed = set(predicted.tolist())
    known = set((truth.values if options.labels is None else options.labels).tolist())
    if guessed <= {0, 1} and (len(known) <= 2 or pos_label is not None):
        if options.threshold is None and known <= {0, 1} and options.positives in ({0}, {1}):
            higher = plan.spec.higher_is_positive and options.positives != {0}  # a 0 names the positive class
            return replace(plan, spec=replace(plan.spec, higher_is_positive=higher))
        if predicted.dtype == bool or not guessed <= known or options.threshold is not None:
            return plan
    if isinstance(truth.values[0], str) != isinstance(predicted[0], str):
        raise TypeError(
            f"y_true and {name} must hold labels of one type, but hold {listed(truth.values, 4)} and "
            f"{listed(predicted, 4)}. Convert one of them."
        )
    classes = truth.merge(predictions, ("y_true", name)).values if options.labels is None else options.labels
    _require_included(predicted, classes, name)
    if len(classes) > 2 and pos_label is None:
        _require_included(truth.values, classes, "y_true")
        return _of_several(plan, classes, options)
    positives = frozenset(classes[positives_among(classes, pos_label, f"y_true with {name}")].tolist())
    if options.score_type == "auto" and any((label in positives) != (label == 1) for label in guessed):
        raise ValueError(
            f"{name} holds {listed(predicted)}, which could be predicted classes or flags for "
            f'pos_label={pos_label!r}. Pass score_type="label" for classes, or booleans for flags.'
        )
    return replace(plan, spec=replace(plan.spec, dtype="bool"), positive_predictions=positives)


def _require_included(labels: Array, classes: Array, name: str) -> None:
    lacking = LabelSet(classes).places_of(labels) == len(classes)
    if np.any(lacking):
        raise ValueError(f"labels must include every class of {name}, but lacks {listed(labels[lacking])}. Add them.")
