"""Check a batch, and reduce its scores to one number for each element, on the device where they lie."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rocsweep import threads
from rocsweep.arrays import Array
from rocsweep.data.column import listed
from rocsweep.data.matrix import row_blocks
from rocsweep.data.shapes import Task
from rocsweep.kernels.rows import TIE_BITS, true_class_ranks
from rocsweep.kernels.top_label import top_softmax

_THREADED_SCORES = 1 << 20  # one core scans these in about 0.3 ms; waking another pays only beyond that


class TensorBatch(NamedTuple):
    preds: Tensor
    target: Tensor
    sample_weight: Any
    counts: Any


def aligned(task: Task, size: int, preds: Any, target: Any) -> tuple[Tensor, Tensor]:
    """Tensors that fit the task. Axes of length 1 may differ where the shapes must be the same."""
    if not (isinstance(preds, Tensor) and isinstance(target, Tensor)):
        preds, target = torch.as_tensor(preds), torch.as_tensor(target)
    preds = preds.detach() if preds.requires_grad else preds
    shape, truth = preds.shape, target.shape
    if task == "multiclass":
        if preds.is_floating_point() and shape == (*truth[:1], size, *truth[1:]) and truth:
            return preds, target
        if shape == truth and not (preds.is_floating_point() and shape[1:2] == (size,)):  # not one-hot targets
            return torch.atleast_1d(preds, target)  # type: ignore[no-any-return, no-untyped-call]
        wanted = f"be float scores of shape (N, {size}, ...) or classes of shape (N, ...), and target classes"
    elif task == "multilabel":
        if shape == truth and len(shape) > 1 and shape[1] == size:
            return preds, target
        wanted = f"have shape (N, {size}, ...), and target the same"
    else:
        if shape == truth and shape:
            return preds, target
        if preds.squeeze().shape == target.squeeze().shape:
            return preds.reshape(truth or 1), target.reshape(truth or 1)
        wanted = "have the shape of target"
    raise ValueError(
        f"With task={task!r}, preds must {wanted}, but preds is {preds.dtype} of shape {tuple(shape)} and target has "
        f"shape {tuple(truth)}. Pass preds first, with any classes or labels along the second axis."
    )


def widened(scores: Tensor) -> Tensor:
    """With 32 bits or more, and the same values."""
    return scores if scores.dtype in (torch.float32, torch.float64) else scores.float()


def kept_values(values: Tensor, target: Tensor, ignore_index: int | None) -> Tensor:
    """With 0 at each ignored element."""
    if ignore_index is None:
        return values
    ignored = is_ignored(target, ignore_index)
    return values.masked_fill(ignored if values.ndim == target.ndim else ignored.unsqueeze(1), 0)


def is_ignored(target: Tensor, ignore_index: int | None) -> Tensor:
    if ignore_index is None:
        return torch.zeros_like(target, dtype=torch.bool)
    return (target if target.is_floating_point() else target.long()) == ignore_index  # as a byte, -100 would be 156


def within_unit(scores: Tensor, target: Tensor, ignore_index: int | None) -> bool:
    """Whether all that are not ignored lie in [0, 1]. It refuses NaN."""
    if not scores.numel():
        return True
    low, high = map(float, scores.aminmax())
    if not (low >= 0 and high <= 1) and ignore_index is not None:
        return within_unit(kept_values(scores, target, ignore_index), target, None)
    if low != low:
        raise _not_a_number()
    return low >= 0 and high <= 1


def refuse_nan(scores: Tensor, target: Tensor, ignore_index: int | None) -> None:
    if (total := float(scores.sum())) != total and kept_values(scores, target, ignore_index).isnan().any():
        raise _not_a_number()


def _not_a_number() -> ValueError:
    return ValueError("preds must hold numbers, but holds NaN, or logits with no softmax. Has training diverged?")


def checked_classes(name: str, labels: Tensor, target: Tensor, size: int, ignore_index: int | None) -> Tensor:
    """A copy as int64, with 0 at each ignored element."""
    given = kept_values(labels, target, ignore_index)
    classes = given.long().clamp(0, size - 1)
    if not torch.equal(classes, given):
        others = listed(
            np.unique((widened(given) if given.is_floating_point() else given)[classes != given].cpu().numpy()), 4
        )
        advice = "Pass a label that marks padding as ignore_index" if name == "target" else "Pass scores as floats"
        raise ValueError(f"{name} must hold classes from 0 to {size - 1}, but holds {others}. {advice}.")
    return classes


def _host_matrix(scores: Tensor) -> Array | None:
    """For NumPy and the kernels, which are several times quicker along short rows than PyTorch is."""
    return np.ascontiguousarray(widened(scores).numpy()) if scores.ndim == 2 and scores.is_cpu and len(scores) else None


def _by_rows(task: Callable[[slice], object], matrix: Array) -> None:
    if matrix.size < _THREADED_SCORES:
        task(slice(None))
    else:
        threads.run(task, row_blocks(matrix), rows=matrix.size)


def top_score(scores: Tensor) -> tuple[Tensor, Tensor]:
    """The highest score, or NaN if there is one, and the first class that has it."""
    if (matrix := _host_matrix(scores)) is None:
        return scores.max(dim=1)
    best = np.empty(len(matrix), np.int64)
    _by_rows(lambda rows: matrix[rows].argmax(axis=1, out=best[rows]), matrix)
    return torch.from_numpy(matrix[np.arange(len(best)), best]), torch.from_numpy(best)


def top_probability(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The same for the softmax of logits."""
    if logits.dtype == torch.float64 or (matrix := _host_matrix(logits)) is None:
        highest, classes = widened(logits).max(dim=1)
        return (logits - highest.unsqueeze(1)).exp().sum(dim=1).reciprocal(), classes
    shares, best = np.empty(len(matrix), np.float32), np.empty(len(matrix), np.int64)
    _by_rows(lambda rows: top_softmax(matrix[rows], shares[rows], best[rows]), matrix)
    return torch.from_numpy(shares), torch.from_numpy(best)


def in_top_k(scores: Tensor, classes: Tensor, k: int) -> Tensor:
    """Whether each of the checked classes is among the k highest. As in `top_score`, the first class wins a tie."""
    if (matrix := _host_matrix(scores)) is None:
        return _classes_ahead(scores, classes) < k
    truth, ranks = classes.numpy(), np.empty(len(matrix), np.int64)
    _by_rows(lambda rows: true_class_ranks(matrix[rows], truth[rows], True, ranks[rows]), matrix)
    ahead, ties = np.divmod(ranks, 1 << TIE_BITS)
    if len(close := np.flatnonzero((ahead < k) & (ahead + ties >= k))):
        ahead[close] = _classes_ahead(scores[close], classes[close]).numpy()
    return torch.from_numpy(ahead < k)


def _classes_ahead(scores: Tensor, classes: Tensor) -> Tensor:
    own = classes.unsqueeze(1)
    numbers = torch.arange(scores.shape[1], device=scores.device).reshape(-1, *[1] * (scores.ndim - 2))
    score = scores.gather(1, own)
    return ((scores > score) | ((scores == score) & (numbers < own))).sum(dim=1)
