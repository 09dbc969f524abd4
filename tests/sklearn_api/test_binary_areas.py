import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import rocsweep as rs
from tests.naive import ranking as naive
from tests.support import reference
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned
from tests.support.strategies import EVERY_DTYPE, samples, simulated


@given(samples(EVERY_DTYPE) | samples())
def test_areas_match_the_definitions(path, sample):
    y, s, w = sample
    data = naive.rows(*sample)
    assert_close(quietly(rs.roc_auc_score, y, s, sample_weight=w), naive.roc_auc(data))
    assert_close(quietly(rs.average_precision_score, y, s, sample_weight=w), naive.average_precision(data))


@given(samples(), st.sampled_from([0.01, 0.1, 0.25, 0.5, 0.9, 1]))
def test_max_fpr_is_the_standardized_partial_area(path, sample, max_fpr):
    value = quietly(rs.roc_auc_score, sample.y, sample.s, sample_weight=sample.w, max_fpr=max_fpr)
    assert_close(value, naive.partial_auc(naive.rows(*sample), fpr=(0, max_fpr), standardized=True))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3), st.integers(0, 5)), min_size=2, max_size=60))
def test_scores_that_collide_in_shortened_keys_keep_their_order(path, triples):
    y, coarse, fine = np.array(triples).T
    s = (coarse << 60) + (coarse == 1) * (fine << 31) + fine
    for w in (None, np.arange(len(y)) + 1.0):
        data = naive.rows(y, s, w)
        assert_close(quietly(rs.roc_auc_score, y, s, sample_weight=w), naive.roc_auc(data))
        assert_close(quietly(rs.average_precision_score, y, s, sample_weight=w), naive.average_precision(data))


def _rank_auc(y, s):
    positives = int(y.sum())
    return (rankdata(s)[y == 1].sum() - positives * (positives + 1) / 2) / (positives * (len(y) - positives))


def _shaped(shape, p, rng):
    return {
        "probabilities": lambda: p,
        "float32": lambda: p.astype(np.float32),
        "float32 widened": lambda: p.astype(np.float32).astype(np.float64),
        "logits": lambda: np.log(p / (1 - p)),
        "sorted": lambda: np.sort(p),
        "101 values": lambda: p.round(2),
        "100,000 values": lambda: p.round(5),
        "mostly zero": lambda: np.where(rng.random(len(p)) < 0.97, 0.0, p),
        "a few negative": lambda: p - 0.01,
        "crowded at both ends": lambda: 1 / (1 + (1 / p - 1) ** 15),
        "neighbours and outliers": lambda: np.where(p > 0.9, 1e300, 1 + np.floor(p * 1e5) * 2.0**-52),
        "huge integers": lambda: (p * 1000).astype(np.uint64) + np.uint64(2**63 - 300),
    }[shape]()


@pytest.mark.parametrize(
    "shape",
    [
        *("probabilities", "float32", "float32 widened", "logits", "sorted", "101 values", "100,000 values"),
        *(
            "mostly zero",
            "a few negative",
            "crowded at both ends",
            "neighbours and outliers",
            "huge integers",
        ),
    ],
)
@pytest.mark.parametrize("rows", [30_000, 400_000])
def test_full_size_paths_match_the_rank_sum(shape, rows):
    y, p = simulated(rows)
    s = _shaped(shape, p, np.random.default_rng(1))
    order = np.unique(s, return_inverse=True)[1]
    positives, exact = y.sum(), _rank_auc(y, order)
    hits, everyone = np.bincount(order, y)[::-1], np.bincount(order)[::-1]
    precision = (hits * hits.cumsum() / everyone.cumsum()).sum() / positives
    assert rs.roc_auc_score(y, s) == exact
    assert_close(rs.average_precision_score(y, s), precision)
    assert_close(rs.roc_auc_score(y, s, sample_weight=np.full(rows, 0.1)), exact)
    assert_close(rs.average_precision_score(y, s, sample_weight=np.full(rows, 0.1)), precision)


def test_counting_gives_way_when_the_sample_missed_the_variety():
    y, p = simulated(300_000)
    s = np.where(p > 0.5, p, 0.0)
    with tuned(MAX_HASHED=64), pytest.MonkeyPatch.context() as patch:
        patch.setattr("rocsweep.sorting.ranges.sorted_sample", lambda *_: np.zeros(64, np.int64))
        misled = rs.roc_auc_score(y, s)
    assert misled == rs.roc_auc_score(y, s)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", ["logits", "mostly zero"])
def test_unweighted_auc_needs_little_more_memory_than_the_scores(dtype, shape):
    y, p = simulated(3_000_000)
    s = _shaped(shape, p, np.random.default_rng(1)).astype(dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCSWEEP_NUM_THREADS", "2")
        rs.roc_auc_score(y, s)
        tracemalloc.start()
        rs.roc_auc_score(y, s)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak <= 1.25 * s.nbytes


@pytest.mark.parametrize(
    ("y", "s", "options", "auc"),
    [
        ([1, 0, 1], [0.9, 0.5, 0.1], {"sample_weight": np.float32([2**24, 1, 1])}, 2**24 / (2**24 + 1)),
        ([1, 1, 0, 0], [1, 0, 1, 0], {"sample_weight": np.array([3, 1, 1, 3]) * 10**12}, 3 / 4),
        ([1, 1, 0, 0], [1, 0, 1, 0], {"sample_weight": np.array([3, 1, 1, 3]) * 1e99}, 3 / 4),
        ([1, 1, 0, 0], [1, 0, 1, 0], {"sample_weight": np.array([3, 1, 1, 3]) * 1e-99}, 3 / 4),
        ([0, 0, 1, 1], np.float32([30, 31, 32, 33]), {}, 1),
        ([0, 1, 0], [1e-12, 3e-12, 2e-12], {}, 1),
        ([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], {}, 7 / 12),
        ([1, 0], [0.0, -0.0], {}, 1 / 2),
        ([0, 1, 0, 1], [-np.inf, 0.3, np.inf, np.inf], {}, 5 / 8),
        (["fraud", "ok", "fraud", "ok"], [0.9, 0.2, 0.7, 0.1], {"pos_label": "fraud"}, 1),
        ([0, 0, 1, 1], [0.9, 0.6, 0.7, 0.1], {}, 1 / 4),
        ([0, 1], [2**53, 2**53 + 1], {}, 1),
        ([-1, 1, -1], [0.1, 0.2, 0.3], {}, 1 / 2),
    ],
)
def test_inputs_that_libraries_get_wrong(path, y, s, options, auc):
    assert rs.roc_auc_score(y, s, **options) == pytest.approx(auc, rel=1e-15)
    assert rs.roc_auc_score(np.array(y), np.array(s), **options) == pytest.approx(auc, rel=1e-15)


def test_ties_do_not_follow_row_order(path):
    for rows in itertools.permutations(zip([1, 0, 0, 1, 0], [0.7, 0.7, 0.2, 0.2, 0.1], strict=True)):
        y, s = np.array(rows).T
        assert rs.roc_auc_score(y, s) == 2 / 3
        assert rs.average_precision_score(y, s) == 1 / 2


def test_a_constant_model_has_the_prevalence_as_its_average_precision():
    assert rs.average_precision_score([1] + [0] * 9, [0.5] * 10) == 1 / 10


@pytest.mark.parametrize(
    ("function", "label", "reason"),
    [
        ("roc_auc_score", 0, "no positives"),
        ("roc_auc_score", 1, "no negatives"),
        ("average_precision_score", 0, "no positives"),
    ],
)
def test_one_class_gives_nan_and_one_warning_at_the_caller(function, label, reason):
    with pytest.warns(rs.UndefinedMetricWarning, match=reason) as caught:
        assert np.isnan(getattr(rs, function)(np.full(3, label), np.array([0.2, 0.5, 0.6])))
    assert [warning.filename for warning in caught] == [__file__]


@reference.for_each_expected("auc", "average_precision")
def test_reference_values(case):
    function = rs.roc_auc_score if case["quantity"] == "auc" else rs.average_precision_score
    assert function(*reference.columns(case), pos_label=case["positive"]) == reference.expected(case)


@pytest.mark.parametrize("tied", [255, 256, 257, 512])
def test_a_tie_too_large_for_its_bin_is_still_counted(tied):
    y, p = simulated(100_000)
    s = 1 + p
    y[1 : tied + 1], s[1 : tied + 1] = 1, 1.5
    assert rs.roc_auc_score(y, s) == _rank_auc(y, s)


def test_more_pairs_than_a_lane_can_count():
    y, p = simulated(300_000, positive_rate=0.5, separation=2)
    s = rankdata(p, "ordinal").astype(np.int64) << 8
    s[0] = 1 << 33  # the rest now fill a part of one lane
    with tuned(ONE_RANGE_ROWS=len(y)):
        assert rs.roc_auc_score(y, s) == _rank_auc(y, s)


@pytest.mark.parametrize("packed_bits", [56, 0])
def test_many_collisions_within_groups_are_sorted_again(packed_bits):
    y, p = simulated(5000)
    s, groups = np.where(p > 0.8, 1e300 * (p - 0.85), 1 + np.floor(p * 1e3) * 2.0**-52), np.arange(5000) % 2
    with tuned(MAX_PACKED_BITS=packed_bits):
        by_group = rs.evaluate(y, s, "roc_auc", by=groups)["roc_auc"].value
    assert_close(by_group, [rs.roc_auc_score(y[g::2], rankdata(s[g::2])) for g in (0, 1)])
