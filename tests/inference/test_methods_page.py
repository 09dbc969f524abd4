"""Each analytic default is what docs/methods.md says that it is."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

import rocsweep as rs
from rocsweep.inference.methods import SENTENCES
from tests.naive import methods
from tests.naive.uncertainty import auc_variance
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import quietly

PAGE = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")


class Sample:
    def __init__(self, rows, rate, gap, digits, level):
        self.y = (np.arange(rows) < rate * rows).astype(int)
        evidence = np.random.default_rng(rows).normal(size=rows) + gap * (self.y - 0.5)
        self.p, self.level, self.rows = expit(1.5 * evidence.round(digits)), level, rows
        self.cells = np.bincount(2 * (self.p < 0.5) + (1 - self.y), minlength=4).astype(float)

    def ends(self, metric, **parameters):
        metric = rs.metric(metric, **parameters)
        found = quietly(rs.evaluate, self.y, self.p, metric, confidence_level=self.level)[metric]
        return np.array([found.low, found.high])


@pytest.fixture(
    params=[(30, 0.5, 2.5, 9, 0.95), (60, 0.2, 1.5, 0, 0.9), (160, 0.4, 3.5, 9, 0.95), (150, 0.5, 0, 1, 0.99)], ids=str
)
def sample(request):
    return Sample(*request.param)


def test_modified_wilson(sample):
    tp, fp, fn, tn = sample.cells
    for name, x, m in [("sensitivity", tp, tp + fn), ("fpr", fp, fp + tn), ("accuracy", tp + tn, sample.rows)]:
        assert sample.ends(name) == pytest.approx(methods.modified_wilson(x, m, sample.level), abs=1e-9), name
    jaccard = methods.modified_wilson(tp, tp + fp + fn, sample.level)
    assert sample.ends("f1") == pytest.approx(2 * jaccard / (1 + jaccard))
    assert sample.ends("fn") == pytest.approx(sample.rows * methods.modified_wilson(fn, sample.rows, sample.level))
    larger = methods.modified_wilson(fp + tn, sample.rows, sample.level)
    assert sample.ends("baseline_accuracy") == pytest.approx(np.maximum(larger, 0.5))


def test_propimp(sample):
    formulas = {
        "youden": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
        "mcc": lambda tp, fp, fn, tn: (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        "lr_minus": lambda tp, fp, fn, tn: fn / (tp + fn) / (tn / (fp + tn)),
        "net_benefit": lambda tp, fp, fn, tn: (tp - fp) / (tp + fp + fn + tn),
    }
    for name, formula in formulas.items():
        ends = methods.propimp(formula, sample.cells, sample.level)
        assert sample.ends(name) == pytest.approx(ends, abs=0.01 * np.ptp(ends)), name


def test_placement_score(sample):
    y, p = sample.y, sample.p
    auc = (np.sign(p[y == 1, None] - p[y == 0]).mean() + 1) / 2
    ends = methods.score(auc, float(auc_variance(y, p)), np.bincount(y).min(), sample.level)
    assert sample.ends("roc_auc") == pytest.approx(ends)
    assert sample.ends("gini") == pytest.approx(2 * ends - 1)


def test_delta_score(sample):
    y, p, n, smaller = sample.y, sample.p, sample.rows, np.bincount(sample.y).min()

    def mean(terms):
        return lambda w: np.average(terms, weights=w)

    brier, log_loss, rate = mean((y - p) ** 2), mean(-np.log(np.where(y, p, 1 - p))), mean(y)

    def entropy(w):
        return -rate(w) * np.log(rate(w)) - (1 - rate(w)) * np.log(1 - rate(w))

    ones = np.ones(n)
    for name, value, m, span, bounds in [
        ("brier", brier, n, 1, (0, 1)),
        ("log_loss", log_loss, n, 3, (0, np.inf)),
        ("scaled_brier", lambda w: 1 - brier(w) / (rate(w) * (1 - rate(w))), smaller, n / (n - smaller), (-np.inf, 1)),
        (
            "normalized_entropy",
            lambda w: log_loss(w) / entropy(w),
            smaller,
            3 * smaller / n / entropy(ones),
            (0, np.inf),
        ),
    ]:
        ends = methods.score(value(ones), methods.delta_variance(value, n), m, sample.level, span, bounds)
        assert sample.ends(name) == pytest.approx(ends, rel=1e-5), name


def test_average_precision(sample):
    def value(w):
        return average_precision_score(sample.y, sample.p, sample_weight=w)

    v, m = value(None), sample.y.sum()
    ends = methods.score(v, methods.delta_variance(value, sample.rows), m, sample.level, mirrored=False)
    assert sample.ends("average_precision") == pytest.approx(ends - [v * (1 - v) * np.log(m) / (3 * m), 0], rel=1e-5)


@pytest.mark.parametrize("share", [0, 0.01, 0.1, 0.35])
def test_order_statistic(sample, share):
    ends = methods.order_statistic(sample.y, sample.p, share, sample.level)
    assert sample.ends("tpr_at_fpr", fpr=share) == pytest.approx(ends, abs=1e-9)
    assert sample.ends("sensitivity_at_specificity", specificity=1 - share) == pytest.approx(ends, abs=1e-9)
    swapped = methods.order_statistic(1 - sample.y, -sample.p, share, sample.level)
    assert sample.ends("specificity_at_sensitivity", sensitivity=1 - share) == pytest.approx(swapped, abs=1e-9)


def test_best_threshold(sample):
    for p_target, costs in [(0.2, (1, 4)), (0.75, (3, 1))]:
        ends = methods.least_cost(sample.y, sample.p, *costs, sample.level)
        assert sample.ends("min_dcf", p_target=p_target) == pytest.approx(ends, abs=1e-9)
    assert sample.ends("ks") == pytest.approx(methods.widest_gap(sample.y, sample.p, sample.level), abs=1e-9)


def test_calibration(sample):
    data = sample.y, sample.p, sample.level
    assert sample.ends("discrimination_slope") == pytest.approx(methods.mover_score(*data))
    assert sample.ends("observed_expected") == pytest.approx(methods.scaled_poisson(*data))
    assert sample.ends("calibration_intercept") == pytest.approx(methods.robust_wald(*data, free_slope=False))
    assert sample.ends("calibration_slope") == pytest.approx(methods.robust_wald(*data, free_slope=True))


def test_the_page_has_every_sentence():
    assert dict(re.findall(r"(?m)^\| `(\w.+?)` \| (.+) \|$", PAGE.split("## Sentences for a paper")[1])) == SENTENCES


def test_each_metric_has_the_method_that_the_page_lists():
    rows = re.findall(r"(?m)^\| \[`(.+?)`\]\S+ \| (.+) \| \w+ \|$", PAGE)
    listed = {name: method for method, names in rows for name in re.findall(r"`(\w+)`", names)}
    sample = Sample(80, 0.4, 1.5, 9, 0.95)
    report = quietly(rs.evaluate, sample.y, sample.p, EVERY_METRIC, confidence_level=0.95, n_resamples=20)
    for metric in EVERY_METRIC:
        others = ["modified wilson", "propimp"] if metric.definition.kind == "threshold" else ["bootstrap score"]
        assert report[metric].method in ([listed[metric.name]] if metric.name in listed else others), metric
