import dataclasses
import pickle
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

import rocsweep as rs
from tests.support.catalogue import EVERY_METRIC, of_kind
from tests.support.checks import quietly
from tests.support.strategies import simulated

Y, P = simulated(200)


def test_the_default_report_holds_what_the_scores_support():
    at_threshold = ["tp", "fp", "fn", "tn", "accuracy", "baseline_accuracy", "balanced_accuracy", "sensitivity"]
    at_threshold += ["specificity", "precision", "npv", "f1", "kappa", "mcc"]
    ranking = ["roc_auc", "average_precision"]
    assert list(rs.evaluate(Y, P)) == [*ranking, *at_threshold, "brier", "log_loss"]
    assert list(rs.evaluate(Y, P * 10)) == ranking
    assert list(rs.evaluate(Y, P * 10, threshold=5)) == ranking + at_threshold
    assert list(rs.evaluate(Y, P > 0.5)) == at_threshold


@pytest.mark.parametrize(
    ("scores", "score_type", "threshold"),
    [
        ([0.0, 1.0], "probability", 0.5),
        ([0, 1], "label", 0.5),
        ([False, True], "label", 0.5),
        ([0, 2], "score", None),
        ([-0.1, 0.9], "score", None),
    ],
)
def test_auto_reads_the_scores_by_dtype_and_range(scores, score_type, threshold):
    report = rs.evaluate([0, 1], scores)
    assert (report.score_type, report.threshold) == (score_type, threshold)


def test_auto_sees_the_last_row_but_not_a_row_of_no_weight(path):
    scores = np.append(np.tile(P, 6), 1.5)
    y = np.append(np.tile(Y, 6), 1)
    assert rs.evaluate(y, scores).score_type == "score"
    assert rs.evaluate(y, scores, sample_weight=scores < 1).score_type == "probability"


@pytest.mark.parametrize(
    ("scores", "metric", "options", "message"),
    [
        (P * 10, "brier", {}, "needs probabilities.*logit"),
        (P * 10, "f1", {}, "needs a threshold"),
        (P * 10, "net_benefit", {"threshold": 1}, "needs probabilities"),
        (P > 0.5, "roc_auc", {}, "hard predictions"),
        (P * 10, "brier", {"score_type": "probability"}, r"in \[0, 1\].*first at row"),
        (P, "f1", {"score_type": "label"}, "needs predicted classes"),
        (P, "f1", {"threshold": float("nan")}, "threshold must be"),
        (P, "f1", {"counts": np.full(200, 0.5)}, "counts must be whole"),
        (P, "f1", {"counts": np.full(200, 10**15)}, r"less than 2\*\*53"),
        (P, "f1", {"missing": "ignore"}, "'raise', 'drop'"),
        (P, [], {}, "at least one metric"),
    ],
)
def test_what_cannot_be_done_says_why(scores, metric, options, message):
    with pytest.raises(ValueError, match=message):
        rs.evaluate(Y, scores, metric, **options)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("threshold", [0.7, 0.3, 0.1, 1e-50, 1e50])
def test_a_threshold_flags_what_the_comparison_does(dtype, threshold):
    scores = torch.tensor([0.0, 0.1, 0.3, 0.7, 0.9], dtype=dtype)
    y = [0, 1, 0, 1, 0]
    flagged = rs.evaluate(y, scores, "flagged", threshold=threshold)["flagged"].value
    grouped = rs.evaluate(y, scores, "flagged", threshold=threshold, by=[0] * 5)["flagged"].value[0]
    tabled = rs.threshold_table(y, scores, "flagged", thresholds=[threshold])["flagged"][0]
    assert flagged == grouped == tabled == int((scores >= torch.tensor(threshold, dtype=torch.float64).to(dtype)).sum())


def test_a_numpy_threshold_keeps_its_precision_as_in_numpy():
    scores, threshold = np.float32([0.7, 0.9]), np.float64(0.7)
    assert (
        rs.evaluate([0, 1], scores, "flagged", threshold=threshold)["flagged"].value == (scores >= threshold).sum() == 1
    )


def test_a_set_of_labels_can_be_positive():
    outcome = np.array(["Pass", "Fail", "Withdrawn", "Distinction"])[
        np.where(Y, 1, 0) + np.arange(200) % 2 * (3 - 2 * Y)
    ]
    report = rs.evaluate(outcome, P, pos_label={"Fail", "Withdrawn"})
    assert report.to_dict()["value"] == rs.evaluate(Y, P).to_dict()["value"]
    assert "'Fail', 'Withdrawn'" in str(report)
    with pytest.raises(ValueError, match="set of positive labels"):
        rs.evaluate(outcome, P, pos_label="Fail")


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (1, 0), (2, 1), (1, 2), (-1, 1), ("ok", "fraud"), (True, False)])
def test_predicted_labels_are_matched_with_the_positive_label(no, yes):
    truth, predicted = np.where(Y, yes, no), np.where(P > 0.5, yes, no)
    report = rs.evaluate(truth, predicted, pos_label=yes, score_type="label")
    assert report.confusion == rs.evaluate(Y, P).confusion


def test_dropping_missing_rows_reports_how_many():
    frame = pl.DataFrame({"y": Y, "p": P, "w": 1.0, "g": ["a", "b"] * 100})
    for row, column in enumerate(frame.columns):
        frame[row, column] = None
    frame[4, "p"] = float("nan")
    report = rs.evaluate(frame["y"], frame["p"], sample_weight=frame["w"], by=frame["g"], missing="drop")
    clean = frame[5:]
    assert report.entries == rs.evaluate(clean["y"], clean["p"], sample_weight=clean["w"], by=clean["g"]).entries
    assert report.dropped == 5
    assert "dropping 5 rows" in str(report)
    with pytest.raises(ValueError, match=r"No row is left.*y_score"):
        rs.evaluate([0, 1], [None, None], missing="drop")


def test_the_sample_size_counts_observations_not_weight():
    assert rs.evaluate(Y, P, "f1", sample_weight=np.arange(200))["f1"].n == 199
    report = rs.evaluate(Y, P, "tp", counts=np.full(200, 10**12))
    assert (report["tp"].n, report["tp"].value) == (2 * 10**14, int((Y & (P >= 0.5)).sum()) * 10**12)
    assert type(report["tp"].value) is int


@pytest.mark.parametrize("by", [None, np.arange(200) % 3])
def test_it_sorts_once_and_only_when_it_must(by):
    from rocsweep.sorting import keyed
    from rocsweep.summaries import gather

    def sorts(metrics, **options):
        with (
            mock.patch.object(gather, "order_rows", wraps=gather.order_rows) as whole,
            mock.patch.object(keyed.Parts, "sorted", autospec=True, side_effect=keyed.Parts.sorted) as groups,
        ):
            quietly(rs.evaluate, Y, P, metrics, by=by, **options)
        return whole.call_count + groups.call_count

    assert sorts(EVERY_METRIC) == sorts(None, confidence_level=0.95) == 1
    assert sorts([*of_kind("threshold"), "brier", "log_loss"]) == 0


def test_everything_undefined_shares_one_warning():
    with pytest.warns(
        rs.UndefinedMetricWarning, match="roc_auc.*no positives.*precision.*nothing is flagged"
    ) as caught:
        report = rs.evaluate([0, 0, 0], [0.2, 0.3, 0.4])
    assert len(caught) == 1
    assert np.isnan(report["roc_auc"].value)
    assert report["accuracy"].value == 1


def test_a_backwards_model_is_pointed_out_but_never_flipped():
    report = rs.evaluate(Y, 1 - P)
    assert report["roc_auc"].value < 0.3
    assert "higher_is_positive=False" in str(report)
    assert "higher_is_positive" not in str(rs.evaluate(Y, P))
    assert "higher_is_positive" not in str(rs.evaluate(Y, np.random.default_rng(3).random(200)))


def test_reports_are_frozen_and_pickle():
    report = rs.evaluate(Y, P, by=np.arange(200) % 2)
    for copy in (report, pickle.loads(pickle.dumps(report))):
        assert copy == report != rs.evaluate(Y, P)
        with pytest.raises(dataclasses.FrozenInstanceError):
            copy["f1"].value = 1
        with pytest.raises(ValueError, match="read-only"):
            copy["f1"].value[0] = 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_reports_become_data_frames(frame):
    assert frame(rs.evaluate(Y, P).to_dict()).shape == (18, 7)
    report = rs.evaluate(Y, P, ["tp", "f1"], by=["b", "a"] * 100)
    table = frame(report.to_dict())
    assert list(table["group"]) == ["a", "b", "a", "b"]
    assert list(table["value"]) == [*report["tp"].value, *report["f1"].value]


def test_a_printed_report_labels_its_matrix_and_keeps_labels_as_text():
    assert "predicted positive" in str(rs.evaluate(Y, P))
    report = rs.evaluate(Y, P, "f1", by=["<script>", "\x1b[2J"] * 100)
    assert "&lt;script&gt;" in report._repr_html_()
    assert "\x1b" not in str(report)
    assert len(str(quietly(rs.evaluate, Y, P, "f1", by=np.arange(200))).splitlines()) < 40


def test_one_of_anything_is_printed_in_the_singular():
    report = rs.evaluate([1, 0], [0.7, np.nan], "tp", by=["a", "a"], missing="drop")
    assert "1 observation in 1 group, after dropping 1 row with" in repr(report)
