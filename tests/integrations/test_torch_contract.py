"""The classes inside torchmetrics' collections and wrappers, Lightning, `torch.compile` and several processes."""

import copy
import io
import pickle
import sys

import pytest
import torch
import torchmetrics
from torchmetrics import wrappers

from rocsweep.integrations import torch as ours
from tests.integrations.test_torch_values import batches_for, fed
from tests.process.running import output_of, start

BINARY = list(batches_for("binary", 2, "logit", seed=1, sizes=(30, 20, 25, 30)))
CLASSES = list(batches_for("multiclass", 3, "logit", seed=1, sizes=(30, 20, 25, 30)))
close = torch.testing.assert_close


def collection_of(library, **options):
    three = {"task": "multiclass", "num_classes": 3}
    members = [library.AUROC(**three), library.AveragePrecision(**three), library.CalibrationError(**three)]
    members += [
        library.F1Score(**three, average="macro"),
        library.CohenKappa(**three),
        library.ConfusionMatrix(**three),
    ]
    members += [library.Accuracy(**three), library.Recall(**three, top_k=2)]
    return torchmetrics.MetricCollection(members, **options)


@pytest.mark.parametrize("calls", ["uuuu", "ffff", "uffu", "fufc", "ucff"])
def test_a_collection_groups_those_that_keep_the_same_things(calls):
    mine, theirs = collection_of(ours), collection_of(torchmetrics, compute_groups=False)
    for _ in range(2):
        for call, batch in zip(calls, CLASSES, strict=True):
            if call == "c":
                mine = pickle.loads(pickle.dumps(mine.clone()))
                list(mine.values())  # which makes torchmetrics copy the states
            found, expected = ((one if call == "f" else one.update)(*batch) for one in (mine, theirs))
            close([found, mine.compute()], [expected, theirs.compute()])
        mine.reset(), theirs.reset()
    sizes = sorted(map(len, mine.compute_groups.values()))
    assert sizes == ([1, 1, 1, 2, 3] if "u" in calls else [1] * 8)


def test_other_thresholds_or_earlier_data_keep_metrics_apart():
    members = {"a": ours.Recall("binary"), "b": ours.Recall("binary", threshold=0.5001)}
    members["c"] = fed(ours.Recall("binary"), BINARY[:1])
    assert len(fed(torchmetrics.MetricCollection(members), BINARY).compute_groups) == 3
    with pytest.raises(ValueError, match="different groups"):
        fed(torchmetrics.MetricCollection(members, compute_groups=[["a", "b"]]), BINARY).compute()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda one: wrappers.Running(one.CohenKappa("multiclass", num_classes=3), window=2),
        lambda one: wrappers.ClasswiseWrapper(one.Precision("multiclass", num_classes=3, average=None)),
        lambda one: wrappers.MinMaxMetric(one.Accuracy("multiclass", num_classes=3)),
        lambda one: wrappers.BootStrapper(one.F1Score("multiclass", num_classes=3), num_bootstraps=3),
        lambda one: 1 - one.Accuracy("multiclass", num_classes=3) * one.JaccardIndex("multiclass", num_classes=3),
    ],
    ids=["running", "classwise", "minmax", "bootstrap", "arithmetic"],
)
@pytest.mark.parametrize("call", ["update", "forward"])
def test_inside_wrappers(wrap, call):
    def values(library):
        torch.manual_seed(0)
        wrapped = wrap(library).to("cpu")
        return [[getattr(wrapped, call)(*batch), wrapped.compute()] for batch in CLASSES]

    close(values(ours), values(torchmetrics))


def test_a_running_window_of_scores():
    running, last = (
        fed(wrappers.Running(ours.AUROC("binary"), 2), BINARY),
        fed(torchmetrics.AUROC("binary"), BINARY[2:]),
    )
    close(running.compute(), last.compute())


def test_inside_wrappers_of_several_outputs():
    preds, target = next(batches_for("multilabel", 2, "logit"))
    found, expected = (
        wrappers.MultioutputWrapper(one.AUROC("binary"), 2)(preds, target) for one in (ours, torchmetrics)
    )
    close(found, expected.float())
    tasks = wrappers.MultitaskWrapper({"a": ours.AUROC("binary")})
    close(tasks({"a": preds[:, 0]}, {"a": target[:, 0]})["a"], found[0])


def test_a_tracker_knows_which_way_is_better():
    def best(library):
        tracker = wrappers.MetricTracker(
            torchmetrics.MetricCollection([library.AUROC("binary"), library.CalibrationError("binary")]), maximize=None
        )
        for batch in BINARY:
            tracker.increment()
            tracker.update(*batch)
        return tracker.best_metric(return_step=True)

    close(best(ours), best(torchmetrics), rtol=1e-5, atol=0)


def test_inside_a_compiled_step():
    mine, single, theirs = collection_of(ours), ours.Accuracy("multiclass", num_classes=3), collection_of(torchmetrics)

    @torch.compile(backend="eager")
    def step(preds, target):
        mine.update(preds * 1, target)
        return single(preds * 1, target) + 0 * single.compute()

    for batch in CLASSES:
        close(step(*batch), theirs(*batch)["MulticlassAccuracy"])
    close(mine.compute(), theirs.compute())


class Subclassed(ours.Accuracy):
    def __init__(self):
        super().__init__("binary", multidim_average="samplewise")


@pytest.mark.parametrize("make", [lambda: ours.F1Score("binary"), lambda: ours.AUROC("binary", 50), Subclassed])
@pytest.mark.parametrize("kind", ["probability", "logit"])
def test_data_survives_merging_pickling_and_a_checkpoint(make, kind):
    batches = [*batches_for("binary", 2, "probability", positions=[4]), *batches_for("binary", 2, kind, positions=[4])]
    first, second = fed(make(), batches[:2]), fed(make(), batches[2:4])
    before = second.compute()
    first.merge_state(second)
    first = fed(pickle.loads(pickle.dumps(first)), batches[4:5])
    assert type(first) is type(second)
    assert first.state_dict() == {}
    first.persistent(True)
    torch.save(torch.nn.Sequential(first).state_dict(), file := io.BytesIO())
    restored = torch.nn.Sequential(make())
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    close(fed(restored.half()[0], batches[5:]).compute(), fed(make(), batches).compute())
    close(copy.deepcopy(second).compute(), before)
    with pytest.raises(ValueError, match="same options"):
        first.merge_state(ours.F1Score("binary", threshold=0.3))


@pytest.mark.parametrize("name", ["Accuracy", "Specificity", "AUROC", "CalibrationError"])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("call", ["update", "forward"])
def test_a_refused_batch_changes_nothing(name, task, call):
    batches = list(batches_for(task, 3, "probability"))
    metric, (preds, target) = (
        fed(getattr(ours, name)(task, num_classes=3), batches),
        next(batches_for(task, 3, "logit")),
    )
    metric.persistent(True)
    before = metric.state_dict(), metric.update_count
    for message, batch in {
        "shape": (preds[:-1], target),
        "7": (preds, target.index_fill(0, torch.tensor(5), 7)),
        "NaN": (preds.index_fill(0, torch.tensor(5), torch.nan), target),
        "sample_weight": (preds, target, -torch.ones(len(target))),
    }.items():
        with pytest.raises(ValueError, match=message):
            getattr(metric, call)(*batch)
        close((metric.state_dict(), metric.update_count), before)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ours.Accuracy("multiclass"), "num_classes"),
        (lambda: ours.CohenKappa("multilabel"), "task"),
        (lambda: ours.Accuracy("multiclass", num_classes=3, top_k=4), "top_k"),
        (lambda: ours.AUROC("multiclass", num_classes=3, max_fpr=0.1), "max_fpr"),
        (lambda: ours.AUROC("multiclass", num_classes=3, average="micro"), "average"),
        (lambda: ours.AUROC("binary", treshold=0.3), "treshold"),
        (lambda: ours.Accuracy("multiclass", num_classes=3)(torch.eye(3), torch.eye(3).long()), r"\(3, 3\)"),
        (lambda: ours.Accuracy("multiclass", num_classes=3)(torch.eye(3), torch.tensor([0, 1, -100])), "ignore_index"),
        (lambda: ours.Accuracy("multilabel", num_labels=2)(torch.eye(3), torch.eye(3)), r"\(N, 2, \.\.\.\)"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["AUROC", "Accuracy", "JaccardIndex", "MatthewsCorrCoef", "ConfusionMatrix"])
@pytest.mark.parametrize(("task", "size"), [("binary", 2), ("multiclass", 2), ("multiclass", 3), ("multilabel", 3)])
def test_no_rows_give_a_tensor_of_the_usual_shape(name, task, size):
    options = {"task": task, "num_classes": size, "num_labels": size, "ignore_index": -1}
    options |= {"average": None} if name in ("AUROC", "Accuracy", "JaccardIndex") else {}
    metric, (preds, target) = getattr(ours, name)(**options), next(batches_for(task, size, "logit"))
    values = [metric.compute(), metric(preds[:0], target[:0]), metric(preds, torch.full_like(target, -1))]
    usual = metric(preds, target)
    close(values, [torch.full_like(usual, torch.nan if name == "AUROC" else 0)] * 3, equal_nan=True)
    close(metric.compute(), usual)


@pytest.mark.parametrize(
    ("make", "task", "size"),
    [
        (lambda: ours.F1Score("binary"), "binary", 2),
        (lambda: ours.F1Score("multilabel", num_labels=4), "multilabel", 4),
        (lambda: ours.CohenKappa("multiclass", num_classes=4), "multiclass", 4),
        (lambda: ours.AUROC("binary", thresholds=5), "binary", 2),
        (lambda: ours.Accuracy("multiclass", num_classes=30_000, top_k=5), "multiclass", 30_000),
    ],
)
def test_counts_take_constant_memory(make, task, size):
    rows = 20 if size > 10 else 20_000
    sizes = [len(pickle.dumps(fed(make(), batches_for(task, size, "probability", sizes=[rows] * n)))) for n in (1, 4)]
    assert sizes[1] - 20 < sizes[0] < 10_000


def test_plots():
    axes = fed(ours.ConfusionMatrix("binary"), BINARY).plot(labels=["no", "yes"])[1]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["no", "yes"]
    assert fed(ours.AUROC("binary"), BINARY).plot()[1].get_ylabel() == "BinaryAUROC"


@pytest.mark.filterwarnings("ignore::UserWarning:lightning", "ignore::FutureWarning")
def test_a_lightning_trainer_logs_what_it_does_with_torchmetrics(tmp_path):
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self, library):
            super().__init__()
            self.layer, self.auc = torch.nn.Linear(3, 3), library.AUROC("multiclass", num_classes=3)
            scalars = [one for name, one in collection_of(library).items() if "Matrix" not in name]
            self.held_out, self.history = torchmetrics.MetricCollection(scalars, prefix="val_"), []

        def training_step(self, batch, _):
            logits = self.layer(batch[0])
            self.auc(logits, batch[1])
            self.log("auc", self.auc, on_step=True, on_epoch=True)
            return torch.nn.functional.cross_entropy(logits, batch[1])

        def validation_step(self, batch, _):
            self.held_out.update(self.layer(batch[0]), batch[1])
            self.log_dict(self.held_out)

        def on_train_epoch_end(self):
            self.history.append(dict(self.trainer.callback_metrics))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.5)

    def history(library):
        torch.manual_seed(0)
        best = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path / library.__name__, monitor="val_MulticlassAUROC")
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        trainer, model = lightning.Trainer(accelerator="cpu", max_epochs=3, callbacks=[best], **quiet), Model(library)
        trainer.fit(model, *(torch.utils.data.DataLoader(part, batch_size=None) for part in (CLASSES, CLASSES[1:])))
        Model.load_from_checkpoint(best.best_model_path, library=library)
        return model.history

    found = history(ours)
    assert len(found) == 3
    assert {"auc_step", "auc_epoch", "val_MulticlassF1Score"} <= found[0].keys()
    close(found, history(torchmetrics))


ONE_RANK = """
import warnings
import torch, torchmetrics
from rocsweep.integrations import torch as ours

warnings.filterwarnings("ignore", ".*before the ``update``")
torch.distributed.init_process_group("gloo", f"file://{FOLDER}/meeting", rank=RANK, world_size=2)
found = []
for metric, shards in torch.load(f"{FOLDER}/jobs", weights_only=False):
    for batch in shards[RANK]:
        metric.update(*batch)
    found.append(metric.compute())
stepping = ours.AUROC("binary", dist_sync_on_step=True)
found.append(stepping(torch.tensor([[0.1, 0.2], [0.8, 0.9]][RANK]), torch.tensor([0, 1])))
found.append(stepping.report().n)
torch.save(found, f"{FOLDER}/{RANK}")
torch.distributed.destroy_process_group()
"""


def test_two_processes_agree_with_one(tmp_path):
    """Shards are uneven or empty, and only one process sees that the scores are logits."""
    labels = list(batches_for("multilabel", 3, "logit", -1, positions=[2]))
    jobs = [
        (collection_of(ours), [list(batches_for("multiclass", 3, "probability")), CLASSES]),
        (collection_of(ours), [[], CLASSES]),
        (ours.Accuracy("binary"), [list(batches_for("binary", 2, "probability")), BINARY]),
        (ours.AUROC("multilabel", num_labels=3, ignore_index=-1), [labels[:1], labels[1:]]),
        (ours.F1Score("multilabel", num_labels=3, ignore_index=-1), [labels, []]),
        (
            ours.F1Score("multilabel", num_labels=3, ignore_index=-1, multidim_average="samplewise"),
            [labels[:2], labels],
        ),
    ]
    torch.save(jobs, tmp_path / "jobs")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [
        start(f"RANK, FOLDER = {rank}, {str(tmp_path)!r}", ONE_RANK, GLOO_SOCKET_IFNAME=loopback) for rank in (0, 1)
    ]
    try:
        for rank in ranks:
            output_of(rank)
    finally:
        for rank in ranks:
            rank.kill()
    expected = [fed(metric, first + second).compute() for metric, (first, second) in jobs] + [torch.tensor(0.75), 4]
    close([torch.load(tmp_path / rank) for rank in "01"], [expected] * 2)
