"""Every metric of the catalogue, with parameters for those that take them."""

import numpy as np

import rocsweep as rs
from tests.support.checks import quietly

_PARAMETERS = {
    "partial_auc": [{"fpr": (0.1, 0.6)}, {"tpr": (0.5, 1)}, {"tpr": (0, 0.7), "standardized": True}],
    "sensitivity_at_specificity": [{"specificity": 0.5}, {"specificity": 1}, {"specificity": 0.8, "interpolate": True}],
    "specificity_at_sensitivity": [{"sensitivity": 0.5}, {"sensitivity": 0}, {"sensitivity": 0.8, "interpolate": True}],
    "precision_at_recall": [{"recall": 0.5}, {"recall": 1}],
    "recall_at_precision": [{"precision": 0.6}, {"precision": 1}],
    "tpr_at_fpr": [{"fpr": 0.2}],
    "min_dcf": [{"p_target": 0.1, "c_miss": 3}, {"p_target": 0.7}],
    "precision_at_k": [{"k": 3}],
    "recall_at_k": [{"k": 3}],
    "ndcg": [{}, {"k": 4}],
    "lift": [{"fraction": 0.3}],
    "precision": [{}, {"prevalence": 0.1}],
    "npv": [{}, {"prevalence": 0.1}],
    "fbeta": [{"beta": 2}],
    "cost": [{"fp": 1, "fn": 4.5}],
    "e50": [{"knots": 3}],
    "e90": [{"knots": 5}],
    "classwise_ece": [{}],
    "ece": [{}, {"bins": 3, "strategy": "quantile"}, {"bins": (0, 0.25, 0.3, 1)}],
    "top_k_accuracy": [{"k": 1}, {"k": 2}],
    "kappa": [{}, {"weights": "linear"}, {"weights": "quadratic"}],
}

_ALL = [rs.metric(info.name, **given) for info in rs.list_metrics() for given in _PARAMETERS.get(info.name, [{}])]
TEST_STATISTICS = [metric for metric in _ALL if metric.definition.is_test_statistic]  # which refuse sample weights
EVERY_METRIC = [metric for metric in _ALL if metric not in TEST_STATISTICS]


def is_fitted(metric):
    """Whether it comes from Newton's method, which stops short of the last digits and may fail."""
    return metric.name in ("calibration_intercept", "calibration_slope", "ici", "e50", "e90", "emax")


def of_kind(*kinds):
    return [metric for metric in EVERY_METRIC if metric.definition.kind in kinds]


def values(y, s, metrics=EVERY_METRIC, **options):
    report = quietly(rs.evaluate, y, s, metrics, **options)
    return {metric: report[metric].value for metric in metrics}


def assert_same_values(actual, wanted):
    """To the promised tolerance, with None or NaN where a value is undefined."""
    for metric, value in actual.items():
        tolerance = 1e-8 if is_fitted(metric) else 1e-12
        exact = np.array(wanted[metric], float)
        np.testing.assert_allclose(value, exact, rtol=tolerance, atol=tolerance, err_msg=str(metric))
