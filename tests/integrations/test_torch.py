import io
import json
import pickle
import sys

import pytest
import torch
import torchmetrics
from sklearn import metrics as sklearn
from torchmetrics.classification import BinaryAUROC

import rocsweep as rs
from rocsweep.integrations.torch import Metrics
from tests.naive import ranking as naive
from tests.process.running import output_of, start
from tests.support.checks import assert_close, quietly
from tests.support.strategies import simulated

Y, P = (torch.from_numpy(array) for array in simulated(200))
P = P.round(decimals=2).float()
LOGITS = torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
CLASSES = (LOGITS + torch.randn(200, 4, generator=torch.Generator().manual_seed(1))).argmax(1).sort().values
EXACT_AUC = naive.roc_auc(naive.rows(Y, P))


def fed(metric, preds=P, target=Y, size=30):
    for batch in zip(preds.split(size), target.split(size), strict=True):
        metric.update(*batch)
    return metric


def test_in_a_collection_beside_torchmetrics_own():
    members = [Metrics(["roc_auc", rs.metric("fbeta", beta=2)]), BinaryAUROC()]
    collection = torchmetrics.MetricCollection(members, prefix="train_")
    validation = collection.clone(prefix="val_")
    values = fed(collection).compute()
    assert_close(values["train_roc_auc"], EXACT_AUC)
    assert_close(values["train_fbeta(beta=2)"], sklearn.fbeta_score(Y, P >= 0.5, beta=2))
    assert values["train_BinaryAUROC"].item() == pytest.approx(float(EXACT_AUC))
    assert_close(fed(validation, P[:50], Y[:50]).compute()["val_roc_auc"], sklearn.roc_auc_score(Y[:50], P[:50]))
    collection.reset()
    assert fed(collection, P[:50], Y[:50]).compute()["train_roc_auc"] == validation.compute()["val_roc_auc"]


def test_two_in_one_collection_keep_their_own_data():
    members = {"low": Metrics("tp", threshold=0.2), "high": Metrics("tp", threshold=0.6), "same": Metrics("fp")}
    values = fed(torchmetrics.MetricCollection(members)).compute()
    assert [values["low_tp"], values["high_tp"]] == [Y[P >= 0.2].sum(), Y[P >= 0.6].sum()]
    assert values["same_fp"] == (1 - Y)[P >= 0.5].sum()


def test_a_call_gives_the_batchs_value_and_adds_the_batch():
    metric, weights = Metrics("roc_auc"), torch.linspace(0, 2, 200)
    for rows in (slice(0, 80), slice(80, 200)):
        value = metric(P[rows].clone().requires_grad_(), Y[rows], sample_weight=weights[rows])["roc_auc"]
        assert_close(value, naive.roc_auc(naive.rows(Y[rows], P[rows], weights[rows])))
    assert_close(metric.compute()["roc_auc"], naive.roc_auc(naive.rows(Y, P, weights)))


def test_results_are_never_stale():
    metric = Metrics("recall")
    metric.update(torch.tensor([1]), torch.tensor([1]))
    assert metric.compute()["recall"] == 1
    metric.update(torch.tensor([0]), torch.tensor([1]))
    assert metric.compute()["recall"] == 0.5


def test_logits_are_not_guessed_batch_by_batch():
    metric = fed(Metrics("roc_auc"), torch.tensor([0.8, 0.9, -1, 1.2]), torch.tensor([0, 1, 0, 1]), size=2)
    assert metric.compute()["roc_auc"] == 1


def test_column_j_is_class_j_though_a_batch_lacks_classes():
    metric = Metrics(["log_loss", "f1"], score_type="logit", average="weighted")
    first = quietly(metric, LOGITS[:9], CLASSES[:9])
    assert_close(first["log_loss"], torch.nn.functional.cross_entropy(LOGITS[:9].double(), CLASSES[:9]).item())
    values = fed(metric, LOGITS[9:], CLASSES[9:]).compute()
    assert_close(values["log_loss"], torch.nn.functional.cross_entropy(LOGITS.double(), CLASSES).item())
    assert_close(values["f1"], sklearn.f1_score(CLASSES, LOGITS.argmax(1), average="weighted"))


def test_the_options_choose_the_accumulator():
    counted = fed(Metrics("tp", thresholds=[0.2, 0.6])).compute()["tp"]
    assert counted.tolist() == [Y[P >= 0.2].sum(), Y[P >= 0.6].sum()]
    kappa = fed(Metrics("kappa", score_type="label"), LOGITS.argmax(1), CLASSES).compute()["kappa"]
    assert_close(kappa, sklearn.cohen_kappa_score(CLASSES, LOGITS.argmax(1)))
    with pytest.raises(ValueError, match="max_bytes must be at least"):
        Metrics("roc_auc", max_bytes=1)


def test_the_report_has_intervals():
    found = fed(Metrics("roc_auc")).report(confidence_level=0.95)["roc_auc"]
    expected = rs.evaluate(Y, P, "roc_auc", confidence_level=0.95)["roc_auc"]
    assert_close([found.low, found.high], [expected.low, expected.high])


def test_data_survives_merging_pickling_and_a_checkpoint():
    first, second = Metrics("roc_auc"), fed(Metrics("roc_auc"), P[:70], Y[:70])
    first.merge_state(second)
    first = fed(pickle.loads(pickle.dumps(fed(first, P[70:90], Y[70:90]))), P[90:], Y[90:])
    assert second.report().n == 70
    with pytest.raises(ValueError, match="same options"):
        Metrics("roc_auc", threshold=0.9).merge_state(second)
    assert torch.nn.Sequential(first).state_dict() == {}
    first.persistent(True)
    file, restored = io.BytesIO(), torch.nn.Sequential(Metrics("roc_auc"))
    torch.save(torch.nn.Sequential(first).state_dict(), file)
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert_close(restored.half()[0].compute()["roc_auc"], EXACT_AUC)


def test_a_rejected_batch_changes_nothing():
    metric = fed(Metrics("roc_auc"))
    with pytest.raises(ValueError, match="wrong way round"):
        metric.update(Y, P)
    assert_close(metric.compute()["roc_auc"], EXACT_AUC)


def test_inside_a_compiled_step():
    metric, other = Metrics("roc_auc"), Metrics("roc_auc")

    @torch.compile(backend="eager")
    def step(preds, target):
        metric.update(preds * 1, target)
        return other(preds, target)["roc_auc"] + 0 * metric.compute()["roc_auc"]

    for rows in (slice(0, 100), slice(100, 200)):
        assert_close(step(P[rows], Y[rows]), sklearn.roc_auc_score(Y[rows], P[rows]))
    assert_close([metric.compute()["roc_auc"], other.compute()["roc_auc"]], [EXACT_AUC] * 2)


@pytest.mark.parametrize("call", ["update", "forward"])
def test_a_running_window(call):
    running = torchmetrics.wrappers.Running(Metrics("roc_auc"), window=3)
    for end in range(40, 201, 40):
        getattr(running, call)(P[end - 40 : end], Y[end - 40 : end])
        running, window = pickle.loads(pickle.dumps(running)).to("cpu").cpu(), slice(max(end - 120, 0), end)
        for _ in range(2):
            assert_close(running.compute()["roc_auc"], sklearn.roc_auc_score(Y[window], P[window]))
    running.reset()
    assert_close(fed(running, size=100).compute()["roc_auc"], EXACT_AUC)


@pytest.mark.parametrize("group", [["a", "b"], ["b", "a"]], ids="".join)
@pytest.mark.parametrize("calls", ["uuuu", "ffff", "uffu", "fufc", "cfuf"])
def test_a_compute_group_sees_each_batch_once(group, calls):
    collection = torchmetrics.MetricCollection({"a": Metrics("roc_auc"), "b": Metrics("tp")}, compute_groups=[group])
    for _ in range(2):
        for call, preds, target in zip(calls, P.split(50), Y.split(50), strict=True):
            if call == "c":
                collection = collection.clone()
                list(collection.values())  # which makes torchmetrics copy the states
            (collection if call == "f" else collection.update)(preds, target)
            values = collection.compute()
        assert_close([values["roc_auc"], values["tp"]], [EXACT_AUC, Y[P >= 0.5].sum()])
        assert [metric.report().n for metric in collection.values(copy_state=False)] == [200, 200]
        collection.reset()


def test_a_compute_group_needs_the_same_options():
    members = {"low": Metrics("tp", threshold=0.2), "high": Metrics("tp", threshold=0.6)}
    with pytest.raises(ValueError, match="different groups"):
        fed(torchmetrics.MetricCollection(members, compute_groups=[["low", "high"]])).compute()


def test_inside_torchmetrics_other_wrappers():
    tracker = torchmetrics.wrappers.MetricTracker(torchmetrics.MetricCollection([Metrics("roc_auc")]), maximize=True)
    for preds in (1 - P, P):
        tracker.increment()
        fed(tracker, preds)
    assert_close(tracker.best_metric()["roc_auc"], EXACT_AUC)
    tasks = torchmetrics.wrappers.MultitaskWrapper({"a": Metrics("roc_auc")})
    tasks.update({"a": P}, {"a": Y})
    assert_close(tasks.compute()["a"]["roc_auc"], EXACT_AUC)


ONE_RANK = """
import json, warnings
import torch, torchmetrics
from rocsweep.integrations.torch import Metrics

warnings.filterwarnings("ignore", ".*before the ``update``")
torch.distributed.init_process_group("gloo", f"file://{FOLDER}/meeting", rank=RANK, world_size=2)
y, p, classes, logits = torch.load(f"{FOLDER}/data")
found = {}

uneven = torchmetrics.MetricCollection({"ranks": Metrics("roc_auc"), "counts": Metrics("tp", thresholds=[0.5])})
for rows in [[slice(0, 7), slice(7, 7), slice(7, 30)], [slice(30, 150)]][RANK]:
    uneven.update(p[rows], y[rows])
found["midway"] = uneven.compute()["roc_auc"].item()
rows = [slice(150, 151), slice(151, 200)][RANK]
uneven.update(p[rows], y[rows])
found["uneven"] = uneven.compute()["roc_auc"].item()
found["n"] = uneven["ranks"].report().n
found["tp"] = uneven.compute()["tp"].item()

empty = Metrics("log_loss", score_type="logit")
if RANK == 1:
    empty.update(logits, classes)
found["empty"] = empty.compute()["log_loss"].item()

stepping = Metrics("roc_auc", dist_sync_on_step=True)
found["step"] = stepping(torch.tensor([[0.1, 0.2], [0.8, 0.9]][RANK]), torch.tensor([0, 1]))["roc_auc"].item()
print(json.dumps(found))
torch.distributed.destroy_process_group()
"""


def test_two_processes_are_exact_with_uneven_and_empty_shards(tmp_path):
    torch.save((Y, P, CLASSES, LOGITS), tmp_path / "data")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [
        start(f"RANK, FOLDER = {rank}, {str(tmp_path)!r}", ONE_RANK, GLOO_SOCKET_IFNAME=loopback) for rank in (0, 1)
    ]
    try:
        first, second = (json.loads("".join(output_of(rank))) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert first == second
    assert_close(first["midway"], naive.roc_auc(naive.rows(Y[:150], P[:150])))
    assert_close(first["uneven"], EXACT_AUC)
    assert_close(first["empty"], torch.nn.functional.cross_entropy(LOGITS.double(), CLASSES).item())
    assert (first["n"], first["tp"], first["step"]) == (200, Y[P >= 0.5].sum(), 0.75)
