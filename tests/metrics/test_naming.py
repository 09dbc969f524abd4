import pytest

import rocsweep as rs


@pytest.mark.parametrize(
    ("name", "nearest"), [("auc", "roc_auc"), ("presicion", "precision"), ("F1", "f1"), ("f1_score", "f1")]
)
def test_a_misspelt_name_gets_the_nearest_ones(name, nearest):
    with pytest.raises(ValueError, match=f"Did you mean.*'{nearest}'"):
        rs.evaluate([0, 1], [0.1, 0.2], [name])


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("fbeta", {}, "needs the parameter beta"),
        ("fbeta", {"beta": -1}, r"beta must be in \[0, inf\]"),
        ("f1", {"beta": 1}, "no parameter 'beta'"),
        ("partial_auc", {}, "one of fpr and tpr"),
        ("partial_auc", {"fpr": (0, 1), "tpr": (0, 1)}, "one of fpr and tpr"),
        ("partial_auc", {"fpr": (0.5, 0.2)}, "0 <= a < b <= 1"),
        ("partial_auc", {"fpr": 0.2}, "a pair"),
        ("precision_at_k", {"k": 0}, r"k must be in \(0, inf\)"),
        ("recall_at_precision", {"precision": 90}, r"precision must be in \[0, 1\]"),
        ("lift", {"fraction": float("nan")}, "fraction must be in"),
        ("ece", {"bins": 10**9}, "from 1 to 1,000,000"),
        ("ece", {"strategy": "even"}, "'uniform', 'quantile'"),
    ],
)
def test_impossible_parameters_say_what_is_possible(name, parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rs.metric(name, **parameters)


def test_aliases_and_defaults_name_the_same_metric():
    assert rs.metric("recall") == rs.metric("sensitivity")
    assert rs.metric("ece", bins=10) == rs.metric("ece") != rs.metric("ece", bins=5)
    report = rs.evaluate([0, 1], [0.1, 0.9], ["ppv", rs.metric("fbeta", beta=2)])
    assert report["precision"] is report["ppv"]
    assert report["fbeta(beta=2)"] is report[rs.metric("fbeta", beta=2.0)]
    assert list(report) == ["ppv", "fbeta(beta=2)"]
    assert "roc_auc" not in report
    with pytest.raises(KeyError, match=r"roc_auc was not computed.*ppv"):
        report["roc_auc"]
