"""Any shape, ignored labels, groups and chosen metrics: a stream gives what `evaluate` gives for all its rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

import rocsweep as rs
from tests.streaming.reports import WITH_INTERVALS, assert_same_report, fed
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned

VOID = 255
SHAPES = {
    "vector": ("binary", (), ()),
    "masks": ("binary", (2, 3), (2, 3)),
    "classes": ("multiclass", (), (4,)),
    "segmentation": ("multiclass", (3,), (4, 3)),
    "labels": ("multilabel", (3,), (3,)),
    "label masks": ("multilabel", (3, 2), (3, 2)),
}
KEYS = {
    "none": lambda numbers: None,
    "integers": lambda numbers: 7 - 3 * numbers,
    "text": lambda numbers: np.array(["b", "a", "dd", "c"])[numbers],
    "times": lambda numbers: np.datetime64("2025-03-01T00") + numbers,
    "crossed": lambda numbers: {"odd": numbers % 2, "name": np.array(["x", "x", "y", "y"])[numbers]},
}
COUNTED = ["tp", "fn", "accuracy", "f1", "kappa"]


def made(shape, rows=60, seed=0, void=0.1):
    task, truth_shape, score_shape = SHAPES[shape]
    rng = np.random.default_rng(seed)
    y, logits = (
        rng.integers(0, 4 if task == "multiclass" else 2, (rows, *truth_shape)),
        rng.normal(size=(rows, *score_shape)),
    )
    scores = softmax(logits.round(1), axis=1) if task == "multiclass" else expit(logits + y).round(2)
    y[rng.random(y.shape) < void] = VOID
    options = {"task": task, "ignore_label": VOID} | ({"labels": range(4)} if task == "multiclass" else {})
    return y, scores, options


def streamed(make, size, y, scores, weights=None, counts=None, by=None):
    """Half of the rows go through a file and a merge."""
    halves = []
    for rows in (slice(len(y) // 2), slice(len(y) // 2, None)):
        keys = (
            {name: one[rows] for name, one in by.items()} if isinstance(by, dict) else None if by is None else by[rows]
        )
        halves.append(fed(make(), size, *(None if x is None else x[rows] for x in (y, scores, weights, counts)), keys))
    return halves[1].merge(rs.load(halves[0].to_bytes()))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["scores", "chosen", "unsorted", "confusion"])
@given(st.sampled_from(list(KEYS)), st.sampled_from([1, 7, 60]), st.integers(0, 99), st.data())
def test_any_shape_in_any_groups(shape, kind, keys, size, seed, data):
    y, scores, options = made(shape, seed=seed)
    rng, several = np.random.default_rng(seed), options["task"] == "multiclass"
    by = KEYS[keys](np.sort(rng.integers(0, 4, 60)) if seed % 2 else rng.integers(0, 4, 60))
    weights, counts = data.draw(
        st.sampled_from([(None, None)] * 2 + [(rng.random(60), None), (None, rng.integers(0, 3, 60))])
    )
    metrics = [*COUNTED, "roc_auc", "ks", "brier", "log_loss", "ece", *["top_k_accuracy(k=2)"] * several]
    if kind == "chosen":
        metrics = data.draw(st.lists(st.sampled_from(metrics), min_size=1, max_size=3, unique=True))
    make, reading = lambda: rs.ScoreAccumulator(metrics=metrics if kind == "chosen" else None, **options), {}
    if kind == "confusion":
        scores, metrics = scores.argmax(axis=1) if several else scores > 0.5, COUNTED
        make, reading = lambda: rs.ConfusionCounter(**options), {"score_type": "label"}
    with tuned(BLOCK_ROWS=data.draw(st.sampled_from([16, 1 << 16]))):
        accumulator = fed(make(), size, y, scores, by=by) if kind == "unsorted" else None
        weights, counts = (None, None) if accumulator else (weights, counts)
        accumulator = accumulator or streamed(make, size, y, scores, weights, counts, by)
        asked = {"average": data.draw(st.sampled_from(["macro", "weighted", "micro"])), "undefined": "skip"}
        for pooled in (False, True):
            rows = {"sample_weight": weights, "counts": counts, "by": None if pooled else by}
            expected = quietly(rs.evaluate, y, scores, metrics, **rows, **options, **reading, **asked)
            assert_same_report(quietly(accumulator.evaluate, metrics, pooled=pooled, **asked), expected)
    assert accumulator.n == expected.n


@pytest.mark.parametrize("shape", ["vector", "masks", "labels", "label masks"])
@pytest.mark.parametrize("keys", ["none", "text"])
def test_a_threshold_counter_by_label_and_group(shape, keys):
    (y, scores, options), by, cuts = made(shape), KEYS[keys](np.arange(60) // 15), [0.7, 0.3, 0.5]
    counter, metrics = (
        streamed(lambda: rs.ThresholdCounter(cuts, **options), 7, y, scores, by=by),
        [*COUNTED, "net_benefit"],
    )
    every = counter.evaluate(metrics, average="micro")
    for i, cut in enumerate(cuts):
        expected = quietly(rs.evaluate, y, scores, metrics, by=by, threshold=cut, average="micro", **options)
        assert_same_report(quietly(counter.evaluate, metrics, threshold=cut, average="micro"), expected)
        for name in metrics:
            assert_close(every[name].value[..., i], expected[name].value)
    assert (every.n, len(every.to_dict()["threshold"])) == (expected.n, np.size(every["tp"].value) * len(metrics))
    if shape == "labels" and by is not None:
        assert_close(counter.table("tp")["a", 2]["tp"], every.per_class["tp"].value[0, :, 2])


def test_a_matrix_for_each_label_and_group():
    y, scores, options = made("labels", void=0)
    by, flags = np.arange(60) % 2, scores > 0.5
    expected = [rs.multilabel_confusion_matrix(y[by == key], flags[by == key]) for key in (0, 1)]
    assert_close(fed(rs.ConfusionCounter(**options), 7, y, flags, by=by).matrix, expected)
    assert_close(fed(rs.ConfusionCounter(**options), 7, y, flags).matrix, sum(expected))
    assert rs.ConfusionCounter(["a", "b"], task="multilabel").matrix.shape == (2, 2, 2)


@pytest.mark.parametrize("weights", [None, np.linspace(1, 2, 60)])
def test_the_average_over_samples(weights):
    y, scores, options = made("labels")
    options, metrics = options | {"average": "samples"}, ["f1", "roc_auc", rs.metric("fbeta", beta=2, name="f2")]
    accumulator = streamed(lambda: rs.ScoreAccumulator(metrics=metrics, **options), 7, y, scores, weights)
    expected = rs.evaluate(y, scores, metrics, sample_weight=weights, undefined="skip", **options)
    assert_same_report(accumulator.evaluate(undefined="skip"), expected)
    with pytest.raises(ValueError, match="needs the labels of each row together"):
        fed(rs.ScoreAccumulator(task="multilabel", ignore_label=VOID), 7, y, scores).evaluate("f1", average="samples")


@pytest.mark.parametrize("metrics", [["accuracy"], ["top_k_accuracy(k=5)"], ["log_loss"], ["kappa(weights='linear')"]])
def test_chosen_metrics_take_fixed_memory_and_refuse_the_others(metrics):
    rng = np.random.default_rng(0)
    y, logits = rng.integers(0, 20, 40_000), rng.normal(size=(40_000, 20))
    options = {"labels": range(20), "score_type": "logit"}
    accumulator = fed(rs.ScoreAccumulator(metrics=metrics, **options), 500, y, logits)
    assert accumulator.nbytes < 1.1e6
    assert len(accumulator.to_bytes()) < 20_000
    found, expected = (
        accumulator.evaluate(confidence_level=0.9),
        rs.evaluate(y, logits, metrics, confidence_level=0.9, **options),
    )
    assert_same_report(found, expected, 1e-9, WITH_INTERVALS)
    with pytest.raises(ValueError, match="roc_auc needs more than this accumulator keeps"):
        accumulator.evaluate("roc_auc")
    with pytest.raises(ValueError, match="same metrics"):
        accumulator.merge(rs.ScoreAccumulator(**options))


def test_weighted_kappa_does_not_take_sorted_text_for_a_scale():
    accumulator = fed(rs.ScoreAccumulator(), 2, np.array(["low", "mid", "high"]), np.eye(3))
    with pytest.raises(ValueError, match="needs the order of the classes"):
        accumulator.evaluate("kappa(weights='linear')")


def test_a_threshold_cannot_move_once_only_its_counts_are_kept():
    accumulator = fed(rs.ScoreAccumulator(metrics="f1"), 2, [0, 1, 1], [0.2, 0.4, 0.9])
    with pytest.raises(ValueError, match=r"threshold must be 0\.5"):
        accumulator.evaluate(threshold=0.3)


@pytest.mark.parametrize("shape", ["masks", "segmentation", "label masks"])
def test_no_interval_for_samples_of_several_elements(shape):
    y, scores, options = made(shape)
    flags = scores.argmax(axis=1) if shape == "segmentation" else scores > 0.5
    for accumulator in (
        fed(rs.ScoreAccumulator(**options), 7, y, scores),
        fed(rs.ConfusionCounter(**options), 7, y, flags),
    ):
        with pytest.raises(ValueError, match="samples of several elements"):
            rs.load(accumulator.to_bytes()).evaluate("accuracy", confidence_level=0.95)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "f1", "mcc", "brier"])
def test_each_label_has_its_interval_and_their_mean_a_wider_one(metric):
    y, scores, options = made("labels", 400)
    accumulator = fed(rs.ScoreAccumulator(**options), 50, y, scores)
    found, expected = (
        accumulator.evaluate(metric, confidence_level=0.9),
        rs.evaluate(y, scores, metric, confidence_level=0.9, **options),
    )
    assert_same_report(found.per_class, expected.per_class, 1e-9, WITH_INTERVALS)
    assert found[metric].low < expected[metric].low < expected[metric].high < found[metric].high
    with pytest.raises(ValueError, match="needs the rows themselves"):
        accumulator.evaluate(metric, average="micro", confidence_level=0.9)


MAKERS = [rs.ScoreAccumulator, rs.ConfusionCounter, lambda **options: rs.ThresholdCounter([0.5], **options)]


@pytest.mark.parametrize("make", MAKERS)
def test_a_refused_batch_changes_nothing(make):
    y, scores, options = made("labels")
    flags, by = scores.round(), np.arange(60) % 3
    accumulator, untouched = (fed(make(**options), 7, y, flags, by=by) for _ in range(2))
    third, missing = y.copy(), flags.copy()
    third[-1], missing[-1] = 7, np.nan
    for arguments, keys, message in [
        ((y[:, :2], flags[:, :2]), by, "same labels"),
        ((y, flags[:, :2]), by, "shape"),
        ((third, flags), by + 5, "two classes"),
        ((y, missing), by + 5, "missing"),
        ((y, flags), None, "every batch or with none"),
        ((y, flags), by.astype(str), "one type"),
        ((y, flags), by[1:], "shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            accumulator.update(*arguments, by=keys)
    assert accumulator.to_bytes() == untouched.to_bytes()


@pytest.mark.parametrize("make", [*MAKERS, lambda: rs.ScoreAccumulator(1 << 16)])
@pytest.mark.parametrize("keys", ["integers", "text", "times", "crossed"])
def test_a_selection_has_the_rows_of_its_groups(make, keys):
    y, scores, _ = made("vector", void=0)
    numbers, flags = np.arange(60) % 4, scores.round()
    accumulator = fed(make(), 7, y, flags, by=KEYS[keys](numbers))
    kept = numbers % 3 > 0
    expected = fed(make(), 60, y[kept], flags[kept], by=KEYS[keys](numbers[kept]))
    selection = accumulator.select(expected.groups.tolist()[::-1])
    assert_same_report(selection.evaluate(COUNTED), expected.evaluate(COUNTED))
    selection.update(y, flags, by=KEYS[keys](numbers))
    assert (selection.n, accumulator.n, accumulator.select([]).n) == (90, 60, 0)
    with pytest.raises(ValueError, match="one type"):
        accumulator.select([b"bytes"])


def test_rows_that_wait_for_their_classes_keep_their_groups():
    y, scores = np.array([0, 1, 0, 1, 2]), softmax(np.random.default_rng(0).normal(size=(5, 3)), axis=1)
    accumulator = rs.load(fed(rs.ScoreAccumulator(), 1, y[:4], scores[:4], by=np.array([*"abab"])).to_bytes()).select(
        ["b"]
    )
    accumulator.update(y[4:], scores[4:], by=["c"])
    expected = rs.evaluate(y[[1, 3, 4]], scores[[1, 3, 4]], "brier", by=[*"bbc"], labels=range(3))
    assert_same_report(accumulator.evaluate("brier"), expected)


def test_times_keep_their_zone_and_meet_across_units():
    hours = pd.Series(pd.date_range("2025-10-26", periods=4, freq="h", tz="Europe/Paris"))
    for by in (hours, {"hour": hours, "day": hours.dt.date}):
        accumulator = rs.ScoreAccumulator()
        accumulator.update([0, 1, 0, 1], [0.1, 0.9, 0.6, 0.2], by=by)
        for copy in (rs.load(accumulator.to_bytes()), pickle.loads(pickle.dumps(accumulator))):
            copy.update([0, 1, 0, 1], [0.1, 0.9, 0.6, 0.2], by=by)
            assert copy.evaluate("accuracy")["accuracy"].n.tolist() == [2] * 4
            assert list(map(str, copy.groups)) == list(map(str, accumulator.groups))
    accumulator = rs.ScoreAccumulator()
    for unit in ("s", "ns", "D"):
        accumulator.update([0, 1], [0.1, 0.9], by=np.array(["2025-01-01", "2025-01-02"], f"M8[{unit}]"))
        accumulator.to_bytes()
    assert accumulator.evaluate("accuracy")["accuracy"].n.tolist() == [3, 3]


def test_one_budget_covers_all_the_groups():
    rng = np.random.default_rng(0)
    y, by = rng.random(60_000) < 0.3, np.minimum(rng.geometric(0.2, 60_000), np.arange(60_000) // 1000)
    scores, accumulator = expit(rng.normal(size=60_000) + y), rs.ScoreAccumulator(200_000)
    for rows in np.split(np.arange(60_000), 30):
        accumulator.update(y[rows], scores[rows], by=by[rows])
        assert accumulator.nbytes <= 200_000
    assert not accumulator.exact
    assert len(accumulator.to_bytes()) <= 200_000
    for pooled in (False, True):
        metrics = ["roc_auc", "average_precision", "ks"]
        found = quietly(rs.load(accumulator.to_bytes()).evaluate, metrics, pooled=pooled)
        for name, exact in quietly(rs.evaluate, y, scores, metrics, by=None if pooled else by).items():
            low, high = found[name].bounds
            assert np.all(((low <= exact.value) & (exact.value <= high)) | np.isnan(exact.value))
            assert np.nanmax(high - low) < 0.05
    with pytest.raises(ValueError, match=r"max_bytes must be at least .* for 1,000 groups"):
        accumulator.update(y[:1000], scores[:1000], by=np.arange(1000))
    assert accumulator.n == 60_000


@pytest.mark.parametrize("container", [pd.Series, list, lambda keys: pd.DataFrame({"shop": keys})])
@pytest.mark.parametrize("first_key", [-3, 2**31 - 4])
def test_integer_keys_in_any_container_give_the_groups_of_all_the_rows(container, first_key):
    rng = np.random.default_rng(0)
    y, scores, keys = rng.integers(0, 2, 600), rng.random(600), first_key + np.arange(600) // 100
    scores[::7] = np.nan
    stream = rs.ScoreAccumulator(missing="drop")
    for rows in np.split(np.arange(600), 4):
        stream.update(pd.Series(y[rows]), scores[rows], by=container(keys[rows]))
    expected = rs.evaluate(y, scores, by=container(keys), missing="drop")
    assert_same_report(stream.evaluate(), expected)
    assert_same_report(pickle.loads(pickle.dumps(stream)).evaluate(), expected)
