"""Planning a study of one AUC against chance, by the variance of Obuchowski, Lieber and Wians (2004)."""

import math
from typing import Literal, NamedTuple, get_args

from scipy.special import ndtr, ndtri

from rocsweep.data import options

Sides = Literal["two-sided", "one-sided", "greater", "less"]


class SampleSize(NamedTuple):
    """Not rounded: round both up."""

    n_positive: float
    n_negative: float


def _terms(auc: float, ratio: float, alpha: float, alternative: Sides) -> tuple[float, float, float]:
    """The gap from chance, the gap at which the test rejects with one positive, and its standard error then."""
    auc, alpha = options.number("auc", auc, 0, 1, "()"), options.number("alpha", alpha, 0, 1, "()")
    options.one_of("alternative", alternative, get_args(Sides))
    square = (1.414 * ndtri(auc)) ** 2  # the constants are the paper's
    variance = 0.0099 * math.exp(-square / 2) * (5 * square + 8 + (square + 8) / ratio)
    critical = -ndtri(alpha / 2 if alternative == "two-sided" else alpha) * math.sqrt(0.0792 * (1 + 1 / ratio))
    gap = {"greater": auc - 0.5, "less": 0.5 - auc}.get(alternative, abs(auc - 0.5))
    return gap, float(critical), math.sqrt(variance)


def auc_power(
    auc: float, n_positive: float, n_negative: float, *, alpha: float = 0.05, alternative: Sides = "two-sided"
) -> float:
    """The chance that a study of this size tells a true `auc` from 0.5, on the right side of it.

    Parameters
    ----------
    auc : float
        The true AUC.
    n_positive, n_negative : float
        The sizes of the two classes.
    alpha : float
        The test's level.
    alternative : {"two-sided", "one-sided", "greater", "less"}
        `"one-sided"` tests towards `auc`; `"greater"` and `"less"` name the side.

    Returns
    -------
    float

    References
    ----------
    Obuchowski, Lieber and Wians (2004), ROC curves in clinical chemistry: uses, misuses, and possible solutions.
    Clinical Chemistry 50:1118-1125.

    Examples
    --------
    >>> round(auc_power(0.73, 41, 72), 3)
    0.99
    """
    positives = options.number("n_positive", n_positive, 0, ends="()")
    negatives = options.number("n_negative", n_negative, 0, ends="()")
    gap, critical, error = _terms(auc, negatives / positives, alpha, alternative)
    return float(ndtr((gap * math.sqrt(positives) - critical) / error))


def auc_sample_size(
    auc: float,
    power: float = 0.8,
    *,
    negatives_per_positive: float = 1.0,
    alpha: float = 0.05,
    alternative: Sides = "two-sided",
) -> SampleSize:
    """The size at which `auc_power` reaches `power`.

    Parameters
    ----------
    auc : float
        The true AUC.
    power : float
        The chance of telling it from 0.5 that is wanted.
    negatives_per_positive : float
        The ratio of the two classes' sizes.
    alpha, alternative
        The test's level and side, as in `auc_power`.

    Returns
    -------
    n_positive, n_negative : float
        A named tuple. Round both up.

    Examples
    --------
    >>> [round(size, 1) for size in auc_sample_size(0.8, 0.9)]
    [16.6, 16.6]
    """
    ratio = options.number("negatives_per_positive", negatives_per_positive, 0, ends="()")
    gap, critical, error = _terms(auc, ratio, alpha, alternative)
    if gap <= 0:
        raise ValueError(f"auc must differ from 0.5 on the side that is tested for any size to do, but is {auc!r}.")
    positives = float((critical + ndtri(options.number("power", power, alpha, 1, "()")) * error) / gap) ** 2
    return SampleSize(positives, ratio * positives)
