"""torchmetrics' arguments: what each means, and its check."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import torch

from rocsweep.data import options
from rocsweep.data.shapes import Task
from rocsweep.metrics.catalogue import MAX_BINS

_MEANINGS = {
    "task": (
        '{"binary", "multiclass", "multilabel"}',
        "Binary data has any shape. Multiclass `preds` are scores of shape (N, C, ...) or classes of shape (N, ...), "
        "beside a `target` of shape (N, ...). Multilabel data has shape (N, L, ...).",
    ),
    "num_classes": ("int", "C, for a multiclass task."),
    "num_labels": ("int", "L, for a multilabel task."),
    "threshold": ("float", "A binary or multilabel prediction is positive if its probability is above this."),
    "thresholds": (
        "int, list or tensor",
        "Round the probabilities down to these, or to so many from 0 to 1, which fixes the memory. By default the "
        "value is exact.",
    ),
    "average": (
        '{"micro", "macro", "weighted", "none", None}',
        "How to join the classes' or labels' values, if at all.",
    ),
    "multidim_average": ('{"global", "samplewise"}', "Whether to give one value, or one for each of the N samples."),
    "top_k": ("int", "A multiclass prediction is the true class if that is among the k highest, and else the highest."),
    "max_fpr": ("float", "Give the standardized area up to this false positive rate, for a binary task."),
    "weights": ('{"linear", "quadratic", "none", None}', "How a disagreement grows with the distance between classes."),
    "n_bins": ("int", "How many bins of equal width."),
    "norm": ('{"l1", "l2", "max"}', "Whether to take the mean, the root mean square or the largest of the bins' gaps."),
    "normalize": ('{"true", "pred", "all", "none", None}', "Divide by the sums of the rows, the columns or the whole."),
    "ignore_index": ("int", "Elements with this target are left out."),
    "validate_args": ("bool", "It has no effect: every batch is checked."),
    "zero_division": ("float", "The value where it would divide by zero."),
    "score_type": (
        '{"auto", "probability", "logit"}',
        'What `preds` are. With "auto" they are all logits if any of them, in any batch, lies outside [0, 1].',
    ),
    "kwargs": ("", "The options of `torchmetrics.Metric`."),
}


def described(names: Iterable[str]) -> str:
    """The Parameters section of a class's docstring."""
    lines = ["Parameters", "----------"]
    for name in names:
        kind, meaning = _MEANINGS[name]
        lines += [f"{name} : {kind}" if kind else f"**{name}", textwrap.indent(textwrap.fill(meaning, 112), "    ")]
    return "\n".join(lines)


@dataclass(frozen=True)
class MetricArguments:
    """Those of all the classes. One that the class or its task does not use has the value here."""

    task: Task
    num_classes: int | None = None
    num_labels: int | None = None
    threshold: float = 0.5
    thresholds: tuple[float, ...] | None = None
    average: str | None = None
    multidim_average: str = "global"
    top_k: int = 1
    max_fpr: float | None = None
    weights: Literal["linear", "quadratic"] | None = None
    n_bins: int = 15
    norm: str = "l1"
    normalize: str | None = None
    ignore_index: int | None = None
    zero_division: float = 0.0
    score_type: str = "auto"

    @classmethod
    def checked(cls, given: Mapping[str, Any], tasks: tuple[str, ...] = get_args(Task)) -> "MetricArguments":
        task = options.one_of("task", str(getattr(given["task"], "value", given["task"])).lower(), tasks)
        names = ({field.name for field in fields(cls)} & given.keys()) - {"task", *_UNUSED[task]}
        chosen = {name: _CHECKS[name](name, given[name]) for name in sorted(names)}
        arguments = cls(task, **chosen)  # type: ignore[arg-type]
        if arguments.top_k > arguments.size:
            raise ValueError(f"top_k must be at most num_classes, {arguments.size}, but is {arguments.top_k}.")
        if arguments.max_fpr is not None and task != "binary":
            raise ValueError(
                f"max_fpr is for a binary task, but task is {task!r}. Leave it out, or for the mean of the partial "
                "areas use Metrics(rocsweep.metric('partial_auc', fpr=(0, max_fpr)))."
            )
        return arguments

    @property
    def size(self) -> int:
        """The length of the second axis, or 2 for a binary task."""
        return self.num_classes or self.num_labels or 2


def _choice(*choices: str | None) -> Any:
    """With None for "none"."""
    return lambda name, value: None if options.one_of(name, value, choices) == "none" else value


def _thresholds(name: str, value: Any) -> tuple[float, ...] | None:
    """As torchmetrics makes them: in float32, unless they are a tensor."""
    if value is None:
        return None
    if isinstance(value, int):
        value = torch.linspace(0, 1, options.whole_number(name, value, 2, MAX_BINS), dtype=torch.float32, device="cpu")
    cuts = value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=torch.float32, device="cpu")
    if cuts.ndim != 1 or not len(cuts):
        raise ValueError(f"{name} must be a count or a list of probabilities, but is {value!r}.")
    return tuple(sorted({options.number(f"Each of {name}", cut, 0, 1) for cut in cuts.tolist()}))


# Programs that serve several tasks pass these whatever the task is.
_UNUSED = {
    "binary": ("num_classes", "num_labels", "average", "top_k"),
    "multiclass": ("num_labels", "threshold"),
    "multilabel": ("num_classes", "top_k"),
}
_CHECKS = {
    "num_classes": lambda name, value: options.whole_number(name, value, 2),
    "num_labels": options.whole_number,
    "threshold": lambda name, value: options.number(name, value, 0, 1),
    "thresholds": _thresholds,
    "average": _choice("micro", "macro", "weighted", "none", None),
    "multidim_average": _choice("global", "samplewise"),
    "top_k": options.whole_number,
    "max_fpr": lambda name, value: None if value in (None, 1) else options.number(name, value, 0, 1, "(]"),
    "weights": _choice("linear", "quadratic", "none", None),
    "n_bins": lambda name, value: options.whole_number(name, value, 1, MAX_BINS),
    "norm": _choice("l1", "l2", "max"),
    "normalize": _choice("true", "pred", "all", "none", None),
    "ignore_index": lambda name, value: None if value is None else options.whole_number(name, value, -(2**63)),
    "zero_division": lambda name, value: float("nan") if value != value else options.number(name, value, 0, 1),
    "score_type": _choice("auto", "probability", "logit"),
}
