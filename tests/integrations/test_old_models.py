"""What release 0.1.0 pickled inside users' models still loads and works. That release wrote these files."""

import pickle
from pathlib import Path

import pytest
import torch
from sklearn.linear_model import LogisticRegression

from rocsweep.integrations.torch import Metrics

FOLDER = Path(__file__).parent / "version_0_1_0"


def test_callbacks_and_scorers():
    old, y, p = pickle.loads((FOLDER / "callbacks.pickle").read_bytes()), [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
    assert old["lightgbm"](y, p) == ("fbeta(beta=2, threshold=0.3)", pytest.approx(10 / 11), True)
    assert old["xgboost"](y, p) == 0.75
    X, names = [[0], [1], [2], [3]], ["ok", "ok", "fraud", "fraud"]
    assert old["scorer"](LogisticRegression().fit(X, names), X, names) == 1


def from_state_dict():
    model = torch.nn.Sequential(Metrics(["roc_auc", "tp"]))
    model.load_state_dict(torch.load(FOLDER / "state_dict.pt"))
    return model


@pytest.mark.parametrize("load", [from_state_dict, lambda: torch.load(FOLDER / "model.pt", weights_only=False)])
def test_torch_metrics_with_their_data(load):
    (metric,) = load()
    assert metric.compute() == {"roc_auc": 0.75, "tp": 1}
    metric.update(torch.tensor([0.9]), torch.tensor([1]))
    assert metric.compute() == {"roc_auc": pytest.approx(5 / 6), "tp": 2}
    metric.reset()
    assert metric(torch.tensor([0.2, 0.9]), torch.tensor([0, 1])) == metric.compute() == {"roc_auc": 1, "tp": 1}
