"""No interval changes by accident. `pinned.py` says how to record one that changes on purpose."""

import numpy as np
import pytest

from tests.contract import pinned


@pytest.mark.parametrize("scenario", pinned.SCENARIOS)
def test_intervals_are_as_recorded(scenario):
    found = pinned.measure(scenario)
    recorded = {key: ends for key, ends in pinned.recorded().items() if key.startswith(f"{scenario}/")}
    assert found.keys() == recorded.keys()
    changed = {}
    for key, ends in recorded.items():
        # Other draws of the same bootstrap may move a figure by a tenth of its standard error.
        slack = 0.1 * ends[2] if scenario.startswith("resampled") else 1e-9
        if not np.allclose(found[key], ends, rtol=1e-7, atol=slack, equal_nan=True):
            changed[key] = f"{found[key].tolist()}, but was {ends.tolist()}"
    assert not changed
