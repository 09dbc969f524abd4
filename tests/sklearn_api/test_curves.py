import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

import rocsweep as rs
from tests.naive import ranking as naive
from tests.support.checks import assert_close, quietly
from tests.support.strategies import EVERY_DTYPE, samples, simulated

CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]


@given(samples(EVERY_DTYPE))
def test_counts_at_thresholds_match_the_definition(path, sample):
    data = naive.rows(*sample)
    tn, fp, fn, tp, thresholds = rs.confusion_matrix_at_thresholds(sample.y, sample.s, sample_weight=sample.w)
    assert thresholds.dtype == sample.s.dtype
    assert thresholds.tolist() == naive.thresholds(data)
    assert_close(np.stack([tp, fp, fn, tn], axis=1), [naive.cells(data, t) for t in naive.thresholds(data)])


@given(samples())
def test_curves_match_the_definitions(path, sample):
    y, s, w = sample
    data = naive.rows(*sample)
    fpr, tpr, thresholds = quietly(rs.roc_curve, y, s, sample_weight=w, drop_intermediate=False)
    assert_close(np.stack([fpr, tpr], axis=1), naive.roc_points(data))
    assert thresholds.tolist() == [np.inf, *naive.thresholds(data)]
    precision, recall, thresholds = quietly(rs.precision_recall_curve, y, s, sample_weight=w)
    assert_close(precision, [*(naive.precision(data, t) for t in thresholds), 1])
    assert_close(recall[:-1], tpr[:0:-1])
    assume(all(naive.totals(data)))
    assert_close(rs.auc(*rs.roc_curve(y, s, sample_weight=w)[:2]), naive.roc_auc(data))
    fpr, fnr, _ = rs.det_curve(y, s, sample_weight=w)
    points = naive.roc_points(data)
    first, last = sum(x == 0 for x, _ in points) - 1, sum(found < 1 for _, found in points)
    assert_close(np.stack([fpr, 1 - fnr], axis=1)[::-1], points[first : last + 1])


@pytest.mark.parametrize("curve", CURVES)
@given(samples(probabilities=True, whole=True), st.booleans())
def test_curves_keep_the_same_points_as_scikit_learn(path, curve, sample, drop):
    assume(all(naive.totals(naive.rows(*sample))))
    options = {"sample_weight": sample.w, "drop_intermediate": drop}
    ours = getattr(rs, curve)(sample.y, sample.s, **options)
    for mine, theirs in zip(ours, getattr(sklearn, curve)(sample.y, sample.s, **options), strict=True):
        assert_close(mine, theirs)


@pytest.mark.parametrize("curve", CURVES)
def test_full_size_curves_match_scikit_learn(curve):
    y, p = simulated(300_000)
    s = (p - 0.3).astype(np.float32)
    for mine, theirs in zip(getattr(rs, curve)(y, s), getattr(sklearn, curve)(y, s), strict=True):
        assert mine.dtype == theirs.dtype
        assert_close(mine, theirs)


def test_signed_zeros_share_one_threshold():
    assert rs.confusion_matrix_at_thresholds([1, 0], [0.0, -0.0])[-1].tolist() == [0.0]


@pytest.mark.parametrize("y", [["a", "b", "c", "a"], ["b", "c", "a", "a"], [2, 3, 1, 1]])
def test_pos_label_sets_one_class_against_the_rest(path, y):
    s = [0.1, 0.5, 0.4, 0.9]
    chosen = min(y)
    assert_close(rs.roc_curve(y, s, pos_label=chosen), rs.roc_curve([label == chosen for label in y], s))


@pytest.mark.parametrize("curve", CURVES)
def test_no_positives_gives_nan_rates_and_one_warning(curve):
    with pytest.warns(rs.UndefinedMetricWarning, match="no positives") as caught:
        assert np.isnan(getattr(rs, curve)([0, 0], [0.1, 0.2])[1][0])
    assert len(caught) == 1


def test_auc_takes_either_direction_but_not_both(path):
    x = np.linspace(0, 2, 12)
    assert_close([rs.auc(x, x), rs.auc(x[::-1], x[::-1])], [2, 2])
    with pytest.raises(ValueError, match="neither increasing nor decreasing"):
        rs.auc([0, 2, 1], [0, 1, 2])
    with pytest.raises(ValueError, match="At least 2 points"):
        rs.auc([0], [0])
