"""The Brier score, log loss, and the share of each that a model removes."""

import math
from collections.abc import Hashable
from typing import Literal, NoReturn

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import Column, require_same_length
from rocsweep.data.containers import read
from rocsweep.data.indicators import aligned_with, indicator_marks
from rocsweep.data.labels import read_binary_labels
from rocsweep.data.numbers import read_quantities
from rocsweep.data.rows import read_weighting, rows_of
from rocsweep.data.targets import read_label_list
from rocsweep.sklearn.columns import match_columns, positive_among
from rocsweep.summaries.losses import Loss, binary_loss, epsilon_of, indicator_loss, multiclass_loss
from rocsweep.undefined import warn

_HALF_EPSILONS: dict[str | None, float] = {"float16": 2.0**-10, "bfloat16": 2.0**-7}


def _loss(
    y_true: Data,
    y_proba: Data,
    sample_weight: Data | None,
    labels: Data | None,
    pos_label: Hashable,
    *,
    logarithmic: bool,
) -> Loss:
    truth, probabilities = read(y_true, "y_true"), read_quantities(y_proba, "y_proba")
    require_same_length(truth, probabilities)
    weighting = read_weighting(truth, sample_weight, None)
    if probabilities.values.ndim == 1:
        if logarithmic and labels is not None:
            pos_label = positive_among(truth, read_label_list(labels), pos_label)
        rows = rows_of(read_binary_labels(truth, pos_label), probabilities, weighting)
        loss = binary_loss(rows, logarithmic=logarithmic)
        if logarithmic and pos_label is None and rows.labels.positive in (None, rows.labels.negative):
            _raise_one_label(truth)
        return loss
    if truth.values.ndim == 2:
        probabilities = aligned_with(truth, probabilities)
        loss = indicator_loss(
            indicator_marks(truth, probabilities), probabilities, weighting.total_weights, logarithmic=logarithmic
        )
    else:
        codes, probabilities = match_columns(truth, probabilities, labels, "sort")
        loss = multiclass_loss(codes, probabilities, weighting.total_weights, logarithmic=logarithmic)
    if loss.sum_error > math.sqrt(_HALF_EPSILONS.get(probabilities.half) or epsilon_of(probabilities)) + 1e-8:
        warn(
            f"The y_proba values do not sum to one: a row is off by {loss.sum_error:.3g}. Pass probabilities.",
            UserWarning,
        )
    return loss


def _raise_one_label(truth: Column) -> NoReturn:
    raise ValueError(
        f"y_true contains only one label ({truth.take(np.arange(1)).decoded()[0]}). "
        "Pass labels or pos_label, to say which class the probabilities describe."
    )


def _baseline_log_loss(share: float, rest: float) -> float:
    """The log loss of predicting a class's share, which is clipped like any float64 probability."""
    return -math.log(max(share, 2.0**-52)) if share < 0.75 else -math.log1p(-max(rest, 2.0**-52))


def _skill(
    y_true: Data,
    y_proba: Data,
    sample_weight: Data | None,
    labels: Data | None,
    pos_label: Hashable,
    *,
    logarithmic: bool,
) -> float:
    truth, probabilities = read(y_true, "y_true"), read_quantities(y_proba, "y_proba")
    require_same_length(truth, probabilities)
    if len(truth) < 2:
        warn("D^2 score is not well-defined with less than two samples.")
        return math.nan
    loss = _loss(truth, probabilities, sample_weight, labels, pos_label, logarithmic=logarithmic)
    baseline = math.fsum(
        [weight * (_baseline_log_loss(share, rest) if logarithmic else rest) for weight, share, rest in loss.shares()]
    )
    if sum(weight > 0 for weight in loss.weights) < 2:
        warn("D^2 score is not well-defined, because y_true has one class, which the baseline predicts perfectly.")
    if baseline == 0:
        return -math.inf if loss.summed else math.nan
    # The two losses are summed in different ways, and their rounding must not give the baseline itself a sign.
    return 0.0 if math.isclose(loss.summed, baseline, rel_tol=1e-14) else 1 - loss.summed / baseline


def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Hashable = None,
    labels: Data | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """The mean squared error of predicted probabilities.

    A row's error is summed over the classes, against 1 for its true class and 0 for the others. Rows count by their
    weight.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_classes)
        The true classes, or one-hot rows.
    y_proba : array-like of shape (n,) or (n, n_classes)
        The probability of the positive class, or of each class. Columns are the classes in sorted order, unless a
        data frame's headers name them.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    pos_label : label, optional
        The class that a single column describes. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.
    scale_by_half : bool or "auto", default "auto"
        Halve the result, so that it lies in [0, 1]. `"auto"` does so for two classes, which gives the usual binary
        score.

    Returns
    -------
    float
        The Brier score. Lower is better.

    Examples
    --------
    >>> brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    options.one_of("scale_by_half", scale_by_half, ("auto", True, False))
    loss = _loss(y_true, y_proba, sample_weight, labels, pos_label, logarithmic=False)
    halved = len(loss.weights) == 2 if scale_by_half == "auto" else scale_by_half
    return loss.summed / loss.total / (2 if halved else 1)


def log_loss(
    y_true: Data,
    y_proba: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Hashable = None,
) -> float:
    """The mean of minus the natural logarithm of the true class's probability.

    This is also called cross-entropy. Rows count by their weight. Probabilities are kept from 0 and 1 by 2**-52, or
    by 2**-23 if they are floats of 32 bits or fewer.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_classes)
        The true classes, or one-hot rows.
    y_proba : array-like of shape (n,) or (n, n_classes)
        The probability of the positive class, or of each class. Columns are the classes in sorted order, unless a
        data frame's headers name them.
    normalize : bool, default True
        If False, give the weighted sum instead of the mean.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.
    pos_label : label, optional
        The class that a single column describes. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.

    Returns
    -------
    float
        The log loss. Lower is better.

    Examples
    --------
    >>> log_loss([0, 1], [0.5, 0.5])
    0.6931471805599453
    """
    loss = _loss(y_true, y_proba, sample_weight, labels, pos_label, logarithmic=True)
    return loss.summed / loss.total if options.flag("normalize", normalize) else loss.summed


def d2_brier_score(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Hashable = None,
    labels: Data | None = None,
) -> float:
    """The share of the Brier score that the model removes.

    This is one less the ratio of `brier_score_loss` to that of always predicting the classes' weighted shares. It
    is also called the Brier skill score.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_classes)
        The true classes, or one-hot rows.
    y_proba : array-like of shape (n,) or (n, n_classes)
        The probability of the positive class, or of each class. Columns are the classes in sorted order, unless a
        data frame's headers name them.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    pos_label : label, optional
        The class that a single column describes. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.

    Returns
    -------
    float
        1 for a perfect model, 0 for those shares, and negative for worse.

    Examples
    --------
    >>> d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    return _skill(y_true, y_proba, sample_weight, labels, pos_label, logarithmic=False)


def d2_log_loss_score(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Hashable = None,
) -> float:
    """The share of the log loss that the model removes.

    This is one less the ratio of `log_loss` to that of always predicting the classes' weighted shares. It is also
    called McFadden's pseudo R-squared.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_classes)
        The true classes, or one-hot rows.
    y_proba : array-like of shape (n,) or (n, n_classes)
        The probability of the positive class, or of each class. Columns are the classes in sorted order, unless a
        data frame's headers name them.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.
    pos_label : label, optional
        The class that a single column describes. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.

    Returns
    -------
    float
        1 for a perfect model, 0 for those shares, and negative for worse.

    Examples
    --------
    >>> d2_log_loss_score([0, 1], [0.5, 0.5])
    0.0
    """
    return _skill(y_true, y_proba, sample_weight, labels, pos_label, logarithmic=True)
