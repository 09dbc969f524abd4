"""The analytic intervals as docs/methods.md states them, for equal, independent rows. Each gives the two ends."""

import itertools

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit


def _wilson_limit(x, m, z):
    if z > 0:
        return 1 - _wilson_limit(m - x, m, -z)
    p, k = x / m, z * z / m
    limit = (p + k / 2 - np.sqrt(k * p * (1 - p) + k * k / 4)) / (1 + k)
    if round(x) in (1, 2) or (round(x) == 3 and m > 50):
        limit = min(limit, stats.chi2.ppf(2 * stats.norm.cdf(z), 2 * round(x)) / (2 * m))
    return limit


def _sides(level, df=np.inf):
    return stats.t.ppf([(1 - level) / 2, (1 + level) / 2], df)


def modified_wilson(x, m, level):
    return np.array([_wilson_limit(x, m, z) for z in _sides(level)])


def propimp(formula, cells, level):
    """`formula` takes tp, fp, fn and tn. The search is a general one, from many starts."""

    def value(direction):
        q = _sides(level)[1] * direction / np.linalg.norm(direction)
        down = cells * np.maximum(1 + q / (3 * np.sqrt(cells) + 1e-300), 0).clip(max=1) ** 3
        return formula(*np.where(q > 0, cells + q * q / 2 + q * np.sqrt(cells + q * q / 4), down))

    def least(side):
        start = min(map(np.array, itertools.product([-1.0, 1.0], repeat=4)), key=lambda x: side * value(x))
        return side * optimize.minimize(lambda x: side * value(x), start, method="Nelder-Mead").fun

    return np.array([least(1), least(-1)])


def score(v, variance, m, level, span=1, bounds=(0, 1), mirrored=True, df=None):
    s, ends = span / m, []
    a, b = np.minimum([v - bounds[0], bounds[1] - v], 1e6 * (np.sqrt(variance) + s))
    c = 0.25 * s / (1 + (min(a, b) if mirrored else b) / (5 * s))
    dispersion = (variance + c * s) / (a * b + c * (a + b))
    for t, g in zip(_sides(level, df or max(m - 1, 1)), (a, b), strict=True):
        k = t * t * dispersion
        roots = np.sort(np.roots([1 + k, -k * (b - a), -k * a * b]))
        least = g - g * max(1 - abs(t) * np.sqrt(dispersion * a * b) / (3 * g), 0) ** 3 if g else 0
        ends.append(v + np.sign(t) * max(abs(roots[int(t > 0)]), least))
    return np.clip(ends, *bounds)


def delta_variance(value_of_weights, n):
    slopes = [(value_of_weights(1 + 1e-5 * row) - value_of_weights(1 - 1e-5 * row)) / 2e-5 for row in np.eye(n)]
    return n / (n - 1) * np.sum(np.square(slopes))


def _mover(a, ends_a, b, ends_b):
    return a - b + np.array([-1, 1]) * np.hypot(ends_a - a, ends_b[::-1] - b)


def mover_score(y, p, level):
    parts, df = [], min(y.sum(), (1 - y).sum()) - 1
    for risks in (p[y == 1], p[y == 0]):
        mean, variance, e = risks.mean(), risks.var(ddof=1), min(risks.mean(), 1 - risks.mean())
        parts += [mean, score(mean, variance / len(risks), len(risks), level, min(4 * (e + variance / e), 1), df=df)]
    return _mover(*parts)


def _roc(y, s):
    thresholds = np.append(np.inf, np.unique(s)[::-1])
    return [(s[y == label] >= thresholds[:, None]).mean(axis=1) for label in (0, 1)]


def order_statistic(y, s, f, level):
    (fpr, tpr), negatives, positives, ends = _roc(y, s), (1 - y).sum(), y.sum(), []
    for z in _sides(level):
        limits = [_wilson_limit(positives * tpr[fpr <= f + 1e-12].max(), positives, z)]
        for angle in np.radians([0, 22.5, 45, 67.5]):
            q = z * np.cos(angle)
            moved = f + q * np.sqrt(f * (1 - f) / negatives) + np.clip(q, 0, 1) / (2 * negatives)
            rate = tpr[fpr <= moved].max() if moved > 0 else 0
            limits.append(_wilson_limit(positives * rate, positives, z * np.sin(angle)) if angle else rate)
        ends.append(min(limits) if z < 0 else max(limits))
    return np.array(ends)


def widest_gap(y, s, level):
    (fpr, tpr), sizes, k = _roc(y, s), np.bincount(y), stats.kstwobign.ppf(level)
    v = np.abs(tpr - fpr).max()
    at = np.flatnonzero(np.abs(tpr - fpr) >= v - 1e-12)[-1]
    (b, n), (a, m) = sorted(zip((fpr[at], tpr[at]), sizes, strict=True))
    low, high = (
        v + np.sign(z) * np.hypot(_wilson_limit(a * m, m, z) - a, _wilson_limit(b * n, n, -z) - b)
        for z in (-2 * k, _sides(level)[1])
    )
    return np.clip([low * (v > k * np.sqrt(1 / m + 1 / n)), high], 0, 1)


def least_cost(y, s, miss, alarm, level):
    (fpr, tpr), (n, m) = _roc(y, s), np.bincount(y)
    costs = miss * (1 - tpr) + alarm * fpr
    at, ends = np.flatnonzero(costs <= costs.min() + 1e-12)[-1], []
    for z in (_sides(level)[0], 2 * stats.kstwobign.ppf(level)):
        reaches = [c * (_wilson_limit(r * k, k, z) - r) for c, r, k in [(miss, 1 - tpr[at], m), (alarm, fpr[at], n)]]
        ends.append(costs[at] + np.sign(z) * np.hypot(*reaches))
    return np.clip(ends, 0, 1)


def scaled_poisson(y, p, level):
    v, expected = y.sum() / p.sum(), p.sum()
    s = (delta_variance(lambda w: (w @ y) / (w @ p), len(y)) + expected**-2) / (v + 1 / expected)
    low = stats.chi2.ppf((1 - level) / 2, 2 * v / s) if v else 0
    return s * np.array([low, stats.chi2.ppf((1 + level) / 2, 2 * v / s + 2)]) / 2


def robust_wald(y, p, level, free_slope):
    design, offset = (np.c_[np.ones(len(y)), logit(p)], 0) if free_slope else (np.ones((len(y), 1)), logit(p))
    fit = optimize.fsolve(lambda b: (y - expit(offset + design @ b)) @ design, np.zeros(design.shape[1]), xtol=1e-12)
    mu = expit(offset + design @ fit)
    h = mu * (1 - mu)
    x = logit(p) - np.average(logit(p), weights=h) if free_slope else 1
    information = np.sum(h * x**2)
    return fit[-1] + _sides(level) * np.sqrt(max(1 / information, np.sum((y - mu) ** 2 * x**2) / information**2))
