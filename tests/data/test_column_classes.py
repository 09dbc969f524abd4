"""Which column of a score matrix is which class."""

import numpy as np
import pytest

from rocsweep.data.classes import column_classes

LEVELS = ["high", "low", "mid"]


def decide(present, headers=None, width=None, labels=None, **options):
    labels = None if labels is None else np.array(labels)
    width = width or len(headers or present)
    classes = column_classes(np.array(present), width, headers=headers and tuple(headers), labels=labels, **options)
    return None if classes is None else classes.tolist()


@pytest.mark.parametrize("pattern", ["{}", ".pred_{}", "prob_{}", "P({})", "{}_score", "y.{}.p"])
@pytest.mark.parametrize("present", [LEVELS, LEVELS[:2], LEVELS[:1]])
def test_headers_name_classes_present_or_not(pattern, present):
    order = ["mid", "high", "low"]
    assert decide(present, [pattern.format(label) for label in order]) == order


@pytest.mark.parametrize(
    ("present", "headers", "expected"),
    [
        (["a", "not_a"], ["p_not_a", "p_a"], ["not_a", "a"]),
        (["a", "not_a"], ["not_a", "a"], ["not_a", "a"]),
        (["a"], ["p_not_a", "p_a"], ["not_a", "a"]),
        (["high", "very high"], ["Prob.Very.High", "Prob.High"], ["very high", "high"]),
        (["A", "a"], ["p_a", "p_A"], ["a", "A"]),
        (["high", "low"], ["low risk", "P(high)"], ["low", "high"]),
        ([0.0, 1.0], ["1", "0"], [1, 0]),
        ([0, 1], ["p_1.0", "p_0.0"], [1, 0]),
        ([False, True], ["true", "false"], [True, False]),
        ([True], ["p_false", "p_true"], [False, True]),
        ([-1, 1], ["p_1", "p_-1"], [1, -1]),
        ([1, 11], ["p11", "p1"], [11, 1]),
        ([1, 2], [1, 2, 3], [1, 2, 3]),
        ([1, 2], ["3", "2", "1"], [3, 2, 1]),
        ([0, 1], ["p_0", "p_1", "p_2"], [0, 1, 2]),
        ([0, 1, 255], ["p0", "p1", "p255"], [0, 1, 255]),
        ([0, 1, 2], ["p1", "p2", "p3"], [0, 1, 2]),
        ([1, 2, 3], [0, 1, 2], [1, 2, 3]),
        (LEVELS, ["x", "y", "z"], LEVELS),
        ([-1, 0, 1], None, [-1, 0, 1]),
        ([10, 20, 30], None, [10, 20, 30]),
        ([0, 255], None, [0, 255]),
    ],
)
def test_the_class_of_each_column(present, headers, expected):
    assert decide(present, headers) == expected


@pytest.mark.parametrize(
    "headers",
    [None, [0, 1, 2], ["0", "1", "2"], ["column_0", "column_1", "column_2"], ["V1", "V2", "V3"], ["p0", "p1", "p2"]],
)
def test_an_absent_class_is_asked_about_or_awaited(headers):
    with pytest.raises(ValueError, match="labels="):
        decide([1, 2], headers, 3)
    assert decide([1, 2], headers, 3, complete=False) is None
    assert decide([1, 2], headers, 3, labels=[1, 2, 3]) == [1, 2, 3]


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    ("present", "options", "message"),
    [
        ([-100, 0, 1], {}, "remove those rows"),
        ([0.0, 1.0, 255.0], {}, "remove those rows"),
        ([0, 1, 2, 255], {"width": 3}, "remove those rows"),
        ([0.1, 0.9], {}, "soft labels"),
        (["low", "mid", "high"], {"ordered": True}, "could be in either"),
        (["ham", "spam"], {"headers": ["spam", "other"]}, "only some"),
        (LEVELS, {"headers": ["p_low", "p_mid", "p_high"], "labels": LEVELS}, "contradicts"),
        ([0, 1], {"headers": [1, 0], "labels": [0, 1]}, "contradicts"),
        ([0, 1], {"labels": [0, 0]}, "once"),
        ([0, 1], {"labels": [0, 1, 2]}, "3 labels"),
    ],
)
def test_doubt_is_an_error(present, options, message, complete):
    with pytest.raises(ValueError, match=message):
        decide(present, complete=complete, **options)


def test_a_declared_order_is_settled_by_sorting_headers_or_labels():
    declared = ["low", "mid", "high"]
    assert decide(LEVELS, ordered=True) == LEVELS
    assert decide(declared, ["mid", "low", "high"], ordered=True) == ["mid", "low", "high"]
    assert decide(declared, labels=LEVELS, ordered=True) == LEVELS
    assert decide([0, 1], [0, 1], labels=[1, 0]) == [1, 0]
