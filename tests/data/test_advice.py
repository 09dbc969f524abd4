"""An error's advice fits the input, and following it gives the right number."""

import numpy as np
import pytest
from sklearn import metrics

import rocsweep as rs

S = np.array([0.1, 0.8, 0.3, 0.9, 0.4, 0.35])


def advice(function, *arguments, **options):
    with pytest.raises((ValueError, TypeError)) as caught:
        function(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize("function", [rs.roc_auc_score, rs.roc_curve, rs.brier_score_loss, rs.evaluate])
@pytest.mark.parametrize("void", [255, -100])
def test_void_labels_are_not_offered_as_negatives(function, void):
    message = advice(function, [0, 1, 0, void, 0, 1], S)
    assert "marks rows to ignore" in message
    assert "pos_label" not in message


def test_void_labels_are_not_offered_a_column():
    assert "marks rows to ignore" in advice(rs.log_loss, [0, 1, 2, 255], np.full((4, 3), 1 / 3))
    assert "marks rows to ignore" in advice(rs.log_loss, [0, 1, 2, 255], np.full((4, 3), 1 / 3), labels=[0, 1, 2])
    assert "marks rows to ignore" in advice(rs.f1_score, [0, 1, 255], [0, 1, 1])
    assert "marks rows to ignore" in advice(rs.f1_score, [[0, 1], [255, 1]], [[0, 1], [1, 1]], average="macro")
    assert "marks rows to ignore" in advice(rs.roc_auc_score, [0, -100], [0.1, 0.2])


@pytest.mark.parametrize("function", [rs.roc_auc_score, rs.log_loss, rs.evaluate])
@pytest.mark.parametrize("soft", [[0.9, 0.1] * 3, [0.9] * 6, S[::-1]])
def test_soft_labels_are_not_offered_pos_label(function, soft):
    message = advice(function, soft, S)
    assert "soft labels" in message
    assert "pos_label" not in message


def test_soft_labels_as_weighted_rows_give_the_cross_entropy():
    soft = S[::-1]
    assert "soft labels" in advice(rs.log_loss, np.c_[1 - soft, soft], np.c_[1 - S, S])
    loss = rs.log_loss(np.repeat([1, 0], 6), np.r_[S, S], sample_weight=np.r_[soft, 1 - soft])
    assert loss == pytest.approx(-np.mean(soft * np.log(S) + (1 - soft) * np.log(1 - S)))


def test_no_label_is_suggested_as_the_positive_one():
    message = advice(rs.roc_auc_score, [1, 2] * 3, S)
    assert "pos_label must say" in message
    assert "pos_label=" not in message


@pytest.mark.filterwarnings("ignore::rocsweep.UndefinedMetricWarning")
def test_average_precision_takes_the_labels_that_it_asks_for():
    y, scores = [0, 0, 2, 2], np.random.default_rng(0).random((4, 3))
    assert "labels=" in advice(rs.average_precision_score, y, scores)
    first, last = (metrics.average_precision_score(np.equal(y, j), scores[:, j]) for j in (0, 2))
    np.testing.assert_allclose(
        rs.average_precision_score(y, scores, labels=[0, 1, 2], average=None), [first, np.nan, last]
    )
    np.testing.assert_allclose(
        rs.average_precision_score(y, scores[:, ::-1], labels=[2, 1, 0], average=None), [last, np.nan, first]
    )


def test_log_loss_asks_for_its_columns_in_the_order_that_it_takes():
    assert "sorted order" in advice(rs.log_loss, ["b", "c"], [[0.0, 1, 0], [0, 0, 1]])


def test_argmax_is_turned_back_into_labels():
    classes, y, scores = np.array([1, 2, 3]), [1, 2, 3], np.eye(3)
    assert "classes[matrix.argmax(axis=1)]" in advice(rs.accuracy_score, y, scores)
    assert rs.accuracy_score(y, classes[scores.argmax(axis=1)]) == 1


def test_the_column_to_pass_is_that_of_the_positive_class():
    message = advice(rs.roc_curve, ["fraud", "ok"], np.eye(2), pos_label="fraud")
    assert "classes_" in message
    assert "[:, 1]" not in message
