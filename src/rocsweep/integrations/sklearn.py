"""Any metric as a scikit-learn scorer."""

from functools import partial
from typing import Any, get_args

import numpy as np

# `make_scorer` hides the estimator's classes from the metric. Its class, which does not, also brings the routing of
# weights and the protocol that the searches and TunedThresholdClassifierCV rely on.
from sklearn.metrics._scorer import _Scorer
from sklearn.pipeline import Pipeline

from rocsweep.api.evaluate import evaluate
from rocsweep.arrays import Array, Data, Mask
from rocsweep.data import options
from rocsweep.data.containers import read
from rocsweep.data.labels import PosLabel, encode, is_label_set, read_binary_labels
from rocsweep.data.read_options import Average
from rocsweep.data.score_spec import check_threshold
from rocsweep.integrations.optimizing import comparable_value
from rocsweep.metrics.metric import Metric, MetricLike, as_metric

_SCORE_TYPES = {"predict": "label", "predict_proba": "probability", "decision_function": "score"}


class _OfPredictions:
    """The metric of predicted classes, which `TunedThresholdClassifierCV` calls at each threshold."""

    def __init__(self, metric: Metric) -> None:
        self.metric, self.__name__ = metric, str(metric)

    def __call__(
        self, y_true: Data, y_pred: Data, pos_label: PosLabel = None, sample_weight: Data | None = None
    ) -> float:
        if pos_label is None and self.metric.definition.symmetric:
            pos_label = encode(read(y_true, "y_true")).classes.tolist()[-1]
        return _value(self.metric, y_true, y_pred, score_type="label", pos_label=pos_label, sample_weight=sample_weight)


class Scorer(_Scorer):  # type: ignore[misc]
    """Called as `scorer(estimator, X, y_true, sample_weight=None)`. Make one with `scorer`."""

    def __init__(self, metric: Metric, pos_label: PosLabel, threshold: float | None, average: Average) -> None:
        self.metric, self.pos_label, self.threshold, self.average = metric, pos_label, threshold, average
        sign = -1 if metric.definition.better == "lower" else 1
        fixed = {} if pos_label is None else {"pos_label": pos_label}
        super().__init__(_OfPredictions(metric), sign, fixed, self._methods(binary=True))

    def __repr__(self) -> str:
        defaults = {"pos_label": None, "threshold": None, "average": "macro"}
        chosen = (f", {key}={value!r}" for key in defaults if str(value := getattr(self, key)) != str(defaults[key]))
        return f"scorer({str(self.metric)!r}{''.join(chosen)})"

    def _methods(self, binary: bool) -> tuple[str, ...]:
        """The estimator's methods that can give this metric, the best first."""
        definition = self.metric.definition
        if definition.kind == "probability" or definition.uses_risk:
            return ("predict_proba",)
        if definition.kind == "threshold" and self.threshold is None:
            return ("predict",)
        if definition.kind != "threshold" and binary:
            return ("decision_function", "predict_proba")  # probabilities tie where they round to 0 or 1
        return ("predict_proba", "decision_function")

    def _score(
        self, _cached_call: Any, estimator: Any, X: Data, y_true: Data, sample_weight: Data | None = None
    ) -> float:
        # The cache is not used: it holds one column for all the scorers, whichever class each takes as positive.
        classes = _classes_of(estimator)
        wanted = self._methods(binary=len(classes) == 2)
        method = next((name for name in wanted if hasattr(estimator, name)), None)
        if method is None:
            raise TypeError(
                f"{self.metric} needs an estimator with {' or '.join(wanted)}, but {type(estimator).__name__} has "
                "none. Choose another metric, or wrap it in CalibratedClassifierCV."
            )
        if method == "decision_function" and len(classes) > 2 and _has_pairwise_margins(estimator):
            raise ValueError(
                f'{self.metric} needs a margin for each class, but decision_function_shape="ovo" gives one for each '
                'pair of classes. Set it to "ovr".'
            )
        output = np.asarray(getattr(estimator, method)(X))
        spec: dict[str, Any] = {"threshold": self.threshold, "score_type": _SCORE_TYPES[method]}
        if len(classes) > 2 and self.pos_label is None:
            # A fold may hold a class that training never saw, and that is then never predicted.
            known = np.union1d(classes, np.asarray(y_true)) if method == "predict" else classes
            spec |= {"labels": known, "average": self.average}
        else:
            pos_label = self._positive_label(classes)
            positive = _marks(classes, "the estimator's classes_", pos_label)
            if not positive.any() or positive.all():
                raise ValueError(f"pos_label must pick some of the classes {classes.tolist()}, but is {pos_label!r}.")
            if len(classes) == 2 and not is_label_set(pos_label):
                _require_known(y_true, classes)
            y_true, output = _marks(y_true, "y_true", pos_label), _of_positives(output, method, classes, positive)
        return float(self._sign * _value(self.metric, y_true, output, sample_weight=sample_weight, **spec))

    def _positive_label(self, classes: Array) -> PosLabel:
        if self.pos_label is None and self.threshold is None and self.metric.definition.symmetric:
            return classes.tolist()[-1]  # type: ignore[no-any-return]
        return {self.pos_label} if len(classes) > 2 and not is_label_set(self.pos_label) else self.pos_label  # type: ignore[arg-type]


def _value(metric: Metric, y_true: Data, y_score: Data, **arguments: Any) -> float:
    return comparable_value(partial(evaluate, y_true, y_score, **arguments), metric)


def _classes_of(estimator: Any) -> Array:
    classes = getattr(estimator, "classes_", None)
    if classes is None or np.ndim(classes[0]) != 0:
        raise TypeError(
            f"estimator must be a fitted classifier of one target, with classes_, but is {type(estimator).__name__}."
        )
    return np.asarray(classes)


def _has_pairwise_margins(estimator: Any) -> bool:
    """Three classes make three pairs, so the margins' shape does not tell."""
    if hasattr(estimator, "best_estimator_"):
        return _has_pairwise_margins(estimator.best_estimator_)
    if isinstance(estimator, Pipeline):
        return _has_pairwise_margins(estimator[-1])
    return getattr(estimator, "decision_function_shape", None) == "ovo"


def _require_known(y_true: Data, classes: Array) -> None:
    found = encode(read(y_true, "y_true")).classes.tolist()
    if not set(found) <= set(classes.tolist()):
        raise ValueError(
            f"y_true must hold only the estimator's classes {classes.tolist()}, but holds {found[:10]}. "
            "Encode the labels as in training, or stratify the folds so that each has every class."
        )


def _marks(labels: Data, name: str, pos_label: PosLabel) -> Mask:
    return read_binary_labels(read(labels, name), pos_label).mask(slice(None))


def _of_positives(output: Array, method: str, classes: Array, positive: Mask) -> Array:
    """What a method of the estimator says of the positive classes, as one column."""
    if method == "predict":
        return np.isin(output, classes[positive])
    if output.ndim == 1:  # the margin of the second class
        return output if positive[1] else -output
    if positive.sum() == 1:
        return output[:, positive.argmax()]
    if method != "predict_proba":
        raise TypeError(
            "A set of classes as pos_label needs an estimator with predict_proba, since margins do not add."
        )
    return np.asarray(np.minimum(output[:, positive].sum(axis=1), 1))


def scorer(
    metric: MetricLike, *, pos_label: PosLabel = None, threshold: float | None = None, average: Average = "macro"
) -> Scorer:
    """Any metric for scikit-learn's `scoring=`.

    Greater is better, so a metric that is better when lower is negated. A value that the predictions leave undefined
    is 0 where scikit-learn has that convention, and otherwise the worst possible. One that the truth leaves undefined,
    as in a fold of one class, is NaN with a warning.

    Parameters
    ----------
    metric : str or Metric
        A name from `rocsweep.list_metrics`, or `rocsweep.metric(name, ...)`.
    pos_label : label or set of labels, optional
        The positive class, whose column is found in the estimator's `classes_`. With three classes or more it is
        taken against the rest. It can be left out for 0 and 1, -1 and 1 or booleans, and for a metric that is the
        same for either class.
    threshold : float, optional
        Predict positive from this probability of the positive class up, or from this margin if the estimator has no
        probabilities. By default, metrics at a threshold score the estimator's own `predict`.
    average : {"macro", "weighted", "micro"}, default "macro"
        How to average over three classes or more, when there is no `pos_label`.

    Returns
    -------
    Scorer
        Called as `scorer(estimator, X, y_true, sample_weight=None)`.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], ["ok", "ok", "fraud", "fraud"]
    >>> scorer("average_precision", pos_label="fraud")(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    checked = None if threshold is None else check_threshold(threshold)
    return Scorer(as_metric(metric), pos_label, checked, options.one_of("average", average, get_args(Average)))
