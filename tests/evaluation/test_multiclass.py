import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import log_softmax, softmax
from sklearn import metrics as sklearn

import rocsweep as rs
from tests.support import reference
from tests.support.catalogue import EVERY_METRIC, assert_same_values, values
from tests.support.checks import assert_close, quietly

RNG = np.random.default_rng(0)
Y = RNG.choice(3, 90, p=[0.5, 0.3, 0.2])
LOGITS = RNG.normal(size=(90, 3)).round(1) + np.eye(3)[Y]
P, W = softmax(LOGITS, axis=1), RNG.uniform(0.5, 2, 90)
NAMES = np.array(["cat", "dog", "eel"])
METRICS = [metric for metric in EVERY_METRIC if not metric.definition.uses_risk]


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("weights", [None, W])
def test_averages_match_scikit_learn(path, average, weights):
    report, predicted = rs.evaluate(Y, P, average=average, sample_weight=weights), P.argmax(axis=1)
    whole = {"sample_weight": weights}
    averaged = whole | {"average": average}
    wanted = {
        "roc_auc": sklearn.roc_auc_score(Y, P, multi_class="ovr", **averaged),
        "average_precision": sklearn.average_precision_score(Y, P, **averaged),
        "precision": sklearn.precision_score(Y, predicted, **averaged),
        "recall": sklearn.recall_score(Y, predicted, **averaged),
        "f1": sklearn.f1_score(Y, predicted, **averaged),
        "accuracy": sklearn.accuracy_score(Y, predicted, **whole),
        "balanced_accuracy": sklearn.balanced_accuracy_score(Y, predicted, **whole),
        "kappa": sklearn.cohen_kappa_score(Y, predicted, **whole),
        "mcc": sklearn.matthews_corrcoef(Y, predicted, **whole),
        "brier": sklearn.brier_score_loss(Y, P, **whole),
        "log_loss": sklearn.log_loss(Y, P, **whole),
    }
    assert_close([report[name].value for name in wanted], list(wanted.values()))
    assert_close(report.confusion.matrix, sklearn.confusion_matrix(Y, predicted, **whole))


def test_each_class_is_that_class_against_the_rest():
    per_class = quietly(rs.evaluate, Y, P, METRICS, sample_weight=W).per_class
    for k in range(3):
        for metric in (metric for metric in METRICS if metric.name not in ("ece", "top_k_accuracy")):  # of whole rows
            scores = P.argmax(axis=1) == k if metric.definition.kind == "threshold" else P[:, k]
            assert_same_values({metric: per_class[metric].value[k]}, values(k == Y, scores, [metric], sample_weight=W))


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_groups_equal_the_loop_over_groups(average):
    keys = np.arange(90) % 2
    report = quietly(rs.evaluate, Y, P, METRICS, by=keys, average=average)
    for key in (0, 1):
        alone = values(Y[keys == key], P[keys == key], METRICS, average=average)
        assert_same_values({metric: report[metric].value[key] for metric in METRICS}, alone)
    assert report.per_class["f1"].value.shape == (2, 3)
    assert_close(report.mean("uniform").per_class["f1"].value, report.per_class["f1"].value.mean(axis=0))


def test_columns_follow_labels_then_column_names_then_sorted_order():
    wanted, order = rs.evaluate(NAMES[Y], P)["log_loss"].value, [2, 0, 1]
    named = dict(zip(NAMES[order].tolist(), P.T[order], strict=True))
    for report in (
        rs.evaluate(NAMES[Y], P[:, order], labels=NAMES[order]),
        rs.evaluate(NAMES[Y], pd.DataFrame(named)),
        rs.evaluate(NAMES[Y], pl.DataFrame(named)),
        rs.evaluate(NAMES[Y], pd.DataFrame(P, columns=["p1", "p2", "p3"])),
        rs.evaluate(Y, pl.DataFrame({str(k): P[:, k] for k in order})),
    ):
        assert_close(report["log_loss"].value, wanted)
    assert rs.evaluate(NAMES[Y], pd.DataFrame(named)).labels.tolist() == ["eel", "cat", "dog"]


def test_logits_give_stable_probability_metrics():
    report = rs.evaluate(Y, LOGITS * 500, ["log_loss", "brier"], score_type="logit")
    assert_close(report["log_loss"].value, -log_softmax(LOGITS * 500, axis=1)[np.arange(90), Y].mean())
    assert_close(report["brier"].value, sklearn.brier_score_loss(Y, softmax(LOGITS * 500, axis=1)))


def test_two_columns_are_binary():
    y, pair = NAMES[Y.clip(0, 1)], softmax(LOGITS[:, :2], axis=1)
    for column, label in enumerate(["cat", "dog"]):
        assert rs.evaluate(y, pair, pos_label=label) == rs.evaluate(y, pair[:, column], pos_label=label)
    from_logits = rs.evaluate(y, LOGITS[:, :2], "brier", pos_label="dog", score_type="logit")
    assert_close(from_logits["brier"].value, rs.evaluate(y, pair, pos_label="dog")["brier"].value)
    with pytest.raises(ValueError, match="pos_label must say"):
        rs.evaluate(y, pair)


def test_predicted_labels_of_many_classes():
    report = rs.evaluate(NAMES[Y], NAMES[P.argmax(axis=1)], score_type="label")
    assert all(estimate == rs.evaluate(Y, P)[name] for name, estimate in report.items())
    assert "predicted eel" in str(report)


def test_a_class_that_never_occurs_is_undefined_but_has_no_weight():
    scores = np.column_stack([P, np.zeros(90)])
    with pytest.warns(rs.UndefinedMetricWarning, match="for class 3 because there are no positives"):
        assert np.isnan(rs.evaluate(Y, scores, "roc_auc", labels=range(4))["roc_auc"].value)
    weighted = quietly(rs.evaluate, Y, scores, "roc_auc", labels=range(4), average="weighted")
    assert weighted["roc_auc"] == rs.evaluate(Y, P, "roc_auc", average="weighted")["roc_auc"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_score": P[:, :2]}, "has 2 for the 3 classes"),
        ({"labels": [0, 1, 5]}, r"lacks \[2\]"),
        ({"labels": [0, 1, 1]}, "each class once"),
        ({"threshold": 0.5}, "threshold is for two classes"),
        ({"metrics": "net_benefit"}, "is for two classes"),
        ({"higher_is_positive": False}, "does not fit"),
        ({"y_score": np.where(P > 0.9, np.nan, P)}, "missing values"),
        ({"y_true": np.eye(3)[Y]}, "task="),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rs.evaluate(**{"y_true": Y, "y_score": P} | options)


@reference.for_each_expected("multiclass_brier", "multiclass_log_loss", "multiclass_confusion_metrics")
def test_reference_values(case):
    report = rs.evaluate(*reference.columns(case))
    if isinstance(case["value"], dict):
        assert {name: report[name.removesuffix("_macro")].value for name in case["value"]} == reference.expected(case)
    else:
        assert report[case["quantity"].removeprefix("multiclass_")].value == reference.expected(case)


def test_labels_keep_a_batch_of_zeros_and_ones_multiclass():
    report = quietly(rs.evaluate, [0, 1, 1], [0, 1, 0], "recall", score_type="label", labels=[0, 1, 2])
    assert_close(report.per_class["recall"].value, [1, 0.5, None])
