"""Calibration bins whose edges the caller gives, as for rating grades."""

import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from tests.support.checks import assert_close

Y, P = [0, 0, 1, 0, 1, 1], [0, 0.01, 0.02, 0.05, 0.3, 1]
EDGES = [0, 0.01, 0.05, 0.1, 1]


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_risk_on_an_edge_is_in_the_bin_below(container):
    band = rs.curve_band(Y, P, "calibration", bins=container(EDGES), rng=0)
    assert_close([band.x, band.y], [[0.005, 0.035, 0.65], [0, 0.5, 1]])
    for name in ("ece", "classwise_ece"):
        metric = rs.metric(name, bins=container(EDGES))
        found = rs.evaluate(Y, P, str(metric), confidence_level=0.95, rng=0)[metric]
        assert_close(found.value, np.abs(band.x - band.y).mean())
        assert found.low < found.value < found.high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": [0.01, 0.05]}, "start at 0 and end at 1"),
        ({"bins": [0, 0.5, 0.5, 1]}, "rising edges"),
        ({"bins": []}, "rising edges"),
        ({"bins": [0, np.nan, 1]}, "Each edge of bins"),
        ({"bins": [0, 5, 100]}, "Each edge of bins"),
        ({"bins": np.linspace(0, 1, 2_000_000)}, "at most"),
        ({"bins": EDGES, "strategy": "quantile"}, "Leave one of the two out"),
    ],
)
def test_edges_that_are_unclear_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rs.metric("ece", **options)
    with pytest.raises(ValueError, match=message):
        rs.curve_band(Y, P, "calibration", **options)
