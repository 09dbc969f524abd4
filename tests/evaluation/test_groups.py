import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rocsweep as rs
from tests.support.catalogue import EVERY_METRIC, assert_same_values, of_kind, values
from tests.support.checks import assert_close, quietly
from tests.support.strategies import EVERY_DTYPE, samples, simulated


def _check_against_loop(y, s, w, keys, metrics, **options):
    report = quietly(rs.evaluate, y, s, metrics, by=keys, sample_weight=w, **options)
    present = keys if w is None else keys[w > 0]
    assert report.groups.tolist() == np.unique(present).tolist()
    assert report[metrics[0]].n.tolist() == np.unique(present, return_counts=True)[1].tolist()
    for i, key in enumerate(report.groups):
        rows = keys == key
        alone = values(y[rows], s[rows], metrics, sample_weight=None if w is None else w[rows], **options)
        assert_same_values({metric: report[metric].value[i] for metric in metrics}, alone)


def _keys(data, size):
    names = data.draw(st.sampled_from([[0, 1, 2], [-5, 10**12, 7, 8], ["b", "a", ""], [True, False]]))
    return np.array(data.draw(st.lists(st.sampled_from(names), min_size=size, max_size=size)))


@given(samples(probabilities=True, whole=True), st.booleans(), st.data())
def test_groups_equal_the_loop_over_groups(path, sample, higher, data):
    y, s, w = sample
    _check_against_loop(y, s.round(2), w, _keys(data, len(y)), EVERY_METRIC, higher_is_positive=higher)


@given(samples(EVERY_DTYPE), st.data())
def test_groups_rank_every_dtype(path, sample, data):
    _check_against_loop(*sample, _keys(data, len(sample.y)), of_kind("ranking"), score_type="score")


def test_very_uneven_groups_at_full_size():
    y, p = simulated(300_000)
    keys = np.minimum(np.random.default_rng(0).zipf(1.5, len(y)), 30)
    _check_against_loop(y, p, None, keys, [rs.metric("roc_auc"), rs.metric("ks"), rs.metric("brier")])


def test_a_group_for_every_two_rows():
    y, p = np.tile([0, 1], 200_000), simulated(400_000)[1]
    report = rs.evaluate(y, p, "roc_auc", by=np.arange(400_000) // 2 * 1_000_003)
    np.testing.assert_array_equal(report["roc_auc"].value, p[1::2] > p[::2])


@pytest.mark.parametrize(
    "container", [list, pd.Series, lambda keys: pd.Categorical(keys, ["z", "unused", "m"]), pl.Series]
)
def test_text_and_categorical_keys_come_out_sorted(container):
    report = rs.evaluate([0, 1, 1, 0], [0.1, 0.2, 0.3, 0.4], "roc_auc", by=container(["z", "z", "m", "m"]))
    assert (report.groups.tolist(), report["roc_auc"].value.tolist()) == (["m", "z"], [0, 1])


USERS = [0, 1, 1, 0, 0, 1, 1], [0.1, 0.2, 0.6, 0.7, 0.8, 0.9, 0.5], list("AABBBBC")


@pytest.mark.parametrize(("weighting", "mean"), [("uniform", 3 / 4), ("size", 2 / 3), ("positives", 2 / 3)])
def test_one_class_groups_are_nan_and_left_out_of_the_mean(weighting, mean):
    assert_close(rs.group_auc_score(*USERS, weighting=weighting), mean)
    with pytest.warns(rs.UndefinedMetricWarning, match="1 of 3 groups, first in 'C'") as caught:
        report = rs.evaluate(*USERS[:2], ["roc_auc", "gini"], by=USERS[2])
    assert len(caught) == 1
    assert_close(report["roc_auc"].value, [1, 0.5, None])
    assert_close(report.mean(weighting)["roc_auc"].value, mean)
    assert report.mean(weighting)["roc_auc"].n == 6


def test_no_group_with_both_classes():
    with pytest.warns(rs.UndefinedMetricWarning, match="no group has both"):
        assert np.isnan(rs.group_auc_score([0, 1], [0.1, 0.2], ["a", "b"]))


def test_the_uniform_mean_has_students_interval_or_a_wider_one():
    y, p = simulated(2000)
    report = rs.evaluate(y, p, "roc_auc", by=np.arange(2000) % 12)
    mean = report.mean("uniform", confidence_level=0.9)["roc_auc"]
    low, high = stats.ttest_1samp(report["roc_auc"].value, 0).confidence_interval(0.9)
    assert_close(mean.low, low)
    assert high < mean.high < high + 1e-3  # these twelve values are skewed a little to the right


def test_a_mean_needs_groups():
    with pytest.raises(ValueError, match="Pass by="):
        rs.evaluate([0, 1], [0.1, 0.9]).mean()
