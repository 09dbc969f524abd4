"""Choosing a threshold again in each replicate, by trying every score."""

import numpy as np


def cells_at(y, scores, weights, threshold):
    flagged = scores >= threshold
    return [weights[(flagged == flag) & (y == truth)].sum() for flag, truth in [(1, 1), (1, 0), (0, 1), (0, 0)]]


def best(y, scores, weights, merit):
    """The strictest threshold with the highest `merit(tp, fp, fn, tn, threshold)`, which is NaN where infeasible."""
    candidates = [np.inf, *np.unique(scores[weights > 0])[::-1]]
    with np.errstate(all="ignore"):
        merits = np.array([merit(*cells_at(y, scores, weights, one), one) for one in candidates])
    return np.nan if np.isnan(merits).all() else candidates[np.argmax(merits >= np.nanmax(merits) - 1e-13)]


def corrected_rates(y, scores, weights, times_drawn, merit):
    """The true and false positive rates less 2^(1/3) of Efron's optimism, and each replicate's threshold."""

    def rates(own, threshold):
        tp, fp, fn, tn = cells_at(y, scores, own, threshold)
        return np.array([tp / (tp + fn), fp / (fp + tn)])

    chosen = [best(y, scores, weights * times, merit) for times in times_drawn]
    gaps = [
        rates(weights * times, one) - rates(weights, one)
        for times, one in zip(times_drawn, chosen, strict=True)
        if not np.isnan(one)
    ]
    return np.clip(
        rates(weights, best(y, scores, weights, merit)) - 2 ** (1 / 3) * np.mean(gaps, axis=0), 0, 1
    ), np.array(chosen)
