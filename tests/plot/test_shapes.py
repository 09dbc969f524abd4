"""Groups, classes, labels and tables in the plots, and legends that keep clear of so many curves."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import rocsweep as rs
from rocsweep import plot
from tests.plot.test_plots import CURVES, NEW, OF_SCORES, OLD, QUICK, Y, legend, line, shown_texts

rng = np.random.default_rng(5)
FRAME = pd.DataFrame({"y": Y, "new": NEW, "old": OLD, "site": rng.choice(["A", "B"], 300), "stage": np.arange(300) % 2})
LABELS = (rng.random((300, 3)) < 0.4).astype(int)
RISKS = (0.3 * LABELS + 0.7 * rng.random((300, 3))).round(2)


def first_curve(ax):
    return ax.lines[0].get_xydata()


@pytest.mark.parametrize("function", [plot.roc, plot.pr, plot.det, plot.gain])
def test_each_model_in_each_crossed_group_is_drawn_from_its_own_rows(function):
    ax = function("y", ["new", "old"], by=["site", "stage"], data=FRAME)
    for (site, stage), rows in FRAME.groupby(["site", "stage"]):
        for model in ("new", "old"):
            alone, name = function(rows["y"], rows[model]), f"{model}, {site}, stage = {stage}"
            np.testing.assert_array_equal(line(ax, name).T, first_curve(alone))
            assert f"{name}: {legend(alone)[0]}" in legend(ax)


@pytest.mark.parametrize("function", OF_SCORES)
def test_every_plot_takes_groups_tables_and_labels(function):
    assert any("new, B" in text for text in shown_texts(function("y", ["new"], by="site", data=FRAME)))
    names = ["cat", "dog", "owl"]
    texts = shown_texts(function(LABELS, RISKS, task="multilabel", labels=names))
    assert all(any(name in text for text in texts) for name in names)


@pytest.mark.parametrize("function", CURVES)
def test_images_with_void_pixels_are_drawn_as_their_other_pixels(function):
    truth = np.where(np.arange(300) % 7, Y, 255)
    ax = function(truth.reshape(10, 5, 6), NEW.reshape(10, 5, 6), task="binary", ignore_label=255)
    np.testing.assert_array_equal(first_curve(ax), first_curve(function(Y[truth < 2], NEW[truth < 2])))


def test_the_interval_of_images_rests_on_the_images():
    ax = plot.roc(Y.reshape(10, 30), NEW.reshape(10, 30), task="binary", **QUICK)
    assert legend(ax) == legend(plot.roc(Y, NEW, cluster=np.arange(300) // 30, **QUICK))


def test_confusion_has_a_panel_for_each_group_of_several_classes():
    table = {"y": [0, 1, 2, 0, 1, 2], "guess": [0, 1, 1, 2, 1, 2], "site": list("AAABBB")}
    first, second = plot.confusion("y", "guess", by="site", data=table)
    assert (first.get_title(), second.get_title()) == ("A", "B")
    assert first.collections[0].get_array().tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]


def test_colours_show_the_group_and_dashes_the_model():
    ax = plot.roc("y", ["new", "old"], by="site", data=FRAME)
    looks = {one.get_label().split(":")[0]: (one.get_color(), one.get_linestyle()) for one in ax.lines}
    assert looks["new, A"][0] == looks["old, A"][0] != looks["new, B"][0]
    assert looks["new, A"][1] == looks["new, B"][1] != looks["old, A"][1]


def test_guides_and_thresholds_that_differ_say_whose_they_are():
    ax = plot.pr("y", "new", by="site", data=FRAME)
    chances = {one.get_ydata()[0]: one.get_color() for one in ax.lines if len(one.get_ydata()) == 2}
    curves = [one.get_color() for one in ax.lines if "AP" in one.get_label()]
    assert chances == dict(zip(FRAME.groupby("site")["y"].mean(), curves, strict=True))
    ax = plot.roc("y", ["new", "old"], data=FRAME, threshold={"new": 0.3, "old": 0.4})
    assert {"new: score ≥ 0.3", "old: score ≥ 0.4"} < set(legend(ax))


@pytest.mark.filterwarnings("ignore::rocsweep.UndefinedMetricWarning")
@pytest.mark.parametrize("function", [plot.roc, plot.pr, plot.det, plot.calibration, plot.decision_curve])
@pytest.mark.parametrize(("groups", "own_axes"), [(1, False), (3, False), (12, False), (6, True)])
def test_the_legend_is_in_the_figure_and_covers_no_curve(function, groups, own_axes):
    ax = pyplot.subplots(figsize=(6, 6), layout="constrained")[1] if own_axes else None
    ax = function(Y, {"new": NEW, "old": OLD}, by=np.arange(300) % groups, ax=ax)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert all(ax.figure.bbox.padded(1).contains(*corner) for corner in box.corners())
    assert ax.yaxis.label.get_window_extent().x0 >= -1
    assert ax.bbox.width > 2.5 * ax.figure.dpi
    points = np.vstack([ax.transData.transform(one.get_xydata()) for one in ax.lines if one.get_zorder() >= 2])
    assert not any(box.contains(*point) and ax.bbox.contains(*point) for point in points)


@pytest.mark.parametrize("curve", ["roc", "pr", "calibration"])
def test_curve_band_gives_each_model_group_and_class_the_band_of_its_rows(curve):
    bands = rs.curve_band("y", ["new", "old"], curve, by="site", data=FRAME, **QUICK)
    assert list(bands) == [("new", "A"), ("new", "B"), ("old", "A"), ("old", "B")]
    rows = FRAME[FRAME["site"] == "B"]
    np.testing.assert_equal(
        bands["old", "B"].to_dict(), rs.curve_band(rows["y"], rows["old"], curve, **QUICK).to_dict()
    )
    y, shares = LABELS.sum(axis=1) % 3, RISKS / RISKS.sum(axis=1, keepdims=True)
    alone = rs.curve_band(y == 2, shares[:, 2], curve, **QUICK)
    np.testing.assert_equal(rs.curve_band(y, shares, curve, **QUICK)[2].to_dict(), alone.to_dict())


def forest_lines(ax):
    bars, points = ax.collections
    ends = [segment[:, 0].tolist() for segment in bars.get_segments()]
    names = [label.get_text() for label in ax.get_yticklabels()]
    return {name: [x, *bar] for name, x, bar in zip(names, points.get_offsets()[:, 0], ends, strict=True)}


def test_a_forest_has_each_model_in_each_group():
    report = rs.evaluate("y", ["new", "old"], ["roc_auc", "brier"], by="site", data=FRAME, **QUICK)
    for ax, metric in zip(plot.forest(report, ["roc_auc", "brier"], reference=0.5), report, strict=True):
        drawn = forest_lines(ax)
        assert list(drawn) == ["A, new", "A, old", "B, new", "B, old"]
        for name, figures in drawn.items():
            one = report.select(group=name[0], model=name[3:])[metric]
            assert figures == [one.value, one.low, one.high]
        assert ax.get_xlabel() == f"{metric}, with 90% interval"


def test_a_forest_of_classes_or_of_one_reports_metrics():
    report = rs.evaluate(LABELS, RISKS, "roc_auc", task="multilabel", labels=["a", "$b$", "c"], **QUICK).per_class
    ax = plot.forest(report)
    assert [one[0] for one in forest_lines(ax).values()] == report["roc_auc"].value.tolist()
    assert "$b$" in shown_texts(ax)
    assert list(forest_lines(plot.forest(rs.evaluate(Y, NEW, ["tp", "recall", "npv"], **QUICK)))) == ["recall", "npv"]


@pytest.mark.parametrize(("metric", "margin_at"), [("roc_auc", -0.02), ("brier", 0.02)])
def test_a_forest_of_contrasts_has_the_margin_on_the_worse_side(metric, margin_at):
    found = rs.compare_models("y", ["new", "old"], metric, by="site", data=FRAME, baseline="old", margin=0.02)
    drawn = forest_lines(ax := plot.forest(found))
    assert sorted(drawn) == ["A: new vs old", "All: new vs old", "B: new vs old"]
    np.testing.assert_array_equal(list(drawn.values()), np.transpose([found.difference, found.low, found.high]))
    assert (line(ax, "No difference")[0, 0], line(ax, "Margin")[0, 0]) == (0, margin_at)
    assert "A vs the others" in forest_lines(plot.forest(rs.compare_groups(Y, NEW, FRAME["site"], metric)))


def test_a_forest_says_what_is_undefined_and_refuses_what_it_cannot_draw():
    with pytest.warns(rs.UndefinedMetricWarning):
        report = rs.evaluate([0, 1, 0, 0], [1, 2, 3, 4], "roc_auc", by=list("aabb"))
    assert "undefined" in shown_texts(plot.forest(report))
    with pytest.raises(KeyError, match="brier was not computed"):
        plot.forest(report, "brier")
    with pytest.raises(ValueError, match="holds 200 lines, but this would have 300"):
        plot.forest(rs.evaluate(Y, NEW, "accuracy", by=np.arange(300)))
    with pytest.raises(TypeError, match="must come from"):
        plot.forest(Y)
