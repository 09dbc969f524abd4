"""Probabilities of exactly 0 and 1 have no logit."""

import numpy as np
import pytest

from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.probability import count_certain
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.gather import summarize_tally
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
def test_they_are_counted_by_segment(path, higher_is_positive):
    risks = np.array([1, 0.5, 0.4, 0.3, 0.2, 0, 0.5])
    positive, negative = np.array([[1.0, 1, 1, 1, 1, 2, 1], [4, 1, 1, 1, 1, 8, 1]])
    tally = Tally(risks if higher_is_positive else 1 - risks, positive, negative, np.array([0, 6, 6, 7]))
    summary = summarize_tally(tally, ScoreSpec("probability", higher_is_positive), frozenset({"tally"}))
    assert np.array(count_certain(summary)).tolist() == [[15, 0, 0], [6, 0, 0]]
