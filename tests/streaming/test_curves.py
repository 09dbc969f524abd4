"""An accumulator in place of the labels and the scores."""

import re

import numpy as np
import pytest

import rocsweep as rs
from tests.streaming.reports import fed
from tests.streaming.test_shapes import made
from tests.support.checks import assert_close
from tests.support.strategies import simulated


def parts(found, expected):
    assert isinstance(found, dict) == isinstance(expected, dict)
    if not isinstance(expected, dict):
        return [(found, expected)]
    assert list(found) == list(expected)
    return zip(found.values(), expected.values(), strict=True)


@pytest.mark.parametrize("shape", ["vector", "masks", "labels"])
@pytest.mark.parametrize("by", [None, np.arange(200) % 2])
@pytest.mark.parametrize("weights", [None, np.linspace(1, 3, 200)])
def test_tables_and_best_thresholds_are_those_of_the_rows(shape, by, weights):
    y, scores, options = made(shape, 200)
    accumulator, rows = (
        fed(rs.ScoreAccumulator(**options), 30, y, scores, weights, by=by),
        {"by": by, "sample_weight": weights},
    )
    for found, expected in parts(
        rs.threshold_table(accumulator, ["tp", "npv"]), rs.threshold_table(y, scores, ["tp", "npv"], **rows, **options)
    ):
        for name in ("tp", "npv"):
            assert_close(found[name], expected[name])
            assert found[name].dtype == expected[name].dtype
        assert_close(found.thresholds, expected.thresholds)
    for found, expected in parts(
        rs.best_threshold(accumulator, "f1"), rs.best_threshold(y, scores, "f1", **rows, **options)
    ):
        assert_close([found.threshold, found["f1"]], [expected.threshold, expected["f1"]])


@pytest.mark.parametrize("shape", ["vector", "classes", "labels"])
def test_a_band_is_that_of_the_rows(shape):
    y, scores, options = made(shape, 600)
    accumulator, drawing = fed(rs.ScoreAccumulator(**options), 70, y, scores), {"grid": [0.2, 0.5], "rng": 0}
    for found, expected in parts(
        rs.curve_band(accumulator, "roc", **drawing), rs.curve_band(y, scores, "roc", **drawing, **options)
    ):
        assert_close(found.y, expected.y)
        np.testing.assert_allclose([found.low, found.high], [expected.low, expected.high], atol=0.025)


@pytest.mark.parametrize("shape", ["vector", "classes"])
@pytest.mark.parametrize("plot", ["roc", "pr", "calibration", "confusion"])
def test_a_plot_is_that_of_the_rows(shape, plot):
    figure = pytest.importorskip("matplotlib.figure")
    y, scores, options = made(shape, 200)
    draw, accumulator = getattr(rs.plot, plot), fed(rs.ScoreAccumulator(**options), 30, y, scores)
    found, expected = (
        draw(accumulator, ax=figure.Figure().subplots()),
        draw(y, scores, ax=figure.Figure().subplots(), **options),
    )
    assert [text.get_text() for text in found.texts] == [text.get_text() for text in expected.texts]
    assert found.lines or found.texts
    for line, same in zip(found.lines, expected.lines, strict=True):
        assert line.get_label() == same.get_label()
        assert_close(line.get_xydata(), same.get_xydata())


@pytest.mark.parametrize("weights", [None, np.linspace(1, 3, 5000)])
def test_coarsened_scores_say_how_far_off_a_rate_can_be(weights):
    (y, p), cuts = simulated(5000), np.linspace(0, 1, 500)
    with pytest.warns(UserWarning, match="coarsened") as caught:
        found = rs.threshold_table(fed(rs.ScoreAccumulator(4000), 300, y, p, weights), ["tpr", "fpr"], thresholds=cuts)
    stated = float(re.search(r"up to ([\d.]+)%", str(caught[0].message))[1]) / 100
    exact = rs.threshold_table(y, p, ["tpr", "fpr"], thresholds=cuts, sample_weight=weights)
    assert 0 < max(np.abs(found[name] - exact[name]).max() for name in ("tpr", "fpr")) <= stated < 0.1


def test_what_an_accumulator_cannot_stand_in_for():
    y, scores, options = made("masks")
    accumulator = fed(rs.ScoreAccumulator(**options), 30, y, scores)
    for call, message in [
        (lambda: rs.curve_band(accumulator), "samples of several elements"),
        (lambda: rs.threshold_table(accumulator, pos_label=0), "pos_label cannot be given"),
        (lambda: rs.threshold_table(accumulator, sample_weight=np.ones(3)), "sample_weight cannot be given"),
        (lambda: rs.threshold_table(rs.ScoreAccumulator()), "no rows yet"),
        (
            lambda: rs.threshold_table(fed(rs.ScoreAccumulator(metrics="f1", **options), 30, y, scores)),
            "need the scores",
        ),
        (lambda: rs.threshold_table(rs.ConfusionCounter()), "keeps no scores"),
        (lambda: rs.evaluate(accumulator, None), "call its evaluate"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
