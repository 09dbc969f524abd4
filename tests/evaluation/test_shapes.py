"""Multilabel and N-dimensional data equal the same rows laid out by hand."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn import metrics as sk

import rocsweep as rs
from tests.support.catalogue import EVERY_METRIC, assert_same_values, values
from tests.support.checks import assert_close, quietly

RNG = np.random.default_rng(0)
MARKS = (RNG.random((60, 4)) < 0.4) * 1
RISKS = (0.3 * MARKS + 0.7 * RNG.random((60, 4))).round(2)
VOIDED = np.where(RNG.random((60, 4)) < 0.15, -1, MARKS)
MASKS = RNG.integers(0, 3, (6, 4, 5))
LOGITS = RNG.normal(size=(6, 3, 4, 5)) + 2 * np.moveaxis(np.eye(3)[MASKS], -1, 1)
METRICS = [metric for metric in EVERY_METRIC if not metric.definition.one_class_a_row]
ANALYTIC = ["roc_auc", "average_precision", "f1", "mcc", "brier"]
KEYS = {
    "plain": {},
    "weights by sample": {"sample_weight": RNG.integers(0, 4, 60) / 2},
    "weights by cell": {"sample_weight": RNG.random((60, 4))},
    "counts": {"counts": RNG.integers(1, 4, 60)},
    "groups": {"by": np.arange(60) % 2},
    "groups by cell": {"by": RNG.integers(0, 2, (60, 4))},
    "clusters": {"cluster": np.arange(60) // 3},
}


def figures(estimate):
    return np.array([estimate.value, estimate.low, estimate.high, estimate.std_error], float)


def of_label(keys, k):
    return {name: (key if key.ndim == 1 else key[:, k])[VOIDED[:, k] >= 0] for name, key in keys.items()}


def multilabel(y=VOIDED, s=RISKS, metrics=METRICS, **options):
    return quietly(rs.evaluate, y, s, metrics, task="multilabel", ignore_label=-1, **options)


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_each_label_is_a_binary_problem(path, keys):
    report, bounded = multilabel(**keys), multilabel(metrics=ANALYTIC, confidence_level=0.9, **keys)
    assert report.ignored == (VOIDED < 0).sum()
    for k in range(4):
        y, s = (column[VOIDED[:, k] >= 0, k] for column in (VOIDED, RISKS))
        assert_same_values(
            {m: report.per_class[m].value[..., k] for m in METRICS}, values(y, s, METRICS, **of_label(keys, k))
        )
        for name, wanted in quietly(rs.evaluate, y, s, ANALYTIC, confidence_level=0.9, **of_label(keys, k)).items():
            assert_close(figures(bounded.per_class[name])[..., k], figures(wanted), 1e-9)
    assert_same_values(
        {m: report[m].value for m in METRICS}, {m: report.per_class[m].value.mean(axis=-1) for m in METRICS}
    )


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples"])
def test_averages_are_those_of_scikit_learn(average):
    both = (MARKS.sum(axis=1) % 4) > 0
    y, s, w = MARKS[both], RISKS[both], np.arange(both.sum()) % 3 + 1.0
    report = multilabel(y, s, ["roc_auc", "average_precision", "f1"], average=average, sample_weight=w)
    given = {"average": average, "sample_weight": w}
    wanted = (
        sk.roc_auc_score(y, s, **given),
        sk.average_precision_score(y, s, **given),
        sk.f1_score(y, s >= 0.5, **given),
    )
    assert_close([one.value for one in report.values()], wanted)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples"])
@pytest.mark.parametrize("design", ["plain", "weights by sample", "counts", "clusters"])
def test_the_variance_of_an_average_is_that_of_resampling_whole_rows(average, design):
    rng = np.random.default_rng(1)
    shared = rng.normal(size=(900, 1))  # the labels of a row, and their errors, move together
    y = (shared + rng.normal(size=(900, 4)) > 0.3) * 1
    s = 1 / (1 + np.exp(1 - 2 * y - 2 * rng.normal(size=(900, 1)) - rng.normal(size=(900, 4))))
    y[rng.random(y.shape) < 0.1] = -1
    keys = {name: np.arange(900) // 3 if name == "cluster" else np.tile(key, 15) for name, key in KEYS[design].items()}
    options = {"average": average, "undefined": "skip", "confidence_level": 0.95, **keys}
    drawn = multilabel(y, s, ANALYTIC, method="percentile", n_resamples=1500, rng=0, **options)
    for name, estimate in multilabel(y, s, ANALYTIC, **options).items():
        assert estimate.std_error == pytest.approx(drawn[name].std_error, rel=0.1), name


def test_counts_repeat_whole_samples():
    counts = np.array([1, 3, 2, 1, 2, 4])
    for y, s, options in [
        (MASKS, LOGITS, {"task": "multiclass", "score_type": "logit"}),
        (MARKS[:6], RISKS[:6], {"task": "multilabel"}),
    ]:
        given = {"metrics": ["f1", "brier"], "confidence_level": 0.9, **options}
        repeated = quietly(rs.evaluate, y.repeat(counts, axis=0), s.repeat(counts, axis=0), **given)
        for name, estimate in quietly(rs.evaluate, y, s, counts=counts, **given).items():
            assert_close(figures(estimate), figures(repeated[name]), 1e-8)


@pytest.mark.parametrize(
    "container", [sparse.csr_array, pd.DataFrame, torch.tensor, np.ndarray.tolist, np.asfortranarray]
)
def test_containers_of_multilabel_truth(container):
    assert multilabel(container(MARKS), RISKS, ANALYTIC) == multilabel(MARKS, RISKS, ANALYTIC)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_missing_cells_are_dropped_one_by_one_and_columns_meet_by_name(frame):
    y = {name: [None if mark < 0 else mark for mark in VOIDED[:, k].tolist()] for k, name in enumerate("dcba")}
    s = frame({f"p_{name}": RISKS[:, "dcba".index(name)] for name in "abcd"})
    report = rs.evaluate(frame(y), s, "roc_auc", task="multilabel", missing="drop")
    assert (report.labels.tolist(), report.dropped) == (list("dcba"), (VOIDED < 0).sum())
    assert_close(report.per_class["roc_auc"].value, multilabel().per_class["roc_auc"].value)


@pytest.mark.parametrize("y_of_empty", [0, -1])
def test_an_undefined_label_spoils_the_average_unless_it_is_skipped(y_of_empty):
    y = np.where(np.arange(4) == 0, y_of_empty, MARKS)
    with pytest.warns(rs.UndefinedMetricWarning, match='for class 0 .*undefined="skip"'):
        assert np.isnan(rs.evaluate(y, RISKS, "roc_auc", task="multilabel", ignore_label=-1)["roc_auc"].value)
    options = {"task": "multilabel", "ignore_label": -1, "confidence_level": 0.9}
    skipping = rs.evaluate(y, RISKS, "roc_auc", undefined="skip", **options)["roc_auc"]
    assert skipping.n_undefined == 1
    assert_close(skipping.value, sk.roc_auc_score(MARKS[:, 1:], RISKS[:, 1:]))
    assert_close(
        skipping.std_error, rs.evaluate(y[:, 1:], RISKS[:, 1:], "roc_auc", **options)["roc_auc"].std_error, 1e-9
    )


@pytest.mark.parametrize("container", [np.asarray, torch.tensor, np.ndarray.tolist])
def test_pixels_are_rows_and_images_are_the_units(container):
    masks = np.where(np.arange(20).reshape(4, 5) % 7 == 0, 255, MASKS)
    kept, images, w = masks.ravel() < 255, np.arange(6).repeat(20), np.arange(1, 7)
    flat = {"cluster": images[kept], "sample_weight": w[images[kept]], "score_type": "logit", "confidence_level": 0.9}
    given = {"ignore_label": 255, "sample_weight": w, "score_type": "logit", "confidence_level": 0.9}
    rows = np.moveaxis(LOGITS, 1, -1).reshape(-1, 3)[kept]
    found = rs.evaluate(container(masks), container(LOGITS), task="multiclass", **given)
    assert (found.entries, found.ignored) == (rs.evaluate(masks.ravel()[kept], rows, **flat).entries, 18)
    binary = np.where(masks == 2, 0, masks)
    found = rs.evaluate(container(binary), container(LOGITS[:, 1:2]), task="binary", **given)
    assert found.entries == rs.evaluate(binary.ravel()[kept], rows[:, 1], **flat).entries


def test_one_hot_truth_and_predicted_masks():
    wanted = rs.evaluate(MASKS, LOGITS, task="multiclass", score_type="logit")
    assert rs.evaluate(np.moveaxis(np.eye(3)[MASKS], -1, 1), LOGITS, task="multiclass", score_type="logit") == wanted
    assert rs.evaluate(MASKS, LOGITS.argmax(axis=1), task="multiclass", score_type="label")["f1"] == wanted["f1"]


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_an_ignored_class_with_a_column_leaves_the_averages(average):
    y, p = MASKS.ravel(), softmax(np.moveaxis(LOGITS, 1, -1).reshape(-1, 3), axis=1)
    report = rs.evaluate(y, p, ["f1", "roc_auc", "accuracy"], ignore_label=0, average=average, confidence_level=0.9)
    y, p = y[y > 0], p[y > 0]
    wanted = sk.f1_score(y, p.argmax(axis=1), labels=[1, 2], average=average)
    auc = sk.roc_auc_score(np.eye(3)[y][:, 1:], p[:, 1:], average=average)
    assert_close([one.value for one in report.values()], [wanted, auc, np.mean(p.argmax(axis=1) == y)])


def test_an_ignored_label_is_not_taken_for_a_column():
    with pytest.raises(ValueError, match="labels="):
        rs.evaluate([-1, 0, 1], np.eye(3), ignore_label=-1)


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_top_k_averages_over_ties(k):
    rng = np.random.default_rng(0)
    y, scores = rng.integers(0, 4, 80), rng.integers(0, 4, (80, 4))
    own = scores[np.arange(80), y][:, None]
    hits = [
        np.mean([ahead + place < k for place in range(tied)])
        for ahead, tied in zip((scores > own).sum(1), (scores == own).sum(1), strict=True)
    ]
    found = rs.evaluate(y, scores, f"top_k_accuracy(k={k})", confidence_level=0.9)[f"top_k_accuracy(k={k})"]
    assert_close([found.value, found.std_error], [np.mean(hits), np.std(hits, ddof=1) / 80**0.5], 1e-9)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_goes_by_the_values_of_the_labels(weights):
    rng = np.random.default_rng(0)
    y = rng.choice([1, 2, 3, 7], 2000)
    guessed, metric = (
        np.where(rng.random(2000) < 0.5, y, rng.choice([1, 2, 3, 7], 2000)),
        rs.metric("kappa", weights=weights),
    )
    found = rs.evaluate(y, guessed, metric, score_type="label", confidence_level=0.9)[metric]
    assert_close(found.value, sk.cohen_kappa_score(y, guessed, labels=np.arange(1, 8), weights=weights))
    drawn = rs.bootstrap(y, guessed, metric, score_type="label", rng=0)
    assert found.std_error == pytest.approx(drawn.std_error, rel=0.06)


@pytest.mark.parametrize(
    ("y", "s", "options", "message"),
    [
        (MARKS, RISKS, {}, r'shape \(60, 4\).*"binary".*"multiclass".*"multilabel"'),
        (MASKS.tolist(), LOGITS, {}, r"shape \(6, 4, 5\).*task="),
        (MARKS, RISKS[:, :3], {"task": "multilabel"}, r"\(60, 4\), but has \(60, 3\)"),
        (MASKS, np.moveaxis(LOGITS, 1, -1), {"task": "multiclass"}, r"\(6, classes, 4, 5\), but has \(6, 4, 5, 3\)"),
        (MARKS, RISKS, {"task": "multiclass"}, 'one-hot.*task="multilabel"'),
        (MARKS, RISKS, {"task": "multilabel", "sample_weight": np.ones(4)}, r"60 samples, but has shape \(4,\)"),
        (VOIDED, RISKS, {"task": "multilabel"}, r"\[-1, 0, 1\].*ignore_label"),
        (MASKS + 1, LOGITS, {"task": "multiclass", "labels": [0, 1, 2]}, r"lacks \[3\]"),
        (MARKS[:, 0], RISKS[:, 0], {"average": "samples"}, 'needs task="multilabel"'),
        (MARKS[:, 0], RISKS[:, 0], {"ignore_label": "void"}, "one type"),
        (MARKS, RISKS, {"task": "multilabel", "metrics": "top_k_accuracy(k=2)"}, "recall_at_k"),
        (MARKS[None], RISKS[None], {"task": "binary", "confidence_level": 0.9}, "at least two samples"),
    ],
)
def test_mistakes_are_named(y, s, options, message):
    with pytest.raises(ValueError, match=message):
        rs.evaluate(y, s, **options)


def test_each_label_gets_its_own_threshold():
    points = rs.best_threshold(VOIDED, RISKS, task="multilabel", ignore_label=-1, labels=list("abcd"))
    assert points == {
        name: rs.best_threshold(*(a[VOIDED[:, k] >= 0, k] for a in (VOIDED, RISKS))) for k, name in enumerate("abcd")
    }


@pytest.mark.parametrize("score_type", ["logit", "probability"])
def test_a_large_matrix_is_read_a_few_columns_at_a_time(score_type):
    rng = np.random.default_rng(1)
    y, logits = rng.integers(0, 300, 20_000), rng.standard_normal((20_000, 300), np.float32)
    scores = logits if score_type == "logit" else softmax(logits, axis=1)
    metrics = [*map(rs.metric, ["roc_auc", "log_loss", "brier", "ece"])]
    held = rs.evaluate(y, scores, metrics, score_type=score_type, confidence_level=0.9, n_resamples=2, rng=0)
    tracemalloc.start()
    report = rs.evaluate(y, scores, metrics, score_type=score_type)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * scores.nbytes
    assert_same_values({m: report[m].value for m in metrics}, {m: held[m].value for m in metrics})


@pytest.mark.parametrize("stray", [2, 300, 0.5])
def test_a_stray_label_is_named_however_many_rows_there_are(stray):
    y = np.tile([[0, 1, 1], [1, 0, 1]], (50_000, 1)).astype(type(stray))
    y[-1, -1] = stray
    with pytest.raises(ValueError, match=f"0.*1.*{stray}" if stray > 1 else "0.5"):
        rs.evaluate(y, np.ones(y.shape), "roc_auc", task="multilabel")


@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_groups_that_split_samples_have_no_mean(task):
    def by(keys):
        return quietly(rs.evaluate, MARKS, RISKS, "brier", task=task, by=keys)

    assert by(np.arange(60) % 3).mean()["brier"].low > 0
    with pytest.raises(ValueError, match="several groups"):
        by(np.arange(240).reshape(60, 4) % 3).mean()
