"""Hypothesis strategies for labels of several classes, and the size limits that their kernels switch on."""

from unittest import mock

import numpy as np
from hypothesis import strategies as st

from rocsweep.summaries import confusion
from tests.support.strategies import scores, weights

# Each of these takes another way to its codes.
VOCABULARIES = [
    np.array([0, 1]),
    np.array([False, True]),
    np.array([0, 1, 2, 3]),
    np.array([-128, -1, 1, 127], np.int8),
    np.array([-1.0, 0.0, 2.0]),
    np.array([3, 40, 41, 900]),
    np.array([5, 2**53, 2**53 + 1]),
    np.array(["a", "bb", "c", ""]),
    np.array(["x", "y", "z"], object),
]


def few_classes(limit):
    return mock.patch.object(confusion, "FEW_CLASSES", limit)


limits = st.sampled_from([confusion.FEW_CLASSES, 0])


def _choices(draw, values, *shape):
    size = int(np.prod(shape))
    return values[draw(st.lists(st.integers(0, len(values) - 1), min_size=size, max_size=size))].reshape(shape)


@st.composite
def label_pairs(draw, vocabularies=tuple(VOCABULARIES), whole=False):
    """y_true, y_pred, weights or None, and labels or None."""
    values, size = draw(st.sampled_from(vocabularies)), draw(st.integers(1, 24))
    labels = st.lists(st.sampled_from(values.tolist()), min_size=1, unique=True)
    y, p = _choices(draw, values, 2, size)
    return y, p, draw(st.none() | weights(size, whole)), draw(st.none() | labels)


@st.composite
def indicator_pairs(draw, whole=False):
    size, width = draw(st.integers(1, 14)), draw(st.integers(2, 4))
    y, p = _choices(draw, np.array([0, 1]), 2, size, width)
    labels = st.lists(st.integers(0, width - 1), min_size=1, max_size=5)
    return y, p, draw(st.none() | weights(size, whole)), draw(st.none() | labels)


@st.composite
def score_tables(draw, probabilities=False, whole=False):
    """Column numbers, a matrix with rows that sum to 1 if they are `probabilities`, and weights or None."""
    size, width = draw(st.integers(1, 16)), draw(st.integers(3, 4))
    table = draw(scores(size * width, probabilities=probabilities)).reshape(size, width)
    if probabilities:
        table[table.sum(axis=1) == 0] = 1
        table /= table.sum(axis=1, keepdims=True)
    return _choices(draw, np.arange(width), size), table, draw(st.none() | weights(size, whole))
