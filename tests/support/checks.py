import warnings

import numpy as np

import rocsweep as rs


def assert_close(actual, exact, tolerance=1e-12):
    """Within the promised tolerance of `exact`, which may hold fractions, and None where undefined."""
    exact = np.array(exact, dtype=float)
    assert np.shape(actual) == exact.shape
    np.testing.assert_allclose(actual, exact, rtol=tolerance / 2, atol=tolerance / 2)


def quietly(function, *args, **kwargs):
    """Call without the warning for undefined values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rs.UndefinedMetricWarning)
        return function(*args, **kwargs)
