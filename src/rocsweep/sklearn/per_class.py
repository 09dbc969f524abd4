"""Precision, recall and the other ratios that take one class at a time."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.metrics import counts
from rocsweep.sklearn.averaging import Average, Ratio, check_zero_division, score
from rocsweep.sklearn.counted import is_weighted, read_targets
from rocsweep.sklearn.signatures import RatioScore, ZeroDivision, beta_score

_OPTIONS = """\
- `average="binary"` scores the class `pos_label` of two. `None` gives an array over the sorted classes, or over
  `labels`. `"macro"` is its mean, `"weighted"` its mean by support, and `"micro"` the ratio of the summed counts.
  `"samples"` scores each row of multilabel data and takes the mean.
- `zero_division` is what 0 / 0 gives: 0 with a warning (`"warn"`), 0, 1, or NaN, which averages leave out."""

PRECISION = Ratio("Precision", counts.precision, "predicted")
RECALL = Ratio("Recall", counts.sensitivity, "true")
F1 = Ratio("F-score", counts.f1, "true nor predicted")
_JACCARD = Ratio("Jaccard", counts.jaccard, "true or predicted")
_SPECIFICITY = Ratio("Specificity", counts.specificity, "negative")
_NPV = Ratio("NPV", counts.npv, "predicted negative")


def _f_score(beta: float) -> Ratio:
    beta = options.number("beta", beta, 0)
    # Past this, its square overflows the counts, and the score is the recall to the last bit.
    beta = beta if beta < 1e100 else np.inf
    lacking = PRECISION.lacking if beta == 0 else RECALL.lacking if beta == np.inf else F1.lacking
    return Ratio(F1.name, lambda cells: counts.fbeta(cells, beta), lacking)


def _public(name: str, ratio: Ratio, meaning: str, example: float) -> RatioScore:
    """The function for one ratio. `example` is its value in the docstring's example."""

    def function(
        y_true: Data,
        y_pred: Data,
        *,
        labels: Data = None,
        pos_label: Hashable = 1,
        average: Average = "binary",
        sample_weight: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> Any:
        check_zero_division(zero_division)
        targets = read_targets(y_true, y_pred, sample_weight)
        return score(targets, labels, pos_label, average).value(ratio, zero_division)

    function.__name__ = function.__qualname__ = name  # pickle finds it by these
    function.__doc__ = f"{meaning}\n\n{_OPTIONS}\n\n>>> {name}([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])\n{example}\n"
    return function


precision_score = _public(
    "precision_score",
    PRECISION,
    "tp / (tp + fp): the share of the rows predicted to be in a class that are in it.",
    0.5,
)
recall_score = _public(
    "recall_score",
    RECALL,
    "tp / (tp + fn): the share of a class that is predicted to be in it. Also called sensitivity.",
    1 / 3,
)
specificity_score = _public(
    "specificity_score",
    _SPECIFICITY,
    "tn / (tn + fp): the share of the rows outside a class that are predicted to be outside it.",
    0.5,
)
npv_score = _public(
    "npv_score",
    _NPV,
    "tn / (tn + fn): the share of the rows predicted to be outside a class that are outside it.",
    1 / 3,
)
f1_score = _public("f1_score", F1, "2 tp / (2 tp + fp + fn): the harmonic mean of precision and recall.", 0.4)
jaccard_score = _public(
    "jaccard_score",
    _JACCARD,
    "tp / (tp + fp + fn): the overlap of a class and its prediction, as a share of their union.",
    0.25,
)


@beta_score
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The harmonic mean of precision and recall, with recall weighing `beta` squared times as much.

    The other options are those of `f1_score`.

    >>> fbeta_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0], beta=2)
    0.35714285714285715
    """
    check_zero_division(zero_division)
    ratio, targets = _f_score(beta), read_targets(y_true, y_pred, sample_weight)
    return score(targets, labels, pos_label, average).value(ratio, zero_division)


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data = None,
    pos_label: Hashable = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and each class's weight in `y_true`, which is None if there is an `average`.

    The options are those of `f1_score`. `warn_for` names the ratios whose 0 / 0 gives a warning.

    >>> precision_recall_fscore_support([0, 1, 1], [1, 1, 1], average="binary")
    (0.6666666666666666, 1.0, 0.8, None)
    """
    check_zero_division(zero_division)
    if not isinstance(warn_for, list | tuple | set | frozenset):
        raise TypeError(f"warn_for must be a list, tuple or set of names such as 'recall', but is {warn_for!r}.")
    ratios, targets = (PRECISION, RECALL, _f_score(beta)), read_targets(y_true, y_pred, sample_weight)
    scored = score(targets, labels, pos_label, average)
    precision, recall, f_score = (scored.value(r, zero_division, warns=r.name.lower() in warn_for) for r in ratios)
    if average is not None:
        return precision, recall, f_score, None
    return precision, recall, f_score, scored.cells.positives.astype(np.float64 if is_weighted(targets) else np.int64)
