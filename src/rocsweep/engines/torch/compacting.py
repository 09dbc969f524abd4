"""Reduce rows to the distinct ones, so that little is copied to the host."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from rocsweep.engines.torch.sums import sums_at
from rocsweep.engines.torch.tensors import TO_HOST, comparable, read_tensor, read_weighting, require


def _encode(column: Tensor) -> tuple[Tensor, Tensor]:
    """Sorted values that include all the column's, and each row's index among them."""
    values = comparable(column)
    if not values.is_floating_point():
        low, high = map(int, values.aminmax())
        if high - low < len(values):  # class numbers need no sort
            steps = values.new_ones(high - low + 1, dtype=torch.int64).cumsum(0)
            return (steps - 1 + low).to(column.dtype), values.long() - low
    distinct, codes = torch.unique(values, return_inverse=True)
    return distinct.to(column.dtype), codes


def distinct_rows(columns: Sequence[Tensor], weights: Tensor | None) -> tuple[list[Tensor], Tensor]:
    """On the host: the columns of the distinct rows, and how many rows, or how much weight, each stands for."""
    tables, keys = [], columns[0].new_zeros((), dtype=torch.int64)
    for column in columns:
        table, codes = _encode(column)
        tables.append(table)
        require(math.prod(map(len, tables)) < 2**63)
        keys = keys * len(table) + codes
    rows, size = len(keys), math.prod(map(len, tables))
    if size <= rows:
        present = keys.bincount(minlength=size).nonzero()[:, 0]  # a row of no weight still names its classes
        totals = sums_at(keys, weights, size)[present]
    else:
        present, places = torch.unique(keys, return_inverse=True)
        totals = sums_at(places, weights, len(present))
    require(2 * len(present) <= rows)  # or else the rows themselves are less to copy, and quicker to work on
    found = []
    for table in reversed(tables):
        found.append(table[present % len(table)].cpu())
        present = present // len(table)
    return found[::-1], totals.cpu()


def compact(y_true: Any, y_score: Any, sample_weight: Any, counts: Any) -> tuple[Any, Any, Any, Any]:
    """The same four arguments on the host, where each distinct row occurs once, with its count.

    Rows of different weights stay apart, since intervals need the squares of the weights. A batch that is small,
    is invalid, has a matrix of scores or would not shrink is copied as it is.
    """
    with contextlib.suppress(*TO_HOST):
        columns = [read_tensor(data, y_score) for data in (y_true, y_score)]
        weighting = read_weighting(y_score, sample_weight, counts)
        if sample_weight is not None:
            columns.append(read_tensor(sample_weight, y_score))
        (truth, scores, *weights), repeats = distinct_rows(columns, weighting.counts)
        return truth, scores, weights[0] if weights else None, repeats
    return _copied(y_true), _copied(y_score), _copied(sample_weight), _copied(counts)


def weighted_rows(_subject: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The first two arguments as their distinct rows on the host, with total weights; or nothing, if they stay."""
    (first, second, *_), weights = given, given["sample_weight"]
    with contextlib.suppress(*TO_HOST):
        columns = [read_tensor(given[name], given[second]) for name in (first, second)]
        found, totals = distinct_rows(columns, read_weighting(given[second], weights, None).totals)
        is_whole = (weights is None or not weights.is_floating_point()) and totals.max() < 2**53
        return {first: found[0], second: found[1], "sample_weight": totals.long() if is_whole else totals}
    return {}


def _copied(data: Any) -> Any:
    return data.detach().cpu() if isinstance(data, Tensor) else data
