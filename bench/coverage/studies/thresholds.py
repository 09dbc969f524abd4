"""A chosen threshold, and decision curves.

The truth of a corrected metric is the population's value at the threshold that each sample chose. The rows for
"mean error" are no intervals: they give the share of samples whose value was too low or too high, and under `width`
the mean of the value less the truth.
"""

import contextlib

import numpy as np

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.study import DEFAULT, Finding, Study, interval

_RESAMPLES = 200
_SHOWN = ["sensitivity", "specificity", "precision"]
_CRITERIA = {
    "youden": {},
    "f1": {},
    "specificity": {"at_least": {"recall": 0.9}},
    "sensitivity": {"at_least": {"precision": 0.6}},
}


def chosen(cell, samples, rng):
    y, scores, weights = cell.model.population()
    drawn = [*cell.draw(samples, rng).each()]
    for goal, limits in _CRITERIA.items():
        points = []
        for one in drawn:
            with contextlib.suppress(ValueError):  # no threshold meets the limit
                options = {"confidence_level": 0.95, "n_resamples": _RESAMPLES, "rng": rng, **limits, **one.options}
                points.append(rs.best_threshold(one.y, one.scores[0], goal, **options))
        title, names = points[0].goal, list(dict.fromkeys([goal, *_SHOWN]))
        thresholds = np.array([point.threshold for point in points])
        truth = rs.threshold_table(y, scores, names, thresholds=thresholds, sample_weight=weights)
        with contextlib.suppress(ValueError):  # nor does any in the population
            best = rs.best_threshold(y, scores, goal, sample_weight=weights, **limits).threshold
            yield interval(
                f"threshold of {title}",
                DEFAULT,
                thresholds,
                *np.transpose([p.threshold_interval for p in points]),
                best,
            )
        for name in names:
            value, low, high = np.transpose([[(one := p.corrected[name]).value, one.low, one.high] for p in points])
            yield interval(f"{name} at {title}", DEFAULT, value, low, high, truth[name])
            if name == goal:
                for method, values in {"corrected": value, "in sample": [point[name] for point in points]}.items():
                    errors = values - truth[name]
                    shares = np.mean(errors < 0), np.mean(errors > 0)
                    yield Finding(f"mean error of {title}", method, len(errors), *shares, width=np.nanmean(errors))


def net_benefit(cell, samples, rng):
    y, scores, weights = cell.model.population()
    drawn, grid = [*cell.draw(samples, rng).each()], np.arange(1, 13) / 20
    truth = rs.threshold_table(y, scores, "net_benefit", thresholds=grid, sample_weight=weights)["net_benefit"]
    for simultaneous in (False, True):
        options = {"grid": grid, "simultaneous": simultaneous, "n_resamples": _RESAMPLES, "rng": rng}
        bands = [rs.curve_band(one.y, one.scores[0], "net_benefit", **options, **one.options) for one in drawn]
        value, low, high = np.swapaxes([[band.y, band.low, band.high] for band in bands], 0, 1)
        if simultaneous:
            yield interval("net benefit, simultaneous", DEFAULT, value[:, 0], low, high, truth)
            continue
        for i in (0, 3, 9):
            yield interval(f"net benefit at {grid[i]:g}", DEFAULT, value[:, i], low[:, i], high[:, i], truth[i])


_CELLS = [
    Cell(120, 0.3, 0.75, "logistic"),
    Cell(120, 0.5, 0.85, "gumbel"),
    Cell(300, 0.3, 0.8, "ten ratings"),
    Cell(1000, 0.2, 0.85, "mixture"),
    Cell(400, 0.4, 0.85, "t(4)", "lognormal(1) weights"),
    Cell(400, 0.3, 0.85, "narrow positives", "clusters of 5"),
]
STUDIES = [
    Study("chosen_threshold", "`best_threshold`: its interval, and its corrected metrics", chosen, _CELLS, 300),
    Study("net_benefit", "Decision curves, from `threshold_table` and `curve_band`", net_benefit, _CELLS, 400),
]
