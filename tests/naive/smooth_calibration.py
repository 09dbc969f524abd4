"""The gaps to a smooth calibration curve: Harrell's spline, a linear program for separation, and plain Newton steps."""

import math
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, log_expit

LEVELS = {3: "0.1 0.5 0.9", 4: "0.05 0.35 0.65 0.95", 5: "0.05 0.275 0.5 0.725 0.95"}


def quantile(values, weights, level):
    """The least value with this share of the weight at or below it. The level is the decimal that it prints as."""
    left = Fraction(str(level)) * sum(map(Fraction, weights))
    for value, weight in sorted(zip(values, weights, strict=True)):
        if (left := left - Fraction(weight)) <= 0:
            return value
    raise AssertionError("the level is at most 1")


def basis(x, knots):
    *early, before, last = knots
    cube = {knot: np.maximum(x - knot, 0) ** 3 for knot in knots}
    terms = [cube[t] - (cube[before] * (last - t) - cube[last] * (before - t)) / (last - before) for t in early]
    return np.column_stack([np.ones(len(x)), x, *terms])


def fitted_risks(y, x, weights, knots):
    """None if the knots tie, or if some spline is on the right side of 0 for every row."""
    places = [quantile(x, weights, level) for level in LEVELS[knots].split()]
    if len(set(places)) < knots:
        return None
    signed, w = np.linalg.qr(basis(x, places))[0] * np.where(y, 1, -1)[:, None], np.array(weights, float)
    if linprog(-signed.sum(axis=0), -signed, np.zeros(len(y)), bounds=(-1, 1)).fun < -1e-9:
        return None
    margins = np.zeros(len(y))
    for _ in range(200):
        information = signed.T * (w * expit(margins) * expit(-margins)) @ signed
        step = signed @ np.linalg.solve(information, signed.T @ (w * expit(-margins)))
        while w @ log_expit(margins + step) < w @ log_expit(margins) * (1 + 1e-12):
            step /= 2
        margins += step
    return expit(np.where(y, margins, -margins))


def gap(data, level, knots=4):
    """The mean gap, or its quantile at a level."""
    inner = [row for row in data if 0 < row[1] < 1]
    if not inner:
        return None
    y, risks, weights = zip(*inner, strict=True)
    fitted = fitted_risks(np.array(y), np.array([math.log(p / (1 - p)) for p in risks]), weights, knots)
    if fitted is None:
        return None
    curve = dict(zip(risks, fitted, strict=True))
    for end in {s for _, s, _ in data} & {0, 1}:
        curve[end] = sum(w for p, s, w in data if p and s == end) / sum(w for _, s, w in data if s == end)
    gaps, weights = [abs(float(curve[s] - s)) for _, s, _ in data], [w for _, _, w in data]
    return np.average(gaps, weights=np.array(weights, float)) if level is None else quantile(gaps, weights, level)
