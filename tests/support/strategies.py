"""Hypothesis strategies for the inputs that break metrics: ties, neighbours, zeros, infinities, extremes."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [np.float16, np.float32, np.float64]
EVERY_DTYPE = [*FLOATS[::-1], *INTEGERS, np.bool_]


class Sample(NamedTuple):
    y: np.ndarray
    s: np.ndarray
    w: np.ndarray | None


def _values(dtype, probabilities):
    if dtype is np.bool_:
        return st.booleans()
    if dtype in INTEGERS:
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        return st.integers(low, high) | st.sampled_from([low, high, 0, high // 2 + 1])
    width = np.dtype(dtype).itemsize * 8
    if probabilities:
        return st.floats(0, 1, width=width).map(lambda p: p if p > 1e-300 else 0.0) | st.integers(0, 20).map(
            lambda k: k / 20
        )
    return st.floats(allow_nan=False, width=width) | st.sampled_from([0.0, -0.0, np.inf, -np.inf, 0.5])


def _neighbour(value, dtype):
    """The next value towards zero."""
    if dtype in FLOATS:
        return np.nextafter(dtype(value), dtype(0))
    return value if dtype is np.bool_ else value - (value > 0) + (value < 0)


@st.composite
def scores(draw, size, dtypes=(np.float64,), probabilities=False):
    dtype = draw(st.sampled_from(dtypes))
    pool = draw(st.lists(_values(dtype, probabilities), min_size=1, max_size=max(size, 1)))
    pool += [_neighbour(value, dtype) for value in pool[:3]]
    return np.array(draw(st.lists(st.sampled_from(pool), min_size=size, max_size=size)), dtype)


def weights(size, whole=False):
    """Weights with zeros among them, but not only zeros."""
    one = st.integers(0, 4) if whole else st.sampled_from([0.0, 1.0, 0.1, 3.0]) | st.floats(1e-3, 1e3)
    return st.lists(one, min_size=size, max_size=size).filter(any).map(np.array)


@st.composite
def samples(draw, dtypes=(np.float64,), probabilities=False, weighted=None, whole=False, max_size=24):
    """Labels, scores and perhaps weights. Either class may be absent."""
    size = draw(st.integers(1, max_size))
    y = np.array(draw(st.lists(st.integers(0, 1), min_size=size, max_size=size)))
    weighted = draw(st.booleans()) if weighted is None else weighted
    return Sample(y, draw(scores(size, dtypes, probabilities)), draw(weights(size, whole)) if weighted else None)


def simulated(rows, seed=0, positive_rate=0.3, separation=1.0):
    """Labels and calibrated probabilities from two normal distributions."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < positive_rate).astype(np.int64)
    x = rng.normal(size=rows) + separation * (y - 0.5)
    return y, 1 / (1 + np.exp(-separation * x) * (1 - positive_rate) / positive_rate)
