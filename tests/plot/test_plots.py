"""What each plot draws, read back from its axes and checked against other code."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn import calibration, metrics

import rocsweep as rs
from rocsweep import plot

rng = np.random.default_rng(3)
Y = (rng.random(300) < 0.3).astype(int)
NEW, OLD = ((1 / (1 + np.exp(1.5 - gap * Y - rng.normal(size=300)))).round(2).clip(0.01, 0.99) for gap in (1.8, 0.8))
WEIGHTS = rng.uniform(0.5, 2, 300)
CURVES = [plot.roc, plot.pr, plot.det, plot.gain, plot.calibration, plot.thresholds, plot.decision_curve]
OF_SCORES = [*CURVES, plot.risk_distributions, plot.roc_construction, plot.confusion]
QUICK = {"confidence_level": 0.9, "n_resamples": 100, "rng": 0}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, label):
    return next(one for one in ax.lines if one.get_label().startswith(label)).get_xydata().T


def dots(ax):
    return [tuple(xy) for one in ax.lines if one.get_linestyle() == "None" for xy in one.get_xydata()]


def shown_texts(axes):
    """As they appear in the finished picture."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        np.ravel(axes)[0].figure.savefig(image := io.BytesIO(), format="svg")
    return ["".join(text.itertext()) for text in ElementTree.fromstring(image.getvalue()).findall(".//{*}text")]


def test_roc_is_the_curve_with_its_auc_chance_and_operating_point():
    ax = plot.roc(Y, NEW, sample_weight=WEIGHTS, threshold=0.3)
    fpr, tpr, _ = metrics.roc_curve(Y, NEW, sample_weight=WEIGHTS, drop_intermediate=False)
    np.testing.assert_allclose(line(ax, "AUC"), [fpr, tpr], atol=1e-12)
    assert legend(ax) == [f"AUC {metrics.auc(fpr, tpr):.3f}", "score ≥ 0.3", "Chance"]
    np.testing.assert_allclose(dots(ax), [[np.average(NEW >= 0.3, weights=WEIGHTS * (k == Y)) for k in (0, 1)]])
    assert dots(plot.roc(Y, NEW, operating_point=False)) == dots(plot.roc(Y, 5 * NEW)) == []


def test_roc_marks_a_crossing_on_request():
    y, models = [1, 1, 0, 0], {"early": [2, 1, 1, 1], "late": [2, 2, 2, 1]}
    np.testing.assert_allclose(dots(plot.roc(y, models, crossings=True)), [[1 / 3, 2 / 3]])
    assert dots(plot.roc(y, models)) == []


def test_the_area_under_the_precision_steps_is_the_average_precision():
    ax = plot.pr(Y, NEW)
    recall, precision = ax.lines[0].get_path().vertices.T
    assert np.trapezoid(precision, recall) == pytest.approx(metrics.average_precision_score(Y, NEW))
    assert line(ax, "Chance")[1, 0] == pytest.approx(Y.mean())


def test_det_and_gain_draw_their_rates():
    fpr, tpr, _ = metrics.roc_curve(Y, NEW, drop_intermediate=False)
    ax = plot.det(Y, NEW)
    # Ties get points between their corners. fpr + tpr rises along the curve, so it says where each point belongs.
    x, y = line(ax, "EER")
    np.testing.assert_allclose(np.interp(fpr + tpr, x + 1 - y, x), fpr, atol=1e-12)
    np.testing.assert_allclose(np.interp(x + 1 - y, fpr + tpr, fpr), x, atol=1e-12)
    np.testing.assert_allclose(ax.xaxis.get_transform().transform([0.5, 0.975]), [0, 1.96], atol=1e-3)
    np.testing.assert_allclose(line(plot.gain(Y, NEW), "lift"), [Y.mean() * tpr + (1 - Y.mean()) * fpr, tpr])


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("intervals", [{}, QUICK])
def test_calibration_points(strategy, intervals):
    observed, predicted = calibration.calibration_curve(Y, NEW, n_bins=4, strategy=strategy)
    ax = plot.calibration(Y, NEW, bins=4, strategy=strategy, **intervals)
    np.testing.assert_allclose(line(ax, "Brier"), [predicted, observed])


@pytest.mark.parametrize("higher", [True, False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_thresholds_shows_the_metric_at_each(higher, dtype):
    scores = NEW.astype(dtype)
    ax = plot.thresholds(Y, scores, ["recall", rs.metric("cost", fp=1, fn=5)], higher_is_positive=higher)
    at, costs = line(ax, "cost")
    flags = scores >= at[:, None] if higher else scores <= at[:, None]
    np.testing.assert_allclose(costs, (flags & (Y == 0)).sum(axis=1) + 5 * (~flags & (Y == 1)).sum(axis=1))
    np.testing.assert_allclose(line(ax, "recall")[1], flags[:, Y == 1].mean(axis=1))


@pytest.mark.parametrize("score_type", ["probability", "logit"])
@pytest.mark.parametrize("higher", [True, False])
def test_the_decision_curve_is_in_risks_however_the_scores_are_written(score_type, higher):
    risk = NEW + 1e-7 * np.pi  # off every threshold, so that rounding decides nothing
    scores = risk if higher else 1 - risk
    scores = scores if score_type == "probability" else np.log(scores / (1 - scores))
    ax = plot.decision_curve(Y, scores, score_type=score_type, higher_is_positive=higher)
    at, benefit = line(ax, "Model")
    flags = risk >= at[:, None]
    expected = (flags * Y).mean(axis=1) - (flags * (1 - Y)).mean(axis=1) * at / (1 - at)
    np.testing.assert_allclose(benefit, expected, atol=1e-9)
    np.testing.assert_allclose(line(ax, "Flag everyone")[1], Y.mean() - (1 - Y.mean()) * at / (1 - at), atol=1e-9)


def histograms(ax, label):
    return [patch.get_data() for patch in ax.patches if patch.get_label() == label]


def test_risk_distributions_stacks_each_models_two_classes():
    models = {"after": NEW + rng.uniform(0, 1e-3, 300), "before": OLD + rng.uniform(0, 1e-3, 300)}
    ax = plot.risk_distributions(Y, models, sample_weight=WEIGHTS, bins=7)
    for k, label in enumerate(["Negatives", "Positives"]):
        for scores, (tops, edges, floor) in zip(models.values(), histograms(ax, label), strict=True):
            masses = np.histogram(scores, edges, weights=WEIGHTS * (k == Y))[0]
            np.testing.assert_allclose(tops - floor, masses / masses.sum(), atol=1e-12)
    after, before = histograms(ax, "Positives")
    assert after.baseline > before.values.max()


def test_ratings_get_a_bin_each_and_outliers_squeeze_nothing():
    (ratings,) = histograms(plot.risk_distributions([0, 0, 1, 1], [1, 2, 2, 5]), "Positives")
    assert (ratings.edges.tolist(), ratings.values.tolist()) == ([0.5, 1.5, 2.5, 3.5, 4.5, 5.5], [0, 0.5, 0, 0, 0.5])
    ax = plot.risk_distributions(np.r_[np.tile(Y, 9), 1, 1], np.r_[np.tile(NEW, 9), 1e9, np.inf])
    (positives,) = histograms(ax, "Positives")
    assert positives.edges[-1] <= 1
    assert positives.values.sum() == pytest.approx(1)
    assert "end bins" in ax.get_xlabel()


def test_roc_construction_leads_from_the_distributions_to_the_curve():
    _, cumulative, against, flipped = plot.roc_construction(Y, NEW)
    at, shares = line(cumulative, "Positives")[:, 1:-1]
    np.testing.assert_allclose(shares, [(NEW[Y == 1] < t).mean() for t in at])
    np.testing.assert_allclose(against.lines[0].get_xydata()[1:, 1], shares)
    np.testing.assert_allclose(1 - against.lines[0].get_xydata(), flipped.lines[0].get_xydata(), atol=1e-12)


def test_confusion_writes_counts_and_shares():
    ax = plot.confusion(["ok", "ok", "ok", "fraud"], [0.1, 0.2, 0.7, 0.9], pos_label="fraud")
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "2\n66.7%", (1, 0): "1\n33.3%", (0, 1): "0\n0%", (1, 1): "1\n100%"}
    assert [label.get_text() for label in ax.get_yticklabels()] == ["not fraud", "fraud"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Predicted class", "True class")
    ax = plot.confusion(list("aabc"), list("abbb"), normalize="all")
    assert ax.collections[0].get_array().tolist() == [[0.25, 0.25, 0], [0, 0.25, 0], [0, 0.25, 0]]
    assert plot.confusion(rs.evaluate(Y, NEW).confusion).texts[3].get_text().startswith(f"{(Y * (NEW >= 0.5)).sum()}\n")


def test_replicates_shows_the_interval_over_the_histogram():
    estimate = rs.bootstrap(Y, NEW, n_resamples=200, method="percentile", rng=0)
    ax = plot.replicates(estimate, bins=9)
    np.testing.assert_allclose(ax.patches[0].get_data().values, np.histogram(estimate.replicates, 9)[0] / 200)
    assert ax.lines[1].get_xdata().tolist() == [estimate.low, estimate.high]
    ax = plot.replicates(rs.compare(Y, NEW, OLD, method="bootstrap", n_resamples=200, rng=0))
    assert (ax.get_xlabel(), legend(ax)[-1]) == ("Difference in roc_auc", "No difference")
    with pytest.raises(ValueError, match="must have replicates"):
        plot.replicates(rs.delong(Y, NEW))


def test_each_class_is_drawn_against_the_rest():
    y, scores = rng.integers(3, size=60), rng.dirichlet([1, 1, 1], 60)
    expected = [f"{k}: AUC {metrics.roc_auc_score(y == k, scores[:, k]):.3f}" for k in range(3)]
    assert legend(plot.roc(y, scores)) == [*expected, "Chance"]


@pytest.mark.parametrize("function", CURVES)
def test_intervals_are_drawn_on_request(function):
    assert len(function(Y, NEW).collections) == 0
    assert len(function(Y, NEW, cluster=np.arange(300) // 2, **QUICK).collections) > 0


def test_the_band_and_the_legend_are_the_librarys():
    ax = plot.roc(Y, NEW, simultaneous=True, **QUICK)
    band, auc = rs.curve_band(Y, NEW, simultaneous=True, **QUICK), rs.evaluate(Y, NEW, **QUICK)["roc_auc"]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*band.low, *band.high}
    assert legend(ax)[0] == f"AUC {auc.value:.3f} [{auc.low:.3f}, {auc.high:.3f}]"


@pytest.mark.parametrize("function", OF_SCORES)
def test_names_stay_text_and_the_axes_are_labelled(function):
    settings = dict(matplotlib.rcParams)
    names = ["_first", r"$5 or $\oops{"]
    axes = function(Y, dict(zip(names, [NEW, OLD], strict=True)))
    texts = shown_texts(axes)
    assert all(any(name in text for text in texts) for name in names)
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in np.ravel(axes))
    assert dict(matplotlib.rcParams) == settings


def test_a_second_call_on_the_same_axes_takes_the_next_colour():
    _, ax = pyplot.subplots()
    assert plot.roc(Y, {"_a": NEW}, ax=ax) is plot.roc(Y, {"b": OLD}, ax=ax) is ax
    assert [text.strip("\u200b")[:2] for text in legend(ax)] == ["_a", "b:", "sc", "Ch"]
    assert len({one.get_color() for one in ax.lines if "AUC" in one.get_label()}) == 2


@pytest.mark.filterwarnings("ignore::rocsweep.UndefinedMetricWarning")
@pytest.mark.filterwarnings("error::UserWarning:matplotlib")
@pytest.mark.parametrize("function", OF_SCORES)
@pytest.mark.parametrize(
    ("y", "scores"),
    [([0, 0, 0], [0.2, 0.5, 0.6]), ([0, 1], [0.0, 0.0]), ([0, 1, 0, 1], [-np.inf, -3, np.inf, np.inf])],
    ids=["one class", "one score", "infinities"],
)
def test_degenerate_data_still_draws(function, y, scores):
    axes = function(y, scores, score_type="logit" if np.isinf(scores).any() else "auto")
    np.ravel(axes)[0].figure.draw_without_rendering()
    assert all(np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all() for ax in np.ravel(axes))


def test_an_undefined_curve_says_so():
    with pytest.warns(rs.UndefinedMetricWarning, match="no positives"):
        assert legend(plot.roc([0, 0], [0.1, 0.2]))[0] == "AUC undefined"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: plot.roc(Y, {}), ValueError, "at least one model"),
        (lambda: plot.roc(Y, {"short": NEW[1:]}), ValueError, r"y_score\['short'\] must have the same length"),
        (lambda: plot.roc(Y, dict.fromkeys(range(29), NEW)), ValueError, "28 curves"),
        (lambda: plot.roc(Y, NEW, colour="red"), TypeError, "no keyword 'colour'"),
        (lambda: plot.roc(Y, NEW, ax="left"), TypeError, "ax must be Matplotlib axes"),
        (lambda: plot.roc(Y, NEW, simultaneous=True), ValueError, "Pass confidence_level"),
        (lambda: plot.roc_construction(Y, NEW, ax=pyplot.gca()), ValueError, "must hold 4 axes"),
        (lambda: plot.calibration(Y, 5 * NEW), ValueError, "needs probabilities"),
        (lambda: plot.thresholds(Y, NEW, "roc_auc"), ValueError, "at a threshold is needed"),
        (lambda: plot.confusion(Y, 5 * NEW), ValueError, "needs a threshold"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_without_matplotlib_the_error_names_the_extra():
    code = "import sys; sys.modules['matplotlib'] = None; import rocsweep; rocsweep.plot"
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "rocsweep.plot needs Matplotlib" in errors.splitlines()[-1]
