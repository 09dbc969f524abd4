"""Means over groups, reclassification, and a metric that is the user's own function."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.standards import Z
from bench.coverage.studies.comparisons import figures
from bench.coverage.study import DEFAULT, Study, interval, rejections


class Users(NamedTuple):
    """Each user has a separation of their own, and a number of rows that is lognormal."""

    users: int
    rows: int
    sigma: float
    gap: float
    noise: str

    def __str__(self):
        return f"{self.users} users; {self.rows} rows x lognormal({self.sigma}); gap {self.gap}; {self.noise}"

    def draw(self, users, rng):
        sizes = np.maximum(np.round(self.rows * rng.lognormal(0, self.sigma, users)), 2).astype(int)
        by = np.arange(users).repeat(sizes)
        y = rng.random(len(by)) < 0.3
        first, second, shared = getattr(rng, self.noise)(size=(3, len(by)))
        signal = y * rng.normal(self.gap, 0.3 * self.gap, users)[by] + 0.8 * shared
        return y, signal + 0.6 * first, signal + 0.6 * second, signal + 1.2 * second, by


def _ends(estimates):
    return np.transpose([[one.value, one.low, one.high, one.std_error, one.df or np.inf] for one in estimates])


def _of_users(cell, samples, rng):
    y, scores, *_, by = cell.draw(100_000, rng)
    truth, means, tests = rs.group_auc_score(y, scores, by), [], ([], [])
    for _ in range(samples):
        y, scores, *others, by = cell.draw(cell.users, rng)
        means.append(rs.evaluate(y, scores, "roc_auc", by=by).mean()["roc_auc"])
        for found, other in zip(tests, others, strict=True):
            found.append(rs.compare(y, scores, other, by=by, confidence_level=None).mean())
    value, low, high, error, df = _ends(means)
    reach = stdtrit(df, 0.975) * error
    yield interval("mean AUC", DEFAULT, value, low, high, truth)
    yield interval("mean AUC", "t", value, value - reach, value + reach, truth)
    yield rejections("difference of mean AUCs", DEFAULT, *(figures(found)[4] for found in tests))
    t_tests = ([2 * stdtr(one.df, -abs(one.difference) / one.std_error) for one in found] for found in tests)
    yield rejections("difference of mean AUCs", "t", *t_tests)


def _of_idi(cell, samples, rng):
    old = cell.other_model(auc=round(cell.auc - 0.08, 2))
    new_slope, old_slope = (one.truth(["discrimination_slope"], 1)["discrimination_slope"] for one in (cell.model, old))
    drawn = cell.draw(samples, rng, others=[old]).each()
    value, low, high, error, _ = _ends(rs.reclassification(one.y, *one.scores, **one.options).idi for one in drawn)
    yield interval("idi", DEFAULT, value, low, high, new_slope - old_slope)
    yield interval("idi", "Wald", value, value - Z * error, value + Z * error, new_slope - old_slope)


def youden_threshold(y_true, y_score, sample_weight):
    order = np.argsort(-y_score)
    positive, negative = (np.cumsum((sample_weight * marks)[order]) for marks in (y_true, 1 - y_true))
    return y_score[order[np.argmax(positive * negative[-1] - negative * positive[-1])]]


def absolute_error(y_true, y_score, sample_weight):
    return sample_weight @ np.abs(y_true - y_score) / sample_weight.sum()


def _of_functions(cell, samples, rng):
    drawn = [*cell.draw(samples, rng).each()]
    for function in (youden_threshold, absolute_error):
        truth = function(*cell.model.population())
        for name, method in ((DEFAULT, "auto"), ("bca", "bca")):
            found = (rs.bootstrap(s.y, s.scores[0], function, method=method, n_resamples=300, rng=rng) for s in drawn)
            yield interval(function.__name__, name, *_ends(found)[:3], truth)


STUDIES = [
    Study(
        "means",
        "`mean` of the AUCs of users, and of two models' differences",
        _of_users,
        [Users(30, 12, 0, 3.5, "logistic"), Users(100, 8, 1.5, 2, "gumbel"), Users(300, 6, 1, 1.5, "logistic")],
        1000,
    ),
    Study(
        "idi",
        "`reclassification`",
        _of_idi,
        [
            Cell(400, 0.05, 0.8, "logistic"),
            Cell(200, 0.1, 0.85, "gumbel"),
            Cell(400, 0.3, 0.8, "mixture", "lognormal(1) weights"),
            Cell(300, 0.3, 0.85, "t(4)", "clusters of 5"),
        ],
        1000,
    ),
    Study("functions", "`bootstrap` of a user's function", _of_functions, [Cell(113, 0.36, 0.75, "logistic")], 300),
]
