import numpy as np

from tests.support.checks import assert_close

WITH_INTERVALS = ("value", "n", "std_error", "low", "high")


def fed(accumulator, size, y, scores, weights=None, counts=None, by=None):
    """The accumulator, after it has been given the rows in batches of `size`."""

    def part(whole, rows):
        if isinstance(whole, dict):
            return {name: keys[rows] for name, keys in whole.items()}
        return None if whole is None else whole[rows]

    for start in range(0, len(y), size):
        parts = [part(whole, slice(start, start + size)) for whole in (y, scores, weights, counts, by)]
        accumulator.update(*parts[:3], counts=parts[3], by=parts[4])
    return accumulator


def assert_same_report(actual, expected, tolerance=1e-12, fields=("value", "n")):
    assert list(actual) == list(expected)
    assert (actual.n, actual.score_type, actual.dropped) == (expected.n, expected.score_type, expected.dropped)
    assert (actual.ignored, actual.key_names, actual.average) == (
        expected.ignored,
        expected.key_names,
        expected.average,
    )
    np.testing.assert_equal((actual.labels, actual.groups), (expected.labels, expected.groups))
    for name in expected:
        for field in fields:
            assert_close(getattr(actual[name], field), getattr(expected[name], field), tolerance)
    if expected.confusion is not None:
        assert_close(actual.confusion.matrix, expected.confusion.matrix)
    if expected.class_entries:
        assert_same_report(actual.per_class, expected.per_class, tolerance, fields)
