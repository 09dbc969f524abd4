"""Whatever release 0.1.0 saved loads whole, and can be updated, merged and saved again."""

import pickle
from pathlib import Path

import pytest
import torch

import rocsweep as rs
from rocsweep.integrations.torch import Metrics
from tests.streaming.examples import CHECKPOINTS, EXAMPLES, example
from tests.streaming.reports import WITH_INTERVALS, assert_same_report, fed
from tests.support.checks import assert_close, quietly

FOLDER = Path(__file__).parent / "version_1"
LOADERS = {"rocsweep": rs.load, "pickle": lambda path: pickle.loads(path.read_bytes())}


# What 0.1.0 guessed must now be said.
READINGS = {
    "multiclass": {"score_type": "score"},
    "unnamed_columns": {"score_type": "score", "labels": [0, 1, 2]},
    "unnamed_probabilities": {"labels": [0, 1, 2]},
}


def assert_same(accumulator, expected, name):
    assert (type(accumulator), accumulator.n) == (type(expected), expected.n)
    reading = READINGS.get(name, {})
    found, wanted = (quietly(one.evaluate, **reading) for one in (accumulator, expected))
    assert (list(found), found.dropped) == (list(wanted), wanted.dropped)
    for metric, estimate in wanted.items():
        if estimate.bounds is not None:  # the two may have been coarsened into different ranges
            assert max(estimate.bounds[0], found[metric].bounds[0]) <= min(estimate.bounds[1], found[metric].bounds[1])
        else:
            # Log odds that are equal in theory may differ in the last bit from those of 0.1.0, which breaks a tie.
            is_area = metric in ("roc_auc", "average_precision")
            assert_close(found[metric].value, estimate.value, 5e-3 if name == "logits" and is_area else 1e-12)
    reports = (quietly(one.evaluate, "f1", confidence_level=0.95, **reading) for one in (accumulator, expected))
    assert_same_report(*reports, 1e-9, WITH_INTERVALS)


@pytest.mark.parametrize("suffix", LOADERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_accumulator_loads_and_takes_more(name, suffix):
    loaded, fresh = LOADERS[suffix](FOLDER / f"{name}.{suffix}"), example(name)
    assert_same(loaded, fresh, name)
    for accumulator in (loaded, fresh):
        fed(accumulator, *EXAMPLES[name][1:]).merge(example(name))
    assert loaded.n == 3 * example(name).n
    assert_same(rs.load(loaded.to_bytes()), fresh, name)


@pytest.mark.parametrize("whole", [False, True], ids=["state_dict", "module"])
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_torch_checkpoint_loads_and_takes_more(name, whole):
    options, *batch = CHECKPOINTS[name]
    batch, fresh = list(map(torch.as_tensor, batch)), Metrics(**options)
    if whole:
        loaded = torch.load(FOLDER / "modules.pt", weights_only=False)[name]
    else:
        loaded = Metrics(**options)
        loaded.load_state_dict(torch.load(FOLDER / "state_dicts.pt", weights_only=True)[name])
    fresh.update(*batch)
    for metrics in (loaded, fresh):
        other = Metrics(**options)
        other.update(*(column[:30] for column in batch))
        metrics.update(*(column[:9] for column in batch))
        metrics.merge_state(other)
    assert loaded.report().n == 99
    for metric, value in fresh.compute().items():
        assert_close(loaded.compute()[metric].numpy(), value.numpy())


@pytest.mark.parametrize("name", ["exact_weighted", "coarsened", "coarsened_weighted", "two_columns", "logits"])
def test_losses_keep_their_values_and_intervals(name):
    both = rs.load(FOLDER / f"{name}.rocsweep"), example(name)
    assert_same_report(*(one.evaluate("log_loss", confidence_level=0.95) for one in both), 1e-9, WITH_INTERVALS)
    assert_same_report(*(one.evaluate("brier") for one in both))


@pytest.mark.parametrize("name", ["probabilities", "probabilities_coarsened", "logits"])
def test_the_interval_of_multiclass_brier_errs_on_the_wide_side(name):
    loaded, fresh = rs.load(FOLDER / f"{name}.rocsweep"), example(name)
    for _ in range(2):
        wide, exact = (one.evaluate("brier", confidence_level=0.95)["brier"] for one in (loaded, fresh))
        assert_close(wide.value, exact.value)
        assert wide.low < exact.low < exact.high < wide.high
        loaded.merge(example(name)), fresh.merge(example(name))


def test_top_label_calibration_is_refused_and_the_mean_over_classes_is_named():
    loaded, fresh = rs.load(FOLDER / "probabilities.rocsweep"), example("probabilities")
    assert_same_report(loaded.evaluate("classwise_ece"), fresh.evaluate("classwise_ece"))
    for accumulator in (loaded, rs.load(loaded.to_bytes()), fresh.merge(loaded)):
        with pytest.raises(ValueError, match="classwise_ece"):
            accumulator.evaluate("ece")


def test_a_threshold_report_is_found_where_old_pickles_name_it():
    assert pickle.loads(b"crocsweep.streaming.threshold_counter\nThresholdReport\n.") is rs.ThresholdReport
