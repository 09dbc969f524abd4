from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import rocsweep as rs
from tests.naive import classes as naive_classes
from tests.naive import ranking as naive
from tests.sklearn_api.strategies import indicator_pairs, score_tables
from tests.support import reference
from tests.support.checks import assert_close, quietly
from tests.support.strategies import scores


def _averaged(area, marks, table, w, average):
    if average == "micro":
        return area(naive.rows(marks.ravel(), table.ravel(), None if w is None else w.repeat(table.shape[1])))
    if average == "samples":
        values = [area(naive.rows(y, s)) for y, s in zip(marks, table, strict=True)]
        return naive_classes.mean(values, naive_classes.exact_weights(w, len(marks)))
    columns = [naive.rows(y, s, w) for y, s in zip(marks.T, table.T, strict=True)]
    values = [area(data) for data in columns]
    shares = [naive.totals(data)[0] if average == "weighted" else 1 for data in columns]
    return values if average is None else naive_classes.mean(values, shares)


@given(score_tables(), st.sampled_from([None, "micro", "macro", "weighted"]))
def test_one_against_the_rest_matches_the_definitions(path, sample, average):
    y, table, w = sample
    labels = list(range(table.shape[1]))
    marks, options = y[:, None] == labels, {"average": average, "sample_weight": w}
    value = quietly(rs.roc_auc_score, y, table, multi_class="ovr", labels=labels, **options)
    assert_close(value, _averaged(naive.roc_auc, marks, table, w, average))
    if marks.any(axis=0).all():
        value = quietly(rs.average_precision_score, y.astype(str), table, **options)
        assert_close(value, _averaged(naive.average_precision, marks, table, w, average))


@given(indicator_pairs(), st.sampled_from([None, "micro", "macro", "weighted", "samples"]), st.data())
def test_multilabel_areas_match_the_definitions(path, pair, average, data):
    y, _, w, _ = pair
    table, options = data.draw(scores(y.size)).reshape(y.shape), {"average": average, "sample_weight": w}
    assert_close(quietly(rs.roc_auc_score, y, table, **options), _averaged(naive.roc_auc, y, table, w, average))
    value = quietly(rs.roc_auc_score, 2 * y - 1, table, max_fpr=0.5, **options)
    assert_close(value, _averaged(lambda d: naive.partial_auc(d, (0, 0.5), None, True), y, table, w, average))
    value = quietly(rs.average_precision_score, sparse.csr_array(y), table, **options)
    assert_close(value, _averaged(naive.average_precision, y, table, w, average))


@given(score_tables(), st.sampled_from(["macro", "weighted"]))
def test_one_against_one_matches_the_definition(path, sample, average):
    y, table, _ = sample
    values, shares = [], []
    for a, b in permutations(set(y.tolist()), 2):
        both = (y == a) | (y == b)
        values.append(naive.roc_auc(naive.rows(y[both] == a, table[both, a])))
        shares.append(int(both.sum()) if average == "weighted" else 1)
    value = quietly(rs.roc_auc_score, y, table, multi_class="ovo", average=average, labels=range(table.shape[1]))
    assert_close(value, naive_classes.mean(values, shares))


@given(score_tables(), st.integers(1, 5))
def test_top_k_matches_the_definition(path, sample, k):
    y, table, w = sample
    value = quietly(rs.top_k_accuracy_score, y, table, k=k, sample_weight=w, labels=range(table.shape[1]))
    assert_close(value, naive_classes.top_k(y.tolist(), table.tolist(), w, k))


def test_top_k_of_one_column_asks_for_the_positive_class():
    y, s = ["fraud", "ok", "ok"], [0.9, 0.2, 0.7]
    with pytest.raises(ValueError, match="pos_label must say"):
        rs.top_k_accuracy_score(y, s, k=1)
    assert rs.top_k_accuracy_score(y, s, k=1, pos_label="fraud") == 2 / 3


def test_an_absent_class_gives_one_warning_that_names_its_column():
    with pytest.warns(rs.UndefinedMetricWarning, match=r"columns \[2\] because there are no positives") as caught:
        value = rs.roc_auc_score([0, 1], np.eye(3)[:2], multi_class="ovr", labels=[0, 1, 2])
    assert np.isnan(value)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda y, s: rs.roc_auc_score(y, s, multi_class="ovr"),
        lambda y, s: rs.roc_auc_score(y, s, multi_class="ovr", average="micro"),
        lambda y, s: rs.roc_auc_score(y, s, multi_class="ovo"),
        rs.average_precision_score,
        rs.top_k_accuracy_score,
    ],
)
def test_a_missing_score_is_reported_by_its_row(path, function):
    with pytest.raises(ValueError, match=r"y_score must have no missing.*1 of 3 rows, first at row 1"):
        function([0, 1, 2], [[1, 0, 0], [0, 1, np.nan], [0, 0, 1]])


@reference.for_each_expected("multiclass_auc")
def test_reference_values(case):
    y, table = reference.columns(case)
    multi_class, average = case["args"]["method"].replace("hand_till", "ovo_macro").split("_")
    value = rs.roc_auc_score(y, table.sort_index(axis=1), multi_class=multi_class, average=average)
    assert value == reference.expected(case)
