"""The classes against torchmetrics' own, over their options, and each way in which they differ."""

import inspect
import warnings

import numpy as np
import pytest
import torch
import torchmetrics
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

import rocsweep as rs
from rocsweep.integrations import torch as ours
from rocsweep.integrations.torch import tensors
from tests.support.checks import quietly

NAMES = [name for name in ours.__all__ if name != "Metrics"]
RANKING = ("AUROC", "AveragePrecision")
CASES = [
    (name, task)
    for name in NAMES
    for task in ("binary", "multiclass", "multilabel")
    if task != "multilabel" or name not in ("CohenKappa", "CalibrationError")
]
OPTIONS = {
    "threshold": [0.5, 0.25, 0.9],
    "thresholds": [None, None, 5, 100, [0.0, 0.3, 0.55, 1.0]],
    "average": ["macro", "micro", "weighted", "none", None],
    "multidim_average": ["global", "global", "samplewise"],
    "top_k": [1, 1, 2],
    "max_fpr": [None, 0.3, 1.0],
    "weights": [None, "none", "linear", "quadratic"],
    "n_bins": [15, 1, 4, 10],
    "norm": ["l1", "l2", "max"],
    "normalize": [None, "true", "pred", "all"],
    "ignore_index": [None, -100, 255, 0],
    "zero_division": [0, 1],
}


def batches_for(task, size, kind, ignore_index=None, positions=(), seed=0, sizes=(20, 3, 9)):
    """Every batch of logits shows that it is one, as torchmetrics needs."""
    rng = torch.Generator().manual_seed(seed)
    for rows in sizes:
        shape = (rows, *([size] * (task != "binary")), *positions)
        truth_shape = (rows, *positions) if task == "multiclass" else shape
        target = torch.randint(size if task == "multiclass" else 2, truth_shape, generator=rng)
        preds = torch.randn(shape, generator=rng, dtype=torch.float64)
        if ignore_index is not None:
            target[torch.rand(truth_shape, generator=rng) < 0.2] = ignore_index
        preds.view(-1)[0], target.view(-1)[0] = -0.7, 1
        if kind == "label":
            preds = preds.argmax(1) if task == "multiclass" else (preds > 0).long()
        elif kind != "logit":
            preds = preds.softmax(1) if task == "multiclass" else preds.sigmoid()
            preds = (preds * 8).round().clamp(0, 7) / 8 if kind == "tied" else preds
        yield preds if kind == "label" else preds.to(torch.float64 if seed % 3 == 0 else torch.float32), target


@st.composite
def problems(draw, name, task):
    size, taken = draw(st.integers(2, 5)), set(inspect.signature(getattr(ours, name)).parameters)
    taken -= {"max_fpr"} if task != "binary" else set()
    taken -= {"zero_division"} if name in ("Accuracy", "Specificity") else set()
    options = {key: draw(st.sampled_from(values)) for key, values in OPTIONS.items() if key in taken}
    options |= {"task": task} | {key: size for key in ("num_classes", "num_labels") if key in taken}
    if task != "multiclass" and options["ignore_index"] == 0:
        options["ignore_index"] = -1
    if task == "multiclass" and name in RANKING and options["average"] == "micro":
        options["average"] = "macro"
    positions, kinds = draw(st.sampled_from([(), (3,), (2, 2)])), ["probability", "logit"]
    if task == "multiclass" and options.get("top_k", 1) > 1:  # torchmetrics takes only (N, C) here
        positions, options["multidim_average"] = (), "global"
    else:
        kinds += ["tied"] + ["label"] * (name not in (*RANKING, "CalibrationError"))
    if options.get("multidim_average") == "samplewise":
        positions = positions or (3,)
    kind, seed = draw(st.sampled_from(kinds)), draw(st.integers(0, 1000))
    return options, list(batches_for(task, size, kind, options["ignore_index"], positions, seed))


def fed(metric, batches):
    for batch in batches:
        metric.update(*batch)
    return metric


def is_defined(name, options, batches):
    """Whether the truth and the predictions vary enough that the two libraries are meant to agree."""
    if name in RANKING:
        return not quietly(fed(ours.AUROC(**options | {"average": None}), batches).compute).isnan().any()
    if name == "MatthewsCorrCoef" and (options["task"] != "multiclass" or options["num_classes"] == 2):
        matrix = fed(torchmetrics.ConfusionMatrix(**options), batches).compute().reshape(-1, 2, 2).sum(0)
        return bool(matrix.sum(0).all() and matrix.sum(1).all())
    return True


@pytest.mark.parametrize(("name", "task"), CASES)
@given(data=st.data())
def test_the_tensors_are_torchmetrics_own(name, task, data):
    options, batches = data.draw(problems(name, task))
    assume(is_defined(name, options, batches[:1]))
    mine, theirs = getattr(ours, name)(**options), getattr(torchmetrics, name)(**options)
    assert type(mine).__name__ == type(theirs).__name__
    assert theirs.higher_is_better in (mine.higher_is_better, None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*NaN values found in confusion matrix")
        expected = theirs(*batches[0]), fed(theirs, batches[1:]).compute()
    for found, wanted in zip((mine(*batches[0]), fed(mine, batches[1:]).compute()), expected, strict=True):
        assert found.dtype == (torch.int64 if name == "ConfusionMatrix" and not options["normalize"] else torch.float32)
        torch.testing.assert_close(found, wanted, check_dtype=False, equal_nan=True, atol=2e-6, rtol=1e-5)


@pytest.mark.parametrize(("name", "task"), CASES)
@given(data=st.data())
def test_whole_weights_are_repeated_samples(name, task, data):
    options, [(preds, target), *_] = data.draw(problems(name, task))
    weights = torch.arange(1, len(target) + 1) % 4
    if options.get("multidim_average") == "samplewise":  # whose positions are repeated instead
        weights, axis = torch.arange(1, target.shape[-1] + 1), -1
        given_weights = weights.expand(target.shape)
    else:
        axis, given_weights = 0, weights
    repeated = preds.repeat_interleave(weights, axis), target.repeat_interleave(weights, axis)
    expected = quietly(getattr(ours, name)(**options), *repeated)
    found = quietly(getattr(ours, name)(**options), preds, target, sample_weight=given_weights.float())
    torch.testing.assert_close(found, expected, check_dtype=False, equal_nan=True)


@pytest.mark.parametrize("name", NAMES)
def test_the_arguments_are_torchmetrics_own_and_in_its_order(name):
    theirs = list(inspect.signature(getattr(torchmetrics, name).__new__).parameters.values())[1:-1]
    mine = list(inspect.signature(getattr(ours, name)).parameters.values())
    assert [(one.name, one.default) for one in mine[: len(theirs)]] == [(one.name, one.default) for one in theirs]
    assert all(one.name in getattr(ours, name).__doc__ for one in mine)


@pytest.mark.parametrize(("name", "task"), [case for case in CASES if case[0] != "ConfusionMatrix"])
@pytest.mark.parametrize("size", [2, 4])
def test_the_report_has_the_value_with_an_interval(name, task, size):
    taken = inspect.signature(getattr(ours, name)).parameters
    for average in ("macro", "micro")[: 1 + (name not in RANKING and "average" in taken)]:
        given_options = {"num_classes": size, "num_labels": size, "average": average}
        metric = getattr(ours, name)(task, **{key: value for key, value in given_options.items() if key in taken})
        fed(metric, batches_for(task, size, "logit", sizes=(60, 40)))
        is_pooled = (task == "multilabel" or (task, size) == ("multiclass", 2)) and (
            average == "micro" or "Matt" in name
        )
        (estimate,) = metric.report(**{} if is_pooled else {"confidence_level": 0.95, "rng": 0}).values()
        assert estimate.value == pytest.approx(metric.compute().item(), abs=1e-6)
        assert is_pooled or estimate.low <= estimate.value < estimate.high


@pytest.mark.parametrize(("name", "task"), CASES)
@pytest.mark.parametrize("order", [1, -1])
def test_logits_are_decided_once(name, task, order):
    options = {"task": task} | (
        {} if task == "binary" else {"num_classes" if task == "multiclass" else "num_labels": 3}
    )
    options |= {"thresholds": 20} if name == "AveragePrecision" else {}
    batches = [*batches_for(task, 3, "probability", seed=1), *batches_for(task, 3, "logit", seed=2, sizes=[30])][
        ::order
    ]
    expected = getattr(torchmetrics, name)(**options)(*map(torch.cat, zip(*batches, strict=True)))
    torch.testing.assert_close(fed(getattr(ours, name)(**options), batches).compute(), expected)


def test_score_type_settles_what_the_scores_are():
    preds, target = torch.tensor([0.1, 0.2, 0.9]), torch.tensor([1, 1, 1])
    assert ours.Accuracy("binary")(preds, target) == pytest.approx(1 / 3)
    assert ours.Accuracy("binary", score_type="logit")(preds, target) == 1
    with pytest.raises(ValueError, match='score_type="logit"'):
        ours.Accuracy("binary", score_type="probability").update(preds * 2, target)


def test_a_batchs_own_value_is_of_logits_once_they_are_known_to_be():
    metric = ours.Accuracy("binary")
    metric.update(torch.tensor([-3.0]), torch.tensor([0]))
    assert metric(torch.tensor([0.2]), torch.tensor([1])) == 1


def test_ignored_scores_decide_nothing():
    preds, target = torch.tensor([0.2, -100, torch.nan, 0.9]), torch.tensor([0, -100, -100, 1])
    assert ours.Accuracy("binary", ignore_index=-100)(preds, target) == 1
    assert ours.AUROC("binary", ignore_index=-100)(preds, target) == 1
    assert (
        ours.Accuracy("multiclass", num_classes=2, ignore_index=-100)(torch.stack([1 - preds, preds], 1), target) == 1
    )


def test_many_rows_that_sum_to_one_settle_on_probabilities():
    metric = fed(ours.AUROC("multiclass", num_classes=3), batches_for("multiclass", 3, "probability", sizes=(1000, 5)))
    assert list(metric.metric_state["_shared"][0].accumulators) == ["probability"]
    with pytest.raises(ValueError, match='score_type="logit"'):
        fed(metric, batches_for("multiclass", 3, "logit"))


def test_saturation_ties_no_logits():
    preds, target = torch.tensor([20.0, 30, 40, 50]), torch.tensor([0, 0, 1, 1])
    assert (ours.AUROC("binary")(preds, target), torchmetrics.AUROC("binary")(preds, target)) == (1, 0.5)
    for size in (2, 3):
        logits = torch.stack([0 * preds, preds, -preds][:size], dim=1)
        assert quietly(ours.AUROC("multiclass", num_classes=size, average=None), logits, target)[1] == 1


@pytest.mark.parametrize(
    ("name", "reference"), [("AUROC", sklearn.roc_auc_score), ("AveragePrecision", sklearn.average_precision_score)]
)
def test_a_class_with_no_value_is_left_out_with_a_warning(name, reference):
    ((preds, target),) = batches_for("multilabel", 3, "probability", sizes=[40])
    target[:, 1] = 0
    with pytest.warns(rs.UndefinedMetricWarning, match="left out of the average, for .?1"):
        found = getattr(ours, name)("multilabel", num_labels=3)(preds, target)
    assert found.item() == pytest.approx(reference(target[:, ::2], preds[:, ::2]))
    with pytest.warns(rs.UndefinedMetricWarning):
        each = getattr(ours, name)("multilabel", num_labels=3, average=None)(preds, target)
    assert each.isnan().tolist() == [False, True, False]
    with pytest.warns(rs.UndefinedMetricWarning):
        assert getattr(ours, name)("binary")(preds[:, 1], target[:, 1]).isnan()


def test_an_ignored_class_leaves_the_average_with_no_warning():
    ((preds, target),) = batches_for("multiclass", 4, "probability", sizes=[60])
    kept = target != 0
    expected = np.mean([sklearn.roc_auc_score(target[kept] == k, preds[kept, k]) for k in (1, 2, 3)])
    assert ours.AUROC("multiclass", num_classes=4, ignore_index=0)(preds, target).item() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["Accuracy", "Precision", "Recall", "Specificity", "F1Score"])
@pytest.mark.parametrize("top_k", [1, 2])
def test_a_macro_average_leaves_out_the_classes_that_torchmetrics_does(name, top_k):
    ((preds, target),) = batches_for("multiclass", 30, "logit", sizes=[20])
    metrics = (
        getattr(one, name)("multiclass", num_classes=30, average="macro", top_k=top_k) for one in (ours, torchmetrics)
    )
    torch.testing.assert_close(*(metric(preds, target) for metric in metrics))


def test_a_binned_curve_runs_from_corner_to_corner():
    batch = torch.tensor([0.1, 0.3, 0.6, 0.9]), torch.tensor([0, 0, 1, 1])
    assert ours.AUROC("binary", thresholds=[0.25, 0.5])(*batch) == 1
    assert torchmetrics.AUROC("binary", thresholds=[0.25, 0.5])(*batch) == 0.5


def test_a_constant_prediction_has_no_correlation():
    batch = torch.ones(4), torch.tensor([0, 1, 1, 1])
    assert ours.MatthewsCorrCoef("binary")(*batch) == 0 < torchmetrics.MatthewsCorrCoef("binary")(*batch)
    assert [ours.MatthewsCorrCoef("binary")(torch.ones(2), torch.full([2], label)) for label in (0, 1)] == [-1, 1]


@pytest.mark.parametrize("positions", [(), (1,)])
def test_the_first_classes_win_a_tie_for_the_top_k(positions):
    metric = ours.Accuracy("multiclass", num_classes=4, top_k=2, average=None)
    assert metric(torch.zeros(4, 4, *positions), torch.arange(4).reshape(4, *positions)).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    ("name", "task"), [case for case in CASES if case[0] in ("AUROC", "F1Score", "CalibrationError")]
)
def test_half_precision_is_read_as_its_values(name, task, dtype):
    size = {} if task == "binary" else {"num_classes" if task == "multiclass" else "num_labels": 3}
    ((preds, target),) = batches_for(task, 3, "logit", sizes=[50])
    preds = preds.to(dtype).requires_grad_()
    found, expected = (getattr(ours, name)(task, **size)(one, target.byte()) for one in (preds, preds.float()))
    torch.testing.assert_close(found, expected)


def test_a_large_batch_is_shared_between_threads():
    ((preds, target),) = batches_for("multiclass", 300, "logit", seed=1, sizes=[4000])
    for name, options in ("Accuracy", {"top_k": 20}), ("CalibrationError", {}):
        metrics = (getattr(one, name)("multiclass", num_classes=300, **options) for one in (ours, torchmetrics))
        torch.testing.assert_close(*(metric(preds, target) for metric in metrics))


@given(st.integers(2, 70), st.sampled_from([1e-3, 1, 30, 1e30]), st.integers(0, 1000))
def test_the_top_probability_is_that_of_the_softmax(width, scale, seed):
    logits = torch.from_numpy(np.random.default_rng(seed).normal(size=(9, width)).round(1) * scale).float()
    logits[0, 0], logits[1, -1], logits[2, 0], logits[3] = -torch.inf, torch.nan, -torch.nan, -abs(logits[3]) - 1
    probabilities, classes = tensors.top_probability(logits)
    expected = logits.double().softmax(1).amax(1)
    torch.testing.assert_close(probabilities.double(), expected, rtol=1e-6, atol=0, equal_nan=True)
    assert classes[3:].tolist() == logits[3:].argmax(1).tolist()
