"""Bands for curves. A pointwise band is judged at a few points, and a simultaneous one at all of them at once."""

import numpy as np

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.study import DEFAULT, Study, interval

_RESAMPLES = 256
_GRID = np.arange(1, 21) / 20
_POINTS = [1, 9, 15, 19]


def _observed_rates(model, band):
    """In the population, in each of the ten even bins that the band has."""
    y, scores, weights = model.population()
    bins = np.minimum(scores * 10, 9).astype(int)
    rates = np.bincount(bins, weights * y, 10) / np.maximum(np.bincount(bins, weights, 10), 1e-300)
    return rates[np.minimum(band.x * 10, 9).astype(int)]


def run(cell, samples, rng):
    y, scores, weights = cell.model.population()
    drawn = [*cell.draw(samples, rng).each()]

    def bands(curve, **options):
        options |= {"n_resamples": _RESAMPLES, "rng": rng}
        return [rs.curve_band(one.y, one.scores[0], curve, **options, **one.options) for one in drawn]

    for curve in ("roc", "pr"):
        truth = rs.curve_band(y, scores, curve, grid=_GRID, sample_weight=weights, n_resamples=2).y
        value, low, high = np.transpose([[b.y, b.low, b.high] for b in bands(curve, grid=_GRID)], (1, 2, 0))
        for i in _POINTS[: 3 if curve == "roc" else 4]:
            yield interval(f"{curve} at {_GRID[i]:g}", DEFAULT, value[i], low[i], high[i], truth[i])
        value, low, high = np.swapaxes(
            [[b.y, b.low, b.high] for b in bands(curve, grid=_GRID, simultaneous=True)], 0, 1
        )
        yield interval(f"{curve}, simultaneous", DEFAULT, value[:, 0], low, high, truth)
    found = [[b.low, b.high, _observed_rates(cell.model, b)] for b in bands("calibration", simultaneous=True)]
    low, high, truth = np.swapaxes([[np.resize(values, 10) for values in one] for one in found], 0, 1)
    yield interval("calibration, simultaneous", DEFAULT, low[:, 0], low, high, truth)


STUDIES = [
    Study(
        "bands",
        "`curve_band`",
        run,
        [
            Cell(100, 0.3, 0.85, "logistic"),
            Cell(500, 0.3, 0.8, "ten ratings"),
            Cell(1000, 0.1, 0.8, "mixture"),
            Cell(500, 0.4, 0.85, "gumbel", "lognormal(1) weights"),
            Cell(1000, 0.4, 0.8, "logistic", "lognormal(2) weights"),
            Cell(500, 0.05, 0.85, "gumbel", "downsampled"),
            Cell(400, 0.3, 0.85, "narrow positives", "clusters of 5"),
        ],
        400,
    )
]
