import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sklearn

import rocsweep as rs
from tests.naive import classes as naive
from tests.naive.ranking import share
from tests.sklearn_api.strategies import few_classes, indicator_pairs, label_pairs, limits
from tests.support import reference
from tests.support.checks import assert_close, quietly

pytestmark = pytest.mark.filterwarnings("ignore:A single label", "ignore:y_pred contains classes")
zero_divisions = st.sampled_from([0, 1, np.nan])


def _stored_zeros(dense):
    rows, columns = np.indices(dense.shape).reshape(2, -1)
    return sparse.coo_array((dense.ravel(), (rows, columns)))


layouts = st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix, _stored_zeros])


def _check_ratios(y, p, w, labels, average, zero_division, layout=np.asarray):
    data, chosen = naive.rows(y, p, w), labels or naive.classes(y, p)
    options = {"labels": labels, "average": average, "sample_weight": w, "zero_division": zero_division}
    exact = {}
    for name, ratio in naive.RATIOS.items():
        exact[name] = naive.averaged(ratio, data, chosen, average, None if np.isnan(zero_division) else zero_division)
        beta = {"beta": 2} if name == "fbeta_score" else {}
        assert_close(getattr(rs, name)(layout(y), layout(p), **options, **beta), exact[name])
    *ratios, support = rs.precision_recall_fscore_support(layout(y), p, **options)
    assert_close(ratios, [exact[name] for name in ("precision_score", "recall_score", "f1_score")])
    cells = [naive.cells(data, [label]) for label in chosen]
    if average is None:
        assert_close(support, [tp + fn for tp, _, fn, _ in cells])
    blocks = rs.multilabel_confusion_matrix(layout(y), layout(p), sample_weight=w, labels=labels)
    assert_close(blocks, [[[tn, fp], [fn, tp]] for tp, fp, fn, tn in cells], 1e-11)


@given(label_pairs(), st.sampled_from([None, "micro", "macro", "weighted"]), zero_divisions, limits)
def test_per_class_ratios_match_the_definitions(path, pair, average, zero_division, limit):
    with few_classes(limit):
        _check_ratios(*pair, average, zero_division)


@given(indicator_pairs(), st.sampled_from([None, "micro", "macro", "weighted", "samples"]), zero_divisions, layouts)
def test_multilabel_metrics_match_the_definitions(path, pair, average, zero_division, layout):
    y, p, w, _ = pair
    _check_ratios(*pair, average, zero_division, layout)
    data = naive.rows(y, p, w)
    assert_close(rs.accuracy_score(layout(y), layout(p), sample_weight=w), naive.accuracy(data))
    assert_close(rs.hamming_loss(layout(y), layout(p), sample_weight=w), naive.hamming(data, y.shape[1]))
    by_row = [naive.cells([row], range(y.shape[1])) for row in data]
    blocks = rs.multilabel_confusion_matrix(layout(y), layout(p), sample_weight=w, samplewise=True)
    assert_close(blocks, [[[tn, fp], [fn, tp]] for tp, fp, fn, tn in by_row])


@given(label_pairs(), limits)
def test_whole_matrix_metrics_match_the_definitions(path, pair, limit):
    y, p, w, labels = pair
    data, classes = naive.rows(y, p, w), naive.classes(y, p)
    labels = labels if set(labels or ()) & set(y.tolist()) else None
    recalls = naive.averaged(naive.RATIOS["recall_score"], data, classes, "macro", None)
    with few_classes(limit):
        assert_close(rs.confusion_matrix(y, p, sample_weight=w, labels=labels), naive.matrix(data, labels or classes))
        assert_close(rs.accuracy_score(y, p, sample_weight=w), naive.accuracy(data))
        assert_close(rs.zero_one_loss(y, p, sample_weight=w), 1 - naive.accuracy(data))
        assert_close(rs.hamming_loss(y, p, sample_weight=w), naive.hamming(data, 2))
        assert_close(rs.balanced_accuracy_score(y, p, sample_weight=w), recalls)
        assert_close(rs.matthews_corrcoef(y, p, sample_weight=w), naive.mcc(data, classes))
        for power, weights in enumerate([None, "linear", "quadratic"]):
            kappa = quietly(rs.cohen_kappa_score, y, p, labels=labels, weights=weights, sample_weight=w)
            assert_close(kappa, naive.kappa(data, labels or classes, power))


@given(label_pairs([np.array([0, 1]), np.array([False, True])]), st.integers(0, 1))
def test_binary_metrics_match_the_definitions(path, pair, positive):
    y, p, w, _ = pair
    tp, fp, fn, tn = cells = naive.cells(naive.rows(y, p, w), [positive])
    for name in naive.RATIOS.keys() - {"fbeta_score"}:
        value = getattr(rs, name)(y, p, pos_label=positive, sample_weight=w, zero_division=np.nan)
        assert_close(value, naive.RATIOS[name](*cells))
    ratios = quietly(rs.class_likelihood_ratios, y, p, labels=[1 - positive, positive], sample_weight=w)
    assert_close(ratios, [share(tp * (fp + tn), fp * (tp + fn)), share(fn * (fp + tn), tn * (tp + fn))])


@pytest.mark.filterwarnings("ignore")
@given(label_pairs(whole=True) | indicator_pairs(whole=True), st.integers(0, 4))
def test_the_report_is_that_of_scikit_learn(pair, digits):
    y, p, w, labels = pair
    options = {"labels": labels and sorted(set(labels)), "sample_weight": w}
    ours, theirs = (library.classification_report(y, p, output_dict=True, **options) for library in (rs, sklearn))
    assert list(ours) == list(theirs)
    for line, values in ours.items():
        assert values == pytest.approx(theirs[line], abs=1e-12)
    ours, theirs = (library.classification_report(y, y, digits=digits) for library in (rs, sklearn))
    assert ours == theirs


@pytest.mark.parametrize("stray", [2, -1, 31, 500, 10**12])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_label_that_the_sample_misses_is_counted(stray, weighted):
    y = np.arange(300_000) % 2
    p = y.copy()
    p[-2] = stray
    matrix = rs.confusion_matrix(y, p, sample_weight=np.ones(len(y)) if weighted else None, labels=[0, 1, stray])
    assert matrix.tolist() == [[149_999, 0, 1], [0, 150_000, 0], [0, 0, 0]]


@pytest.mark.parametrize("classes", [2, 5, 50])
def test_long_weighted_sums_keep_their_digits(classes):
    y = np.arange(2_000_000) % classes
    w, each = np.full(len(y), 0.1), Fraction(0.1) * len(y) / classes
    assert_close(rs.confusion_matrix(y, y, sample_weight=w).diagonal(), [each] * classes)
    assert_close(rs.precision_recall_fscore_support(y, y, sample_weight=w)[3], [each] * classes)
    assert_close(rs.accuracy_score(y, y, sample_weight=w, normalize=False), each * classes)


@pytest.mark.parametrize("limit", [32, 0])
def test_light_classes_survive_beside_a_heavy_one(limit):
    y, p, w = [0, 1, 2, 2], [0, 1, 2, 0], [1e30, 1, 1, 2]
    with few_classes(limit):
        assert_close(rs.specificity_score(y, p, sample_weight=w, average=None), [0.5, 1, 1])
        assert_close(rs.matthews_corrcoef(y, p, sample_weight=w), naive.mcc(naive.rows(y, p, w), [0, 1, 2]))


def test_products_of_counts_do_not_overflow():
    y, p = np.repeat([[1, 0, 0, 1], [1, 0, 1, 0]], [60_000, 60_000, 10_000, 10_000], axis=1).astype(np.int32)
    assert_close(rs.matthews_corrcoef(y, p), 5 / 7)
    for scale in (1e-90, 1e90):
        assert_close(rs.matthews_corrcoef(y, p, sample_weight=np.full(len(y), scale)), 5 / 7)
        assert_close(rs.cohen_kappa_score(y, p, sample_weight=np.full(len(y), scale)), 5 / 7)


def test_per_class_memory_is_linear_in_the_classes():
    y = np.arange(100_000)
    rs.f1_score(y[:99], y[:99], average="macro")
    tracemalloc.start()
    values = [rs.f1_score(y, y, average="macro"), rs.matthews_corrcoef(y, y), rs.cohen_kappa_score(y, y)]
    values += [rs.balanced_accuracy_score(y, y), rs.confusion_matrix(y, y, labels=[7, 3])[0, 0]]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_close(values, [1] * 5)
    assert peak < 300 * len(y)


CONTAINERS = {
    "list": list,
    "column": lambda labels: np.array(labels)[:, None],
    "pandas": pd.Series,
    "categorical": lambda labels: pd.Categorical(labels, categories=["unused", *sorted(set(labels), reverse=True)]),
    "polars": pl.Series,
    "polars categorical": lambda labels: pl.Series(labels, dtype=pl.Categorical),
    "arrow": pa.array,
}


@pytest.mark.parametrize("first", CONTAINERS)
@pytest.mark.parametrize("second", CONTAINERS)
def test_text_labels_in_any_two_containers(first, second):
    y, p = CONTAINERS[first](["dog", "cat", "dog", "emu"]), CONTAINERS[second](["dog", "dog", "ant", "emu"])
    assert rs.confusion_matrix(y, p).tolist() == [[0, 0, 0, 0], [0, 0, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1]]
    assert rs.accuracy_score(y, p) == 0.5


def test_numbers_of_different_dtypes_are_compared_exactly():
    assert rs.f1_score(torch.tensor([1.0, 0, 1], dtype=torch.bfloat16), pd.array([True, False, False])) == 2 / 3
    big = np.array([2**53, 2**53 + 1])
    assert rs.accuracy_score(big, big[::-1].astype(np.uint64)) == 0
    assert rs.accuracy_score(big, big.astype(float)) == 0.5


def _long_with(value):
    labels = np.zeros(300_000)
    labels[-2] = value
    return labels


@pytest.mark.parametrize("function", [rs.accuracy_score, rs.f1_score, rs.confusion_matrix, rs.classification_report])
@pytest.mark.parametrize(
    ("y", "p", "message"),
    [
        ([0, 1], [0.2, 0.9], "y_pred must hold class labels, but holds continuous values.*threshold"),
        (_long_with(0), _long_with(0.5), "y_pred must hold class labels"),
        (_long_with(np.inf), _long_with(np.inf), "y_true must hold class labels"),
        (_long_with(0), _long_with(np.nan), "y_pred must have no missing.*1 of 300,000 rows, first at row 299998"),
        (["a", None], ["a", "b"], "y_true must have no missing"),
        (["0", "1"], [0, 1], "y_true and y_pred must hold labels of one type, but hold text.*numbers"),
        ([0, 1], [[0.8, 0.2], [0.3, 0.7]], "argmax"),
        ([0, 1], [0, 1, 1], "same length"),
        ([], [], "empty"),
    ],
)
def test_bad_labels_are_named(function, y, p, message):
    with pytest.raises(ValueError, match=message):
        function(y, p)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("function", [rs.accuracy_score, rs.hamming_loss, rs.multilabel_confusion_matrix])
@pytest.mark.parametrize(("value", "message"), [(0.7, "threshold"), (2.0, "0 and 1"), (np.nan, "first at row 1")])
def test_bad_indicators_are_named(layout, function, value, message):
    with pytest.raises(ValueError, match=f"y_pred.*{message}"):
        function(layout([[0.0, 1], [1, 0]]), layout([[0, 1], [value, 0]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.confusion_matrix(np.arange(20_000), np.arange(20_000)), "16,384 classes at most.*row ids"),
        (lambda: rs.confusion_matrix([0, 1], [0, 1], labels=[0, 0]), "each class once"),
        (lambda: rs.f1_score([0, 1], [0, 1], average=None, labels=["0"]), "one type"),
        (lambda: rs.f1_score(["a", "b"], ["a", "b"]), r"pos_label=1 is not a valid label.*\['a', 'b'\]"),
        (lambda: rs.f1_score([0, 1], [0, 1], zero_division=2), "zero_division"),
        (lambda: rs.f1_score([0, 1], [0, 1], sample_weight=[2, -1]), "not negative"),
        (lambda: rs.class_likelihood_ratios([0, 1], [0, 1], labels=[0, 2]), "both classes"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def _whole_matrix(y, p):
    return {"accuracy": rs.accuracy_score(y, p), "kappa": rs.cohen_kappa_score(y, p), "mcc": rs.matthews_corrcoef(y, p)}


@reference.for_each_expected("confusion_metrics")
def test_binary_reference_values(case):
    truth, scores = reference.columns(case)
    y, p = truth == case["positive"], scores >= case["args"]["threshold"]
    values = _whole_matrix(y, p) | dict(zip(["tn", "fp", "fn", "tp"], rs.confusion_matrix(y, p).ravel(), strict=True))
    values |= {"balanced_accuracy": rs.balanced_accuracy_score(y, p), "f1": rs.f1_score(y, p)}
    values |= {"sensitivity": rs.recall_score(y, p), "specificity": rs.specificity_score(y, p)}
    assert values | {"ppv": rs.precision_score(y, p), "npv": rs.npv_score(y, p)} == reference.expected(case)


@reference.for_each_expected("multiclass_confusion_metrics")
def test_multiclass_reference_values(case):
    y, scores = reference.columns(case)
    p = scores.idxmax(axis=1)
    assert _whole_matrix(y, p) | {"recall_macro": rs.recall_score(y, p, average="macro")} == reference.expected(case)


def test_wide_sparse_matrices_are_never_made_dense():
    rng, rows, width = np.random.default_rng(0), 200_000, 500_000
    columns = rng.integers(0, width, (2, rows))
    columns[1, ::2] = columns[0, ::2]
    y, p = (sparse.csr_array((np.ones(rows), side, np.arange(rows + 1)), (rows, width)) for side in columns)
    right = (columns[0] == columns[1]).mean()
    assert_close([rs.f1_score(y, p, average=average) for average in ("micro", "samples")], [right, right])
    assert_close(rs.accuracy_score(y, p), right)


def test_a_sparse_entry_outside_its_matrix_is_refused():
    broken = sparse.csr_array(([1], [7], [0, 1]), shape=(1, 2))
    with pytest.raises(ValueError, match=r"indices|index"):  # SciPy's words
        rs.hamming_loss(broken, broken)
