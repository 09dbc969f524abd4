"""DeLong's and Obuchowski's variances from all pairs, and a bootstrap that copies rows."""

from fractions import Fraction

import numpy as np


def _kernel(a, b):
    return 1 if a > b else Fraction(1, 2) if a == b else 0


def _pulls(y, s, w):
    """Each row's weighted, centred placement value, as a share of its class."""
    y, s, w = np.asarray(y).tolist(), np.asarray(s).tolist(), [Fraction(x) for x in np.asarray(w).tolist()]
    rows = list(zip(y, s, w, strict=True))
    mass = [sum(u for label, _, u in rows if label == c) for c in (0, 1)]
    placed = [
        sum(u * (_kernel(a, b) if label else _kernel(b, a)) for other, b, u in rows if other != label) / mass[1 - label]
        for label, a, _ in rows
    ]
    auc = sum(u * p for (label, _, u), p in zip(rows, placed, strict=True) if label) / mass[1]
    return [u * (p - auc) / mass[label] for (label, _, u), p in zip(rows, placed, strict=True)]


def auc_variance(y, s, w=None, cluster=None, less=None):
    """Of the AUC, or of its difference from that of the scores `less`. Every weight is above zero."""
    w = np.ones(len(y), int) if w is None else w
    pulls = _pulls(y, s, w)
    if less is not None:
        pulls = [a - b for a, b in zip(pulls, _pulls(y, less, w), strict=True)]
    sums = [{}, {}]
    for label, key, pull in zip(y, range(len(y)) if cluster is None else cluster, pulls, strict=True):
        sums[label][key] = sums[label].get(key, 0) + pull
    if min(map(len, sums)) < 2:
        return None
    units = len(sums[0].keys() | sums[1].keys())
    within = sum(Fraction(len(one), len(one) - 1) * sum(x * x for x in one.values()) for one in sums)
    return within + 2 * Fraction(units, units - 1) * sum(x * sums[1].get(key, 0) for key, x in sums[0].items())


def resampled_rows(rng, replicates, units, strata=None):
    """The rows of each replicate. `units` gives each row's unit, and `strata` its stratum."""
    rows_of = {}
    for row, unit in enumerate(units.tolist()):
        rows_of.setdefault(unit, []).append(row)
    strata = np.zeros(len(units)) if strata is None else strata
    members = [np.unique(units[strata == stratum]) for stratum in np.unique(strata)]
    return [
        [row for some in members for unit in rng.choice(some, len(some)).tolist() for row in rows_of[unit]]
        for _ in range(replicates)
    ]
