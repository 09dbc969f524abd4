"""Whatever release 0.1.0 saved loads whole, and can be updated, merged and saved again."""

import io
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


def assert_same(accumulator, expected):
    assert (type(accumulator), accumulator.n) == (type(expected), expected.n)
    assert_same_report(quietly(accumulator.evaluate), quietly(expected.evaluate))
    reports = (quietly(one.evaluate, "f1", confidence_level=0.95) for one in (accumulator, expected))
    assert_same_report(*reports, 1e-9, WITH_INTERVALS)


@pytest.mark.parametrize("suffix", LOADERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_accumulator_loads_and_takes_more(name, suffix):
    loaded, fresh = LOADERS[suffix](FOLDER / f"{name}.{suffix}"), example(name)
    assert_same(loaded, fresh)
    for accumulator in (loaded, fresh):
        fed(accumulator, *EXAMPLES[name][1:]).merge(example(name))
    assert loaded.n == 3 * example(name).n
    assert_same(rs.load(io.BytesIO(loaded.to_bytes())), fresh)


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
