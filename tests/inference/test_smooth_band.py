"""The band of the smooth calibration curve, and the intervals of its errors, against docs/methods.md."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import rocsweep as rs
from tests.metrics.test_smooth_calibration import miscalibrated
from tests.naive import smooth_calibration as naive
from tests.support.checks import assert_close

Y, P = miscalibrated(400)
W = np.random.default_rng(1).integers(1, 4, 400)
GRID = np.array([0.05, 0.3, 0.6, 0.9])


def band(y=Y, p=P, **options):
    found = rs.curve_band(y, p, "calibration", smooth=True, **({"grid": GRID} | options))
    return np.array([found.y, found.low, found.high])


def by_hand(knots, w, clusters=None):
    """The fitted log odds on the grid, its terms there, and the two covariances."""
    places = [naive.quantile(logit(P), w.tolist(), level) for level in naive.LEVELS[knots].split()]
    terms, fitted = naive.basis(logit(P), places), naive.fitted_risks(Y, logit(P), w.tolist(), knots)
    information, scores = w * fitted * (1 - fitted), terms * (w * (Y - fitted))[:, None]
    typical = [np.average(w[own], weights=w[own]) for own in (~Y, Y)]
    expected = terms.T * (information * (fitted * typical[0] + (1 - fitted) * typical[1])) @ terms
    if clusters is not None:
        count = clusters.max() + 1
        scores = np.array([scores[clusters == k].sum(axis=0) for k in range(count)]) * np.sqrt(count / (count - 1))
    inverse, at = np.linalg.inv(terms.T * information @ terms), naive.basis(logit(GRID), places)
    covariances = [inverse @ middle @ inverse for middle in (expected, scores.T @ scores)]
    return at @ np.linalg.lstsq(terms, logit(fitted), rcond=None)[0], at, covariances


@pytest.mark.parametrize("knots", [3, 4, 5])
@pytest.mark.parametrize("design", ["plain", "weights", "clusters"])
def test_the_pointwise_band_is_as_documented(path, knots, design):
    options = {"plain": {}, "weights": {"sample_weight": W}, "clusters": {"cluster": np.arange(400) // 10}}[design]
    centre, at, covariances = by_hand(knots, options.get("sample_weight", np.ones(400)), options.get("cluster"))
    errors = np.sqrt(np.max([np.diag(at @ one @ at.T) for one in covariances], axis=0))
    quantile = stats.t.ppf(0.975, 39 if design == "clusters" else np.inf)
    assert_close(band(knots=knots, **options), expit(centre + np.outer([0, -quantile, quantile], errors)), 1e-8)


def test_the_simultaneous_quantile_is_just_above_that_of_the_largest_deviation():
    places = [naive.quantile(logit(P), [1] * 400, level) for level in naive.LEVELS[4].split()]
    terms, covariance = naive.basis(logit(np.sort(P)), places), by_hand(4, np.ones(400))[2][0]
    curves = np.random.default_rng(0).multivariate_normal(np.zeros(4), covariance, 20_000) @ terms.T
    simulated = np.quantile((np.abs(curves) / curves.std(axis=0)).max(axis=1), 0.95)
    pointwise, simultaneous = (np.diff(logit(band(simultaneous=flag)[1:]), axis=0) for flag in (False, True))
    assert simultaneous / pointwise * 1.96 == pytest.approx(np.full((1, 4), simulated + 0.05), abs=0.07)


@pytest.mark.parametrize("simultaneous", [False, True])
def test_the_band_does_not_depend_on_how_the_rows_are_written(simultaneous):
    def same(first, second):
        assert_close(*(band(**options, simultaneous=simultaneous) for options in (first, second)), 1e-9)

    same({"counts": W}, {"y": Y.repeat(W), "p": P.repeat(W)})
    same({"sample_weight": W * 1e80}, {"sample_weight": W * 1e-80})
    same({"p": -logit(P), "score_type": "logit", "higher_is_positive": False}, {})
    same({"y": np.append(Y, [1, 0, 1]), "p": np.append(P, [0, 1, 1])}, {})


def test_the_curve_is_that_of_the_errors():
    assert_close(np.abs(band(grid=P)[0] - P).mean(), rs.evaluate(Y, P, "ici")["ici"].value)


def test_the_curve_spans_the_risks_and_no_more():
    found = rs.curve_band(Y, P / 1000, "calibration", smooth=True)
    assert_close(found.x[[0, -1]], [P.min() / 1000, P.max() / 1000])
    assert (np.diff(found.x) > 0).all()
    with pytest.warns(rs.UndefinedMetricWarning, match="outside the risks"):
        assert np.isnan(band(grid=[0, 1e-6, 0.5, 1])).tolist() == [[True, True, False, True]] * 3


@pytest.mark.parametrize("grid", [None, GRID])
@pytest.mark.parametrize(
    ("y", "p", "reason"),
    [(Y, P.round(), "too few"), (Y, 0 * P + 0.3, "too few"), (P > 0.5, P, "separates"), (0 * Y, P, "no positives")],
)
def test_a_curve_that_cannot_be_fitted_says_why(y, p, reason, grid):
    with pytest.warns(rs.UndefinedMetricWarning, match=reason):
        assert np.isnan(band(y, p, grid=grid, score_type="probability")).all()


@pytest.mark.parametrize(
    "options", [{"smooth": True, "curve": "roc"}, {"smooth": True, "bins": [0, 0.5, 1]}, {"knots": 3}]
)
def test_options_of_another_curve_are_refused(options):
    with pytest.raises(ValueError, match="smooth=True"):
        rs.curve_band(Y, P, **({"curve": "calibration"} | options))


@pytest.mark.parametrize("name", ["ici", "emax"])
def test_the_lower_end_of_an_error_loses_its_noise_in_quadrature(name):
    found = rs.bootstrap(*miscalibrated(20_000), name, n_resamples=200, rng=0)
    noise = (stats.chi.ppf(0.975, 4) - 1.96) * found.std_error
    plain = min(found.value - 1.96 * found.std_error, np.quantile(found.replicates, 0.025))
    assert (found.method, found.low) == ("bootstrap chi", pytest.approx(np.sqrt(plain**2 - noise**2), rel=1e-4))


def test_rare_events_give_an_interval_on_their_own_scale():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(-6.5, 0.5, 50_000))
    found = rs.bootstrap(rng.random(len(p)) < p, p, "ici", n_resamples=200, rng=0)
    assert 0 == found.low < found.value < found.high < p.mean()


def test_spiegelhalters_z_is_uncertain_where_every_replicate_is_alike():
    found = rs.bootstrap(np.zeros(300, int), np.full(300, 0.01), "spiegelhalter_z", n_resamples=50)
    assert found.low < 0 < found.high
    assert found.high - found.low == pytest.approx(2 * 1.97, rel=0.01)
