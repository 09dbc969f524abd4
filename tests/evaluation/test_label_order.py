"""Results do not depend on the order of the labels, and named columns meet by name."""

import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from tests.support.checks import assert_close, quietly

RNG = np.random.default_rng(0)
MARKS = (RNG.random((80, 3)) < 0.4) * 1
RISKS = 0.3 * MARKS + 0.7 * RNG.random((80, 3))
GROUPS = np.arange(80) % 4
CLASSES, PREDICTED = RNG.integers(0, 3, (2, 80))
ONE_HOT, SHARES = np.eye(3, dtype=int)[CLASSES], RNG.dirichlet([1, 1, 1], 80)


def frame(values, prefix="", order="abc"):
    return pd.DataFrame(values, columns=list("abc"))[list(order)].add_prefix(prefix)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "baseline_accuracy", "kappa", "mcc", "brier"])
def test_copies_of_a_label_have_about_its_own_interval(metric, average):
    truth, risks = MARKS[:, 0], RISKS[:, 0]
    alone = rs.evaluate(truth, risks, metric, confidence_level=0.95)[metric]
    copies = np.tile(truth, (3, 1)).T, np.tile(risks, (3, 1)).T
    found = rs.evaluate(*copies, metric, task="multilabel", average=average, confidence_level=0.95)[metric]
    np.testing.assert_allclose([found.low, found.high], [alone.low, alone.high], atol=0.1 * (alone.high - alone.low))


def test_a_group_may_lack_the_first_label():
    truth = MARKS.copy()
    truth[GROUPS == 0, 0] = -1

    def figures(order):
        given, options = (truth[:, order], RISKS[:, order]), {"ignore_label": -1, "undefined": "skip"}
        options |= {"task": "multilabel", "by": GROUPS, "metrics": ["brier", "recall"]}
        report, contrasts = rs.evaluate(*given, **options, confidence_level=0.95), rs.compare_groups(*given, **options)
        means = [report.mean(weighting)["brier"].value for weighting in ("size", "positives")]
        return np.concatenate([means, report["brier"].high, report["recall"].low, contrasts.low, contrasts.p_value])

    np.testing.assert_allclose(quietly(figures, [0, 1, 2]), quietly(figures, [2, 1, 0]), rtol=1e-6)


def test_multilabel_frames_meet_by_name():
    def recall(truth, risks, weights):
        return rs.evaluate(truth, risks, "recall", task="multilabel", sample_weight=weights)["recall"].value

    wanted = recall(MARKS, RISKS, RISKS)
    assert_close(recall(frame(MARKS, "y_"), frame(RISKS, "p_", "cab"), frame(RISKS, "w_", "bca")), wanted)
    assert_close(recall(MARKS, {"old": frame(RISKS), "new": frame(RISKS, order="cab")}, RISKS), [wanted] * 2)
    with pytest.raises(ValueError, match="different places"):
        recall(frame(MARKS), frame(RISKS, order="bac").rename(columns={"c": "d"}), None)
    with pytest.raises(ValueError, match="contradicts"):
        rs.evaluate(MARKS, frame(RISKS, "p_", "cab"), task="multilabel", labels=list("abc"))


@pytest.mark.parametrize(
    ("truth", "scores", "labels"),
    [
        (frame(ONE_HOT, "y_"), frame(SHARES, "p_", "cab"), None),
        (frame(ONE_HOT, order="cab"), SHARES, list("abc")),
        (frame(ONE_HOT, "y_", "cab"), frame(SHARES, "p_"), list("abc")),
    ],
)
def test_one_hot_frames_meet_by_name(truth, scores, labels):
    report = rs.evaluate(truth, scores, "accuracy", task="multiclass", labels=labels)
    assert_close(report["accuracy"].value, np.mean(SHARES.argmax(axis=1) == CLASSES))


def test_one_hot_truth_beside_predicted_classes():
    report = rs.evaluate(ONE_HOT, PREDICTED, "accuracy", task="multiclass", score_type="label")
    assert_close(report["accuracy"].value, np.mean(PREDICTED == CLASSES))
    with pytest.raises(ValueError, match="argmax"):
        rs.evaluate(ONE_HOT, np.eye(3, dtype=int)[PREDICTED], task="multiclass", score_type="label")


def test_delong_says_what_to_do_with_several_labels():
    with pytest.raises(ValueError, match="one label's column"):
        rs.delong(MARKS, RISKS, task="multilabel")


def test_an_error_names_the_group_that_it_is_about():
    with pytest.raises(ValueError, match=r"(?s)no negatives.*rows of 'south'"):
        rs.best_threshold([0, 1, 1], [0.1, 0.9, 0.5], by=["north", "north", "south"])


def test_a_stream_asks_about_one_hot_predictions_unless_they_may_be_chance():
    with pytest.raises(ValueError, match="argmax"):
        rs.ConfusionCounter(task="multiclass").update(ONE_HOT, np.eye(3, dtype=int)[PREDICTED])
    counter = rs.ConfusionCounter(task="multiclass")
    counter.update(np.array([[0, 1, 0]]), np.array([[1, 0, 0]]))
    assert_close(counter.evaluate("accuracy")["accuracy"].value, 1 / 3)
