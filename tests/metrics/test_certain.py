"""Probabilities of exactly 0 and 1 have no logit."""

import numpy as np
import pytest

import rocsweep as rs
from tests.support.catalogue import EVERY_METRIC, assert_same_values, values
from tests.support.strategies import simulated

FITTED = [metric for metric in EVERY_METRIC if metric.name.startswith("calibration_")]


@pytest.mark.parametrize(("score_type", "ends"), [("probability", [0, 1, 0]), ("logit", [-np.inf, np.inf, -np.inf])])
def test_the_fits_leave_them_out(path, score_type, ends):
    y, p = simulated(60)
    with_them = values(np.append(y, [1, 0, 0]), np.append(p, ends), FITTED, score_type=score_type)
    assert_same_values(with_them, values(y, p, FITTED, score_type=score_type))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_fits_clip_nothing_else(dtype):
    y, p = simulated(60)
    y, p = np.append(y, 1), np.append(p, np.finfo(dtype).smallest_subnormal).astype(dtype)
    logits = np.log(p.astype(float)) - np.log1p(-p.astype(float))
    assert_same_values(values(y, p, FITTED), values(y, logits, FITTED, score_type="logit"))


@pytest.mark.parametrize("higher_is_positive", [True, False])
def test_the_report_counts_them(path, higher_is_positive):
    y, risks, counts = [1, 0, 1, 0, 1, 0, 1, 0], np.array([1, 1, 0, 0, 0.5, 0.4, 0.3, 0.2]), [1, 4, 2, 8, 1, 1, 1, 1]
    scores, metrics = (
        risks if higher_is_positive else 1 - risks,
        ["calibration_slope", "calibration_intercept", "log_loss"],
    )
    left_out, wrong = rs.evaluate(y, scores, metrics, counts=counts, higher_is_positive=higher_is_positive).notes
    assert left_out.startswith("15 predictions were left out")
    assert wrong.startswith("6 observations were certain and wrong")
