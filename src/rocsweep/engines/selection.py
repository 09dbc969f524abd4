"""Choose the engine for the data. Those for Dask, Spark and CUDA are imported only when their data comes."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.batch import read_batches
from rocsweep.data.containers import is_dask
from rocsweep.data.plan import Resolver, resolve
from rocsweep.data.planned import dataset_of
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.tables import UnreadColumns
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine

_IN_MEMORY = frozenset({np.ndarray, type(None), list})


def home_of(*arguments: Any) -> str | None:
    """The package of the engine for this data, or None if it is in this process's memory."""
    for data in arguments:
        if type(data) in _IN_MEMORY:
            continue
        if is_dask(data) or type(data) is UnreadColumns:
            return "rocsweep.engines.partitioned"
        if getattr(type(data), "is_cuda", None) is not None and data.is_cuda:
            return "rocsweep.engines.torch"
    return None


def open_engines(y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], **keys: Any) -> list[Engine]:
    """One for each model's scores, with its own options. `keys` are the weights, counts, groups and clusters."""
    return engines_elsewhere(y_true, models, options, resolve, **keys) or [
        *open_in_memory(y_true, models, options, **keys)
    ]


def open_in_memory(
    y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], **keys: Any
) -> list[MemoryEngine]:
    """All the models keep the same rows."""
    if type(y_true) is UnreadColumns:
        raise TypeError("data must be in memory here, but is a Spark DataFrame. Call .toArrow() on it if it fits.")
    hard = [own.score_type == "label" for own in options]
    if options[0].task == "multiclass" and any(hard) != all(hard):
        raise ValueError('With task="multiclass", score_type="label" must hold for all the models or for none.')
    batches = read_batches(y_true, models, options[0], **keys)
    return [MemoryEngine(dataset_of(batch, own)) for batch, own in zip(batches, options, strict=True)]


def open_engine(y_true: Data, y_score: Data, options: ReadOptions, **keys: Any) -> Engine:
    return open_engines(y_true, {"y_score": y_score}, [options], **keys)[0]


def engines_elsewhere(
    y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], resolver: Resolver, **keys: Any
) -> list[Engine]:
    """None of them if the data is in memory, or had better be copied there. scikit-learn has its own `resolver`."""
    crossed = keys["by"].values() if isinstance(keys.get("by"), Mapping) else ()
    if (home := home_of(y_true, *models.values(), *keys.values(), *crossed)) is None:
        return []
    return list(importlib.import_module(home).open_engines(y_true, models, options, resolver, **keys))


def weighted_rows(subject: str, **given: Any) -> dict[str, Any]:
    """The arguments as fewer rows with greater `sample_weight`, if that spares moving them all into memory."""
    if (home := home_of(*given.values())) is None:
        return given
    return given | importlib.import_module(home).weighted_rows(subject, given)  # type: ignore[no-any-return]
