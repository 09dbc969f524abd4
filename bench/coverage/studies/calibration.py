"""The smooth calibration curve, its errors, and Spiegelhalter's z. The truth is the population's own spline."""

import numpy as np
from scipy.special import expit, logit

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.standards import SMOOTH_ERRORS, beside_standards
from bench.coverage.study import DEFAULT, Study, interval
from rocsweep.api.bands import MAX_POINTS

_SHARES = (0.1, 0.5, 0.9)  # of the rows, below the risks at which the pointwise band is judged

Z_SCORE = rs.metric("spiegelhalter_z")
CELLS = [
    Cell(200, 0.3, 0.75, "logistic"),
    Cell(300, 0.4, 0.8, "t(4)", confidence=2),
    Cell(400, 0.3, 0.8, "ten ratings", confidence=0.7),
    Cell(1000, 0.4, 0.8, "gumbel"),
    Cell(1000, 0.05, 0.75, "mixture"),
    Cell(500, 0.3, 0.75, "logistic", "lognormal(1) weights", confidence=1.5),
    Cell(500, 0.05, 0.75, "t(4)", "downsampled"),
    Cell(400, 0.3, 0.75, "narrow positives", "clusters of 5"),
]


def _true_curve(cell, risks):
    y, scores, weights = cell.model.population()
    parts = np.split(risks.ravel(), range(MAX_POINTS, risks.size, MAX_POINTS))
    bands = (rs.curve_band(y, scores, "calibration", smooth=True, grid=part, sample_weight=weights) for part in parts)
    return np.concatenate([band.y for band in bands]).reshape(risks.shape)


def true_errors(cell, drawn):
    """No sample can speak for risks beyond its own, so the largest gap is that between its lowest and its highest."""
    truth = cell.model.truth([rs.metric(name) for name in SMOOTH_ERRORS], cell.rows)
    logits = logit(drawn.scores[0].reshape(-1, cell.rows))
    risks = expit(np.linspace(logits.min(axis=1), logits.max(axis=1), 200, axis=1))
    return truth | {rs.metric("emax"): np.abs(_true_curve(cell, risks) - risks).max(axis=1)}


def run_errors(cell, samples, rng):
    drawn = cell.draw(samples, rng)
    truth = true_errors(cell, drawn)
    if "sample_weight" not in drawn.options:
        y, scores, shares = cell.model.population()
        z = rs.evaluate(y, scores, Z_SCORE, counts=np.rint(shares * 1e15))[Z_SCORE].value
        truth[Z_SCORE] = z * np.sqrt(cell.rows / 1e15)
    return beside_standards(drawn, truth, {"percentile": list(truth)}, rng=rng)


def run_band(cell, samples, rng):
    _, scores, weights = cell.model.population()
    points = np.quantile(scores, _SHARES, weights=weights, method="inverted_cdf")
    drawn = [*cell.draw(samples, rng).each()]

    def bands(**options):
        each = (rs.curve_band(s.y, s.scores[0], "calibration", smooth=True, **options, **s.options) for s in drawn)
        return np.swapaxes([[band.x, band.y, band.low, band.high] for band in each], 0, 1)

    _, value, low, high = bands(grid=points)
    for i, exact in enumerate(_true_curve(cell, points)):
        yield interval(f"at the {_SHARES[i]:.0%} quantile", DEFAULT, value[:, i], low[:, i], high[:, i], exact)
    x, value, low, high = bands(simultaneous=True)
    yield interval("simultaneous", DEFAULT, value[:, 0], low, high, _true_curve(cell, x))


STUDIES = [
    Study("calibration", "`ici` and its like, and Spiegelhalter's z", run_errors, CELLS, 400),
    Study("smooth-band", "the smooth calibration curve", run_band, CELLS, 2000),
]
