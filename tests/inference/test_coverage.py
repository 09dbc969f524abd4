"""Samples on which an interval is easily too sure, and a seeded slice of the coverage study."""

from pathlib import Path

import numpy as np
import pytest

import rocsweep as rs
from bench.coverage import limits, standards, study, tables
from bench.coverage.cells import Cell, ClassesCell
from bench.coverage.studies import classes, shapes
from tests.support.checks import quietly
from tests.support.strategies import simulated

AT_999 = rs.metric("sensitivity_at_specificity", specificity=0.999)
ANALYTIC = [
    metric
    for metric in standards.catalogue("ranking", "operating point", "threshold", "probability")
    if "tally" not in metric.needs or metric.definition.interval.model
]


def assert_covers(drawn, truth, widest=None, **options):
    """So many figures are checked that each is allowed three simulation errors."""
    found = quietly(standards.estimates, drawn, list(truth), rng=0, **options)
    for metric, (value, low, high, _) in found.items():
        finding = study.interval(metric, study.DEFAULT, value, low, high, truth[metric])
        assert list(limits.Verdict(finding, None).misses(errors=3)) == [], metric
        assert widest is None or finding.width <= widest * 2 * standards.Z * np.nanstd(value), metric


def assert_cell_covers(cell, metrics, samples=600, **options):
    drawn, truth = cell.draw(samples, np.random.default_rng(0)), cell.model.truth(metrics, cell.rows)
    assert_covers(drawn, truth, threshold=cell.model.threshold, **options)


@pytest.mark.parametrize(
    "cell",
    [
        Cell(40, 0.5, 0.9, "normal"),
        Cell(300, 0.1, 0.8, "wide positives"),
        Cell(200, 0.3, 0.8, "five ratings"),
        Cell(200, 0.4, 0.5, "normal"),
        Cell(400, 0.4, 0.8, "normal", "lognormal(2) weights"),
        Cell(300, 0.1, 0.9, "normal", "two-phase"),
        Cell(200, 0.3, 0.85, "normal", "clusters of 5"),
    ],
    ids=str,
)
def test_analytic_intervals_cover(cell):
    assert_cell_covers(cell, ANALYTIC)


@pytest.mark.parametrize(
    ("cell", "metric"),
    [
        (Cell(600, 0.5, 0.9, "normal"), AT_999),
        (Cell(1300, 0.23, 0.9, "normal"), rs.metric("sensitivity_at_specificity", specificity=1 - 1e-6)),
        (Cell(300, 0.33, 0.9, "normal"), rs.metric("specificity_at_sensitivity", sensitivity=0.99)),
        (Cell(300, 0.5, 0.9, "normal"), rs.metric("partial_auc", fpr=(0, 0.01))),
        (Cell(60, 0.5, 0.9, "normal"), rs.metric("min_dcf", p_target=0.02)),
        (Cell(300, 0.03, 0.85, "t(4)", "downsampled"), rs.metric("scaled_brier")),
        (Cell(300, 0.002, 0.75, "normal"), rs.metric("observed_expected")),
    ],
    ids=str,
)
def test_intervals_cover_where_few_rows_bear_on_them(cell, metric):
    assert_cell_covers(cell, [metric], samples=200)


@pytest.mark.parametrize("name", ["discrimination_slope", "calibration_slope"])
def test_rare_events_do_not_widen_an_interval_needlessly(name):
    assert_cell_covers(Cell(1000, 0.03, 0.75, "normal"), [rs.metric(name)], widest=1.25)


@pytest.mark.parametrize(
    ("cell", "names", "widest"),
    [
        (ClassesCell(400, 40, 2), ["average_precision"], 1.45),
        (ClassesCell(800, 80, 3), ["f1"], 1.35),
        (ClassesCell(1000, 4, 2, rarest=0.01), ["kappa", "mcc"], 1.15),
        (ClassesCell(1000, 4, 3, rarest=0.01), ["precision", "balanced_accuracy"], None),
    ],
    ids=str,
)
def test_values_over_classes_cover(cell, names, widest):
    rng = np.random.default_rng(0)
    truth = classes.truth_of(cell, rng)
    assert_covers(cell.draw(200, rng), {rs.metric(name): truth[rs.metric(name)] for name in names}, widest)


@pytest.mark.parametrize("cell", [shapes.LabelsCell(100, 4, "macro", 0.1), shapes.ImagesCell(30, 0.2)], ids=str)
def test_samples_of_several_elements_cover(cell):
    findings = shapes.STUDIES[0].findings(cell, 0.2)
    defaults = [one for one in findings if one.method == study.DEFAULT]
    assert [list(limits.Verdict(one, None).misses(errors=3)) for one in defaults] == [[]] * len(shapes.METRICS)


@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(500) // 5}, {"sample_weight": np.arange(500) % 3 + 1}])
def test_the_lower_end_opens_where_no_row_can_be_expected(options):
    y, s = simulated(500)
    for metric in (AT_999, rs.metric("partial_auc", tpr=(0.999, 1)), rs.metric("recall_at_precision", precision=1)):
        assert rs.evaluate(y, s, metric, confidence_level=0.95, n_resamples=50, **options)[metric].low == 0
        assert rs.bootstrap(y, s, metric, n_resamples=50, **options).low == 0


def test_no_events_give_the_exact_poisson_limit():
    found = quietly(rs.evaluate, [0] * 300, [0.002] * 300, "observed_expected", confidence_level=0.95)
    assert (found["observed_expected"].low, found["observed_expected"].high) == pytest.approx((0, -np.log(0.025) / 0.6))


@pytest.mark.parametrize("name", ["lr_plus", "diagnostic_odds_ratio"])
def test_a_ratio_with_no_false_positives_has_a_lower_end(name):
    options = {"counts": [40, 10, 50], "confidence_level": 0.95}
    found = quietly(rs.evaluate, [1, 1, 0], [1, 0, 0], name, **options)[name]
    assert np.isnan(found.value)
    assert 5 < found.low < 60
    assert found.high == np.inf
    assert np.isnan(quietly(rs.evaluate, [1, 1, 1], [1, 0, 0], name, **options)[name].low)


@pytest.mark.parametrize("method", ["delong", "percentile", "bca", "basic", "normal"])
def test_no_method_takes_no_variance_for_certainty(method):
    with pytest.warns(rs.UndefinedMetricWarning, match="finds no variance"):
        auc = rs.evaluate([0, 1] * 20, [1, 2] * 20, "roc_auc", confidence_level=0.95, method=method, rng=0)["roc_auc"]
    assert auc.value == 1
    assert np.isnan([auc.low, auc.high]).all()


def test_a_normal_interval_is_named_for_whoever_published_its_variance():
    (y, s), extra = simulated(60), np.arange(60) % 7 + 1
    options = [{}, {"cluster": extra}, {"sample_weight": extra}]
    assert [rs.delong(y, s, interval="wald", **one).method for one in options] == ["delong", "obuchowski", "wald"]


def test_the_study_tells_a_miss_from_simulation_error():
    low, high = np.array([[0.0] * 850 + [2.0] * 150, [3.0] * 1000])
    findings = [study.interval("x", study.DEFAULT, low, low, high, 1), study.interval("x", "tight", low, 0 * low, 2, 1)]
    (verdict,) = limits.verdicts(findings)
    assert list(verdict.misses()) == ["covers 85.0", "too high in 15.0", "width 1.44"]
    assert list(limits.Verdict(findings[1]._replace(coverage=0.92), None).misses()) == []


def test_the_page_shows_the_saved_findings():
    page = (Path(__file__).parents[2] / "docs" / "coverage.md").read_text(encoding="utf-8")
    for table in tables.TABLES:
        assert table(study.all_studies().values()) in page, "run python -m bench.coverage --page"
