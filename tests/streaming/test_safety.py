"""Nothing is lost or misread: not by a bad batch, a wrong merge, a reused buffer or another thread."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

import rocsweep as rs
from tests.streaming.reports import assert_same_report, fed
from tests.support import strategies
from tests.support.checks import quietly
from tests.support.paths import tuned

KINDS = {
    "confusion": rs.ConfusionCounter,
    "thresholds": lambda **options: rs.ThresholdCounter([0.5], **options),
    "exact": rs.ScoreAccumulator,
    "bounded": lambda **options: rs.ScoreAccumulator(512, **options),
}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
Y, GUESSES = np.array([0, 1, 1, 0]), np.array([0.0, 1.0, 0.0, 0.0])


def value(accumulator, name, **options):
    return np.ravel(quietly(accumulator.evaluate, name, **options)[name].value)[0]


@every_kind
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Y, np.array([1, 1, 1, np.nan])), "first at row 3"),
        ((np.array([1, 1, 1, np.nan]), GUESSES), "y_true must have no missing"),
        ((Y, np.ma.masked_equal(GUESSES, 1)), "missing values"),
        ((Y, GUESSES[:3]), "same length"),
        ((Y, np.zeros((4, 3))), "same columns|one value for each row"),
        ((np.zeros((4, 2)), GUESSES), "not one label for each row"),
        ((np.arange(4) / 3, GUESSES), "continuous"),
        ((["a", "b", "a", "b"], GUESSES), "one type|pos_label"),
        ((Y, GUESSES, [1, 1, 1, -1]), "not negative"),
        ((Y, GUESSES, [1e308, 0, 0, 0]), "must sum to between"),
        ((Y, None), "must be a list"),
    ],
)
def test_a_rejected_batch_changes_nothing(make, arguments, message):
    accumulator = make()
    accumulator.update(Y, GUESSES)
    before = accumulator.to_bytes()
    with pytest.raises((ValueError, TypeError), match=message):
        accumulator.update(*arguments)
    assert accumulator.to_bytes() == before


@pytest.mark.parametrize(
    ("make", "first", "second", "message"),
    [
        (KINDS["exact"], ([0, 1], [0.1, 0.2]), ([-1, 1], [0.1, 0.2]), "two classes"),
        (KINDS["thresholds"], ([0], [0.1]), ([-1], [0.1]), "pos_label must say"),
        (lambda: rs.ScoreAccumulator(pos_label="fraud"), (["ok"], [0.1]), (["Fraud"], [0.9]), "not a valid label"),
        (KINDS["exact"], ([0, 1], [2**60, 2**60 + 1]), ([1], [0.5]), "past 2\\*\\*53"),
        (KINDS["exact"], ([1], [0.5]), ([0, 1], [2**60, 2**60 + 1]), "past 2\\*\\*53"),
        (KINDS["bounded"], (np.arange(99) % 2, np.arange(99)), ([1], [0.5]), "one dtype"),
        (KINDS["exact"], ([0, 1, 2], np.eye(3)), ([3], [[1, 0, 0.0]]), "labels must include|column for each class"),
        (KINDS["exact"], ([0, 1], [0.1, 0.2]), ([0, 1], np.eye(2)), "same columns"),
        (KINDS["exact"], (["a"], pd.DataFrame([[1, 0, 0]], columns=[*"abc"])),
         (["a"], pd.DataFrame([[0, 1, 0]], columns=[*"bac"])), "same classes throughout"),
        (KINDS["confusion"], ([0], [1]), (["a"], ["b"]), "one type"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("merging", [False, True])
def test_batches_that_do_not_go_together(make, first, second, message, merging):
    accumulator, other = make(), make()
    accumulator.update(*first)
    other.update(*second)
    before = copy.copy(accumulator).to_bytes()
    with pytest.raises((ValueError, TypeError), match=message):
        accumulator.merge(other) if merging else accumulator.update(*second)
    assert accumulator.to_bytes() == before


@pytest.mark.parametrize(
    ("mine", "other", "message"),
    [
        (rs.ThresholdCounter([0.1, 0.5]), rs.ThresholdCounter([0.1, 0.6]), r"same thresholds\[1\]"),
        (rs.ThresholdCounter([0.1, 0.5]), rs.ThresholdCounter([0.1]), "number of thresholds"),
        (rs.ScoreAccumulator(), rs.ScoreAccumulator(pos_label=0), "same pos_label"),
        (rs.ScoreAccumulator(), rs.ScoreAccumulator(higher_is_positive=False), "same higher_is_positive"),
        (rs.ScoreAccumulator(), rs.ScoreAccumulator(score_type="logit"), "same score_type"),
        (rs.ScoreAccumulator(threshold=0.2), rs.ScoreAccumulator(), "same threshold"),
        (rs.ConfusionCounter([0, 1]), rs.ConfusionCounter([1, 0]), "same labels"),
        (rs.ConfusionCounter(), rs.ScoreAccumulator(), "must be a ConfusionCounter"),
    ],
)
def test_a_merge_of_other_options_is_rejected(mine, other, message):
    mine.update(Y, GUESSES)
    other.update(Y, GUESSES)
    with pytest.raises((ValueError, TypeError), match=message):
        mine.merge(other)
    assert (mine.n, other.n, value(mine, "tp")) == (4, 4, 1)


@every_kind
def test_results_are_never_stale_and_never_change_afterwards(make):
    accumulator = make()
    with pytest.warns(rs.UndefinedMetricWarning):
        assert np.isnan(accumulator.evaluate("recall", confidence_level=0.95)["recall"].value)
    accumulator.update([], [])
    accumulator.update([1], [1.0])
    first, twin = accumulator.evaluate("recall"), copy.copy(accumulator)
    accumulator.update(np.array([1]), np.array([0.0]))
    assert (first["recall"].value, value(twin, "recall"), value(accumulator, "recall")) == (1, 1, 0.5)
    assert accumulator.merge(accumulator).n == 4
    accumulator.reset()
    assert (accumulator.n, value(accumulator, "tp")) == (0, 0)


@every_kind
def test_threads_may_update_evaluate_and_merge_at_once(make):
    shared, other = make(), make()

    def work(number):
        for _ in range(60):
            shared.update(Y, GUESSES, np.ones(4) if number == 0 else None)
            shared.merge(make()), other.merge(make())
        return value(shared, "tp")

    with tuned(BLOCK_ROWS=16), ThreadPoolExecutor(4) as pool:
        assert min(pool.map(work, range(4))) >= 60
    assert (shared.n, value(shared, "tp"), value(shared, "tn")) == (960, 240, 480)


@pytest.mark.parametrize("make", list(KINDS.values())[1:], ids=list(KINDS)[1:])
@pytest.mark.parametrize(
    "contain",
    [
        list,
        pd.Series,
        pl.Series,
        torch.tensor,
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x.astype(x.dtype.newbyteorder()),
    ],
)
def test_containers_and_missing_values(make, contain):
    y, p = strategies.simulated(60)
    p[[3, 40]] = np.nan
    accumulator = make(missing="drop")
    for part in np.split(np.arange(60), 6):
        accumulator.update(contain(y[part]), contain(p[part]))
    assert (accumulator.n, accumulator.evaluate("tp").dropped) == (58, 2)
    assert value(accumulator, "tp") == np.sum(y & (p >= 0.5))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_narrow_score_passes_the_threshold_that_it_was_rounded_from(dtype):
    y, scores = torch.tensor([1, 0] * 3), torch.tensor([0.7, 0.1] * 3, dtype=dtype, requires_grad=True)
    assert value(fed(rs.ThresholdCounter([0.7]), 2, y, scores), "tp") == 3
    assert_same_report(
        fed(rs.ScoreAccumulator(threshold=0.7), 2, y, scores).evaluate(), rs.evaluate(y, scores, threshold=0.7)
    )


def test_logits_are_not_guessed_batch_by_batch():
    report = fed(rs.ScoreAccumulator(), 2, np.array([0, 1, 0, 1]), np.array([0.8, 0.9, -1, 1.2])).evaluate()
    assert (report["roc_auc"].value, report.score_type) == (1, "score")
    with pytest.raises(ValueError, match=r"probabilities in \[0, 1\]"):
        fed(rs.ScoreAccumulator(score_type="probability"), 2, np.array([0, 1, 0, 1]), np.array([0.8, 0.9, -1, 1.2]))


def test_shards_are_pooled_and_not_averaged():
    shards = [fed(rs.ScoreAccumulator(), 2, *shard) for shard in (([], []), ([0, 1], [0.1, 0.2]), ([0, 1], [0.8, 0.9]))]
    assert value(shards[0].merge(shards[1]).merge(shards[2]), "roc_auc") == 0.75


def test_scores_of_several_dtypes_rank_as_one_array():
    parts = [
        np.array([0, 1]),
        np.array([0.25, 0.75], np.float16),
        np.array([0.3, 0.2], np.float32),
        np.array([0.6, 0.3]),
    ]
    accumulator = rs.ScoreAccumulator()
    for scores in parts:
        accumulator.update([0, 1], scores)
    assert_same_report(accumulator.evaluate(), rs.evaluate([0, 1] * 4, np.concatenate(parts)))


@every_kind
def test_small_weights_are_not_lost_beside_a_large_one(make):
    accumulator = make()
    accumulator.update([1], [1.0], [2.0**53])
    for _ in range(200):
        accumulator.update([1], [1.0], [1.0])
        accumulator = make().merge(accumulator)
    assert value(accumulator, "tp") == 2.0**53 + 200


def test_fixed_labels_keep_their_order_and_admit_no_other():
    counter = rs.ConfusionCounter([2, 0, 1])
    counter.update(np.array([2, 2, 0]), np.array([2, 1, 0]))
    with pytest.raises(ValueError, match=r"lacks \[3\]"):
        counter.update(np.array([0, 3]), np.array([0, 0]))
    assert (counter.labels.tolist(), counter.matrix.tolist()) == ([2, 0, 1], [[1, 0, 1], [0, 1, 0], [0, 0, 0]])


@pytest.mark.parametrize(("frame", "names"), [(pd.DataFrame, [2, 0, 1]), (pl.DataFrame, ["2", "0", "1"])])
def test_column_names_give_the_classes_before_all_are_seen(frame, names):
    accumulator = rs.ScoreAccumulator()
    accumulator.update([0, 1], frame(dict(zip(names, [[0.1, 0.1], [0.8, 0.2], [0.1, 0.7]], strict=True))))
    assert value(accumulator, "accuracy") == 1


@every_kind
def test_what_needs_the_rows_is_refused_with_the_reason(make):
    for options in ({"cluster": [1, 2]}, {"by": [1, 2]}, {"multi_class": "ovo"}):
        with pytest.raises(ValueError, match="needs the rows themselves"):
            make().evaluate(**options)
    with pytest.raises(TypeError, match="give it when making the accumulator"):
        make().evaluate(score_type="logit")


def test_a_threshold_counter_has_only_its_thresholds():
    with pytest.raises(ValueError, match="Use a ScoreAccumulator"):
        rs.ThresholdCounter([0.5]).evaluate("roc_auc")
    with pytest.raises(ValueError, match="must be one of this counter's"):
        rs.ThresholdCounter([0.5]).evaluate(threshold=0.4)
