"""Any split into batches, in any order, merged in any tree and saved at any point, gives the batch answer."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import rocsweep as rs
from tests.naive import ranking as naive
from tests.streaming.reports import assert_same_report, fed
from tests.support import strategies
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned

THRESHOLDS = [0.7, 0.0, 0.25, 1.0, 0.25]
CELLS = ["tp", "fp", "fn", "tn"]


class Stream:
    """One accumulator of each kind, and the rows that they have all been given."""

    def __init__(self):
        self.rows = []
        self.all = [
            rs.ScoreAccumulator(),
            rs.ScoreAccumulator(256),
            rs.ThresholdCounter(THRESHOLDS),
            rs.ConfusionCounter(),
        ]

    def update(self, y, s, w):
        for accumulator in self.all[:3]:
            accumulator.update(y, s, w)
        self.all[3].update(y, (3 * s).astype(int), w)

    def check(self):
        exact, bounded, at_thresholds, confusion = self.all
        y, s, w = (np.concatenate([part[i] for part in self.rows]) for i in range(3))
        data = naive.rows(y, s, w)
        assert [accumulator.n for accumulator in self.all] == [len(data)] * 4
        areas = {"roc_auc": naive.roc_auc(data), "average_precision": naive.average_precision(data)}
        report, coarse = quietly(exact.evaluate), quietly(bounded.evaluate)
        assert_same_report(report, quietly(rs.evaluate, y, s, sample_weight=w))
        for name, area in areas.items():
            assert_close(report[name].value, area)
            low, high = coarse[name].bounds
            assert np.isnan([low, high]).all() if area is None else low - 1e-15 <= area <= high + 1e-15
        for name in report.keys() - areas.keys():
            assert_close(coarse[name].value, report[name].value)
        assert bounded.nbytes <= 256
        table = at_thresholds.table(CELLS)
        assert_close(np.transpose([table[name] for name in CELLS]), [naive.cells(data, t) for t in THRESHOLDS])
        labels, guesses = confusion.labels, (3 * s).astype(int)
        assert labels.tolist() == sorted({*y, *guesses})
        assert_close(confusion.matrix, [[w[(y == a) & (guesses == b)].sum() for b in labels] for a in labels])


class Streams(RuleBasedStateMachine):
    streams = Bundle("streams")

    @initialize(target=streams)
    def first(self):
        return Stream()

    @rule(target=streams, sample=strategies.samples(probabilities=True, weighted=False))
    def another(self, sample):
        stream = Stream()
        self.update(stream, sample)
        return stream

    @rule(stream=streams, sample=strategies.samples(probabilities=True, max_size=16))
    def update(self, stream, sample):
        y, s, w = sample
        stream.rows.append((y.copy(), s.copy(), np.ones(len(y)) if w is None else w.copy()))
        stream.update(y, s, w)
        for buffer in (y, s) if w is None else sample:
            buffer.fill(1)  # the caller's to reuse

    @rule(stream=streams, y=st.sampled_from([[0, 1, 1], [0, 1, np.nan]]), s=st.sampled_from([[0, 1], [1, 0, np.nan]]))
    def reject(self, stream, y, s):
        for accumulator in stream.all:
            with pytest.raises(ValueError, match=r"missing values|same length"):
                accumulator.update(np.array(y), np.array(s, float))

    @rule(stream=streams, other=streams)
    def merge(self, stream, other):
        if len(stream.rows) + len(other.rows) <= 6:
            stream.rows = stream.rows + other.rows
            stream.all = [mine.merge(theirs) for mine, theirs in zip(stream.all, other.all, strict=True)]

    @rule(stream=streams)
    def save_and_load(self, stream):
        stream.all = [rs.load(accumulator.to_bytes()) for accumulator in stream.all]

    @rule(stream=streams)
    def pickle(self, stream):
        stream.all = pickle.loads(pickle.dumps(stream.all))

    @rule(stream=streams)
    def evaluate(self, stream):
        if stream.rows:
            stream.check()

    @rule(stream=streams, other=streams)
    def merge_and_evaluate(self, stream, other):
        self.merge(stream, other)
        self.evaluate(stream)
        self.evaluate(other)


@pytest.mark.parametrize("limits", [{}, {"BLOCK_ROWS": 5}], ids=["default", "tiny buffers"])
def test_any_history_gives_the_batch_answer(limits):
    with tuned(**limits):
        run_state_machine_as_test(Streams, settings=settings(stateful_step_count=14))


@given(strategies.samples(dtypes=strategies.EVERY_DTYPE), st.booleans(), st.integers(1, 9))
def test_every_dtype_and_direction(sample, higher, size):
    y, s, w = sample
    shared = {"higher_is_positive": higher, "score_type": "score"}
    threshold = s[0].item() if np.isfinite(s[0]) else 0
    expected = quietly(rs.evaluate, y, s, sample_weight=w, threshold=threshold, **shared)
    assert_same_report(
        quietly(fed(rs.ScoreAccumulator(threshold=threshold, **shared), size, y, s, w).evaluate), expected
    )
    counter = fed(rs.ThresholdCounter([threshold], **shared), size, y, s, w)
    for name, estimate in quietly(counter.evaluate, threshold=threshold).items():
        assert_close(estimate.value, expected[name].value)


@pytest.mark.parametrize("weighting", ["none", "sample_weight", "counts", "both"])
def test_every_metric(weighting):
    y, p = strategies.simulated(400)
    rng, p = np.random.default_rng(1), p.round(2)
    w = rng.random(400) if weighting in ("sample_weight", "both") else None
    counts = rng.integers(0, 4, 400) if weighting in ("counts", "both") else None
    expected = rs.evaluate(y, p, EVERY_METRIC, sample_weight=w, counts=counts)
    assert_same_report(fed(rs.ScoreAccumulator(), 37, y, p, w, counts).evaluate(EVERY_METRIC), expected, 1e-9)


@pytest.mark.parametrize("score_type", ["auto", "logit"])
@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2], [1, 2, 3, 4], ["ant", "bee", "cat"]], ids=str)
def test_a_column_for_each_class_with_classes_that_come_late(classes, average, score_type):
    rng = np.random.default_rng(0)
    codes = np.sort(rng.integers(0, len(classes), 150))[::-1]
    logits = (rng.normal(size=(150, len(classes))) + np.eye(len(classes))[codes]).astype(np.float32)
    scores = logits if score_type == "logit" else np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    y, w = np.array(classes)[codes], rng.integers(0, 3, 150) / 2
    metrics = [metric for metric in EVERY_METRIC if not metric.definition.uses_risk]
    metrics = [metric for metric in metrics if y.dtype.kind != "U" or "weights" not in dict(metric.parameters)]
    expected = rs.evaluate(y, scores, metrics, sample_weight=w, average=average, score_type=score_type)
    whole = rs.ScoreAccumulator(score_type=score_type)
    for part in np.array_split(np.arange(150), 6):
        shard = fed(rs.ScoreAccumulator(score_type=score_type), 11, y[part], scores[part], w[part])
        whole.merge(rs.load(shard.to_bytes()))
    assert_same_report(whole.evaluate(metrics, average=average), expected, 1e-9)
    stream = fed(rs.ScoreAccumulator(score_type=score_type), 11, y, scores, w)
    assert_same_report(stream.evaluate(metrics, average=average), expected, 1e-9)


@pytest.mark.parametrize("options", [{}, {"average": "weighted"}, {"pos_label": {"ant", "cat"}}], ids=str)
def test_confusion_counts_give_the_batch_report(options):
    y, guesses = np.random.default_rng(0).choice(["cat", "ant", "bee", "dog"], (2, 90))
    expected = rs.evaluate(y, guesses, score_type="label", **options)
    order = np.argsort(y)[::-1]
    assert_same_report(fed(rs.ConfusionCounter(), 2, y[order], guesses[order]).evaluate(**options), expected)


@pytest.mark.parametrize("thresholds", [np.linspace(0, 1, 200), np.geomspace(1e-9, 1, 77), [-np.inf, 0.3, np.inf]])
@pytest.mark.parametrize("higher", [True, False])
def test_many_thresholds_give_the_batch_table(thresholds, higher):
    y, p = strategies.simulated(3000)
    p = np.concatenate([np.resize(thresholds, 500), p[500:] ** 9])
    table = fed(rs.ThresholdCounter(thresholds, higher_is_positive=higher), 700, y, p).table()
    expected = rs.threshold_table(y, p, thresholds=thresholds, higher_is_positive=higher)
    np.testing.assert_equal(table.to_dict(), expected.to_dict())


def test_long_streams_pass_through_every_buffer():
    y, p = strategies.simulated(30_000)
    with tuned(BLOCK_ROWS=256):
        for scores in (p, p.round(2), p.astype(np.float16)):
            assert_same_report(fed(rs.ScoreAccumulator(), 100, y, scores).evaluate(), rs.evaluate(y, scores))
