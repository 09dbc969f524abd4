import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from tests.naive import catalogue, ranking
from tests.support import reference
from tests.support.catalogue import assert_same_values, of_kind, values
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned
from tests.support.strategies import EVERY_DTYPE, samples, simulated

AT_THRESHOLD = of_kind("threshold")
GOALS = [m for m in AT_THRESHOLD if m.definition.better != "neither" and not m.definition.uses_risk]
UNBOUNDED = ("lr_plus", "diagnostic_odds_ratio")
CELLS = ["tp", "fp", "fn", "tn"]


@given(
    samples(probabilities=True, max_size=8),
    st.booleans(),
    st.none() | st.lists(st.floats(0, 1), min_size=1, max_size=5),
)
def test_each_row_of_the_table_is_evaluate_at_that_threshold(path, sample, higher, thresholds):
    options = {"sample_weight": sample.w, "higher_is_positive": higher}
    table = quietly(rs.threshold_table, sample.y, sample.s, AT_THRESHOLD, thresholds=thresholds, **options)
    assert table.thresholds.tolist() == (
        thresholds or ranking.thresholds(ranking.rows(*sample))[:: 1 if higher else -1]
    )
    for i, threshold in enumerate(table.thresholds):
        row = {metric: table[metric][i] for metric in AT_THRESHOLD}
        assert_same_values(row, values(sample.y, sample.s, AT_THRESHOLD, threshold=threshold, **options))


@given(
    samples(EVERY_DTYPE, whole=True, max_size=12) | samples(whole=True, max_size=12),
    st.sampled_from(GOALS),
    st.sampled_from([{}, {"precision": 0.6}, {"recall": 0.5}, {"recall": 0.3, "specificity": 0.5}]),
    st.sampled_from([{}, {"flagged": 3}]),
)
def test_brute_force_finds_no_better_or_higher_threshold(path, sample, goal, at_least, at_most):
    data, sign = ranking.rows(*sample), 1 if goal.definition.better == "higher" else -1

    def meets(threshold, limits, side):
        found = [catalogue.value(rs.metric(name).name, data, threshold) for name in limits]
        return all(
            v is not None and side * (v - Fraction(str(b))) >= 0 for v, b in zip(found, limits.values(), strict=True)
        )

    def merit_at(threshold):
        tp, _, _, tn = ranking.cells(data, threshold)
        merit = catalogue.value(goal.name, data, threshold, **dict(goal.parameters))
        return math.inf if merit is None and goal.name in UNBOUNDED and tp and tn else merit

    merits = {
        t: sign * merit
        for t in [math.inf, *ranking.thresholds(data)]
        if meets(t, at_least, 1) and meets(t, at_most, -1) and (merit := merit_at(t)) is not None
    }
    options = {"sample_weight": sample.w, "at_least": at_least, "at_most": at_most}
    if not merits:
        with pytest.raises(ValueError, match=r"No threshold|undefined at every"):
            rs.best_threshold(sample.y, sample.s, goal, **options)
        return
    point = rs.best_threshold(sample.y, sample.s, goal, **options)
    assert point.threshold == max(t for t, merit in merits.items() if merit >= max(merits.values()) - 1e-14)
    assert_close(point[goal], catalogue.value(goal.name, data, point.threshold, **dict(goal.parameters)))
    flagged, w = sample.s >= point.threshold, 1 if sample.w is None else sample.w
    assert (point["tp"], point["fp"]) == ((w * flagged * sample.y).sum(), (w * flagged * (1 - sample.y)).sum())


@pytest.mark.parametrize("goal", ["youden", "f1", "mcc", "net_benefit", rs.metric("cost", fp=1, fn=3)], ids=str)
@pytest.mark.parametrize("limits", [{}, {"at_most": {"flagged": 5000}}, {"at_least": {"flagged": 280_000}}])
def test_at_full_size_the_choice_is_the_tables_best(goal, limits):
    y, p = simulated(300_000)
    table = rs.threshold_table(y, p, [goal, "flagged"])
    within = (table["flagged"] <= limits.get("at_most", {}).get("flagged", np.inf)) & (
        table["flagged"] >= limits.get("at_least", {}).get("flagged", 0)
    )
    merits = np.where(within, -table[goal] if "cost" in str(goal) else table[goal], np.nan)
    assert rs.best_threshold(y, p, goal, **limits).threshold == table.thresholds[np.nanargmax(merits)]


@pytest.mark.parametrize("metric", AT_THRESHOLD, ids=str)
def test_passing_over_ranges_never_changes_the_choice(metric):
    """A new metric whose extremes do not lie at a range's corners would fail here."""
    for seed, (rate, separation) in enumerate(itertools.product((0.05, 0.5, 0.9), (0.1, 1, 3))):
        y, s = simulated(400, seed, rate, separation)
        s, options = 1 - s if seed % 2 else s, {"sample_weight": np.arange(400) % 7 / 3 if seed % 3 else None}
        middle = np.nanmedian(rs.threshold_table(y, s, metric, **options)[metric])
        goals = [{"metric": "f1", side: {metric: middle}} for side in ("at_least", "at_most")]
        for goal in goals + [{"metric": metric}] * (metric.definition.better != "neither"):
            plain = rs.best_threshold(y, s, **goal, **options)
            with tuned(ONE_RANGE_ROWS=2, RANGE_ROWS=16):
                assert rs.best_threshold(y, s, **goal, **options).threshold == plain.threshold


def test_scores_of_the_other_class_keep_their_units():
    point = rs.best_threshold([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.9], pos_label=0, higher_is_positive=False)
    assert point.threshold == 0.3
    assert "score <= 0.3" in str(point)
    assert "in-sample" in str(point)
    assert pickle.loads(pickle.dumps(point)) == point


def test_flagging_nobody_is_infinity_unless_a_score_is():
    cost = rs.metric("cost", fp=10, fn=1)
    assert rs.best_threshold([0, 1], [0.9, 0.1], cost).threshold == np.inf
    assert rs.best_threshold([0, 1], [0.1, 0.9], cost, higher_is_positive=False).threshold == -np.inf
    assert rs.best_threshold([0, 1], [np.inf, 0.1], cost).threshold == 0.1


def test_a_point_gives_any_threshold_metric():
    point = rs.best_threshold([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])
    assert (point["jaccard"], point[rs.metric("cost", fp=1, fn=5)]) == (0.5, 5)
    with pytest.raises(KeyError, match="ranking metric"):
        point["roc_auc"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at_least": {"precision": 0.9}}, "best attainable precision is 0.666667"),
        (
            {"at_least": {"recall": 1}, "at_most": {"flagged": 2}},
            "recall within the other limits is 0.5.*flagged.* is 3",
        ),
        ({"metric": "roc_auc"}, "ranking metric"),
        ({"metric": "flagged"}, "neither"),
        ({"y_true": [0, 0, 0, 0]}, "no positives"),
    ],
)
def test_what_is_out_of_reach_says_what_is_attainable(path, options, message):
    with pytest.raises(ValueError, match=message):
        rs.best_threshold(**{"y_true": [0, 1, 1, 0], "y_score": [0.9, 0.8, 0.7, 0.1]} | options)


def test_a_light_tail_is_not_lost_to_a_heavy_head():
    table = rs.threshold_table([0, 1, 0, 0, 1], [5, 4, 3, 2, 1], "npv", sample_weight=[1e18, 1e18, 1, 1, 1])
    assert_close(table["npv"][1:4], [2 / 3, 1 / 2, 0])


@reference.for_each_expected("best_point")
def test_reference_points(case):
    truth, scores = reference.columns(case)
    goal = {"youden": "youden", "closest_topleft": "topleft_distance"}[case["args"]["method"]]
    point = rs.best_threshold(truth, scores, goal, pos_label=case["positive"])
    assert_close(
        [point["sensitivity"], point["specificity"]], case["value"]["sensitivity"] + case["value"]["specificity"], 1e-10
    )
    assert point.threshold == scores[scores > case["value"]["midpoint_threshold"][0]].min()
