"""What must hold of every metric in the catalogue."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from tests.support.catalogue import EVERY_METRIC, assert_same_values, of_kind, values
from tests.support.strategies import samples, simulated

OF_ORDER = of_kind("ranking", "operating point", "top of the list")


def rounded(**options):
    """Multiples of 1/64, so that 1 - p is exact and no fit is ill-conditioned."""
    return samples(probabilities=True, **options).map(lambda sample: sample._replace(s=(sample.s * 64).round() / 64))


@given(rounded(whole=True), st.randoms())
def test_row_order_does_not_matter(path, sample, random):
    y, s, w = sample
    order = random.sample(range(len(y)), len(y))
    shuffled = values(y[order], s[order], sample_weight=None if w is None else w[order])
    assert_same_values(shuffled, values(y, s, sample_weight=w))


@given(rounded(weighted=True, whole=True))
def test_whole_weights_and_counts_are_repetition(path, sample):
    y, s, w = sample
    repeated = values(y.repeat(w), s.repeat(w))
    assert_same_values(values(y, s, sample_weight=w), repeated)
    assert_same_values(values(y, s, counts=w), repeated)
    assert_same_values(values(y, s, counts=2 * w, sample_weight=np.full(len(y), 0.5)), repeated)


@given(rounded(weighted=True), st.sampled_from([2.0**-300, 0.5, 2.0**300]))
def test_the_unit_of_the_weights_does_not_matter_to_rates(sample, unit):
    rates = [m for m in EVERY_METRIC if not m.definition.scales_with_n and m.definition.kind != "top of the list"]
    y, s, w = sample
    assert_same_values(values(y, s, rates, sample_weight=w * unit), values(y, s, rates, sample_weight=w))


@given(samples(whole=True))
def test_ranking_sees_only_the_order(path, sample):
    y, s, w = sample
    ranks = np.unique(s, return_inverse=True)[1] * 7 - 3
    assert_same_values(values(y, ranks, OF_ORDER, sample_weight=w), values(y, s, OF_ORDER, sample_weight=w))


@given(rounded(whole=True))
def test_scores_of_the_other_class_give_the_same_values(path, sample):
    y, s, w = sample
    mirrored = values(1 - y, 1 - s, sample_weight=w, pos_label=0, higher_is_positive=False, threshold=0.75)
    assert_same_values(mirrored, values(y, s, sample_weight=w, threshold=0.25))


@given(rounded())
def test_values_lie_in_their_range(sample):
    for metric, value in values(sample.y, sample.s, sample_weight=sample.w).items():
        low, high = metric.definition.range
        assert np.isnan(value) or low - 1e-12 <= value <= high + 1e-12, metric


@given(rounded(whole=True))
def test_a_metric_does_not_depend_on_its_company(path, sample):
    together = values(sample.y, sample.s, sample_weight=sample.w)
    for metric in EVERY_METRIC[:: 1 if path == "default" else 4]:
        assert_same_values(values(sample.y, sample.s, [metric], sample_weight=sample.w), together)


def test_a_better_model_moves_each_metric_in_its_better_direction():
    worse, better = (values(*simulated(20_000, positive_rate=0.5, separation=separation)) for separation in (0.7, 3))
    for metric in EVERY_METRIC:
        sign = {"higher": 1, "lower": -1, "neither": 0}[metric.definition.better]
        if sign and metric.name not in (
            "ece",
            "ici",
            "e50",
            "e90",
            "emax",
            "miscalibration",
        ):  # both models are calibrated
            assert sign * better[metric] >= sign * worse[metric], metric


@pytest.mark.parametrize("weighted", [False, True])
def test_the_bits_do_not_depend_on_the_threads(monkeypatch, weighted):
    y, p = simulated(300_000)
    w = np.random.default_rng(0).random(len(y)) if weighted else None
    results = []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("ROCSWEEP_NUM_THREADS", threads)
        results.append([rs.evaluate(y, scores, sample_weight=w) for scores in (p, p.round(2))])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("weighted", [False, True])
def test_a_metric_alone_has_its_value_among_others(path, weighted):
    """Alone, it reads the score ranges as they are sorted. Beside others, the tally is kept."""
    y, p = simulated(60)
    options = {"sample_weight": np.arange(60) % 4 / 2 if weighted else None}
    together = values(y, p.round(2), EVERY_METRIC, **options)
    assert_same_values({one: values(y, p.round(2), [one], **options)[one] for one in EVERY_METRIC}, together)
