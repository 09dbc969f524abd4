"""Choose the engine for the data. Those for Dask and CUDA are imported only when their data comes."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.batch import read_batches
from rocsweep.data.containers import is_dask
from rocsweep.data.dataset import dataset_of
from rocsweep.data.plan import Resolver, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine

_IN_MEMORY = frozenset({np.ndarray, type(None), list})


def home_of(*arguments: Any) -> str | None:
    """The package of the engine for this data, or None if it is in this process's memory."""
    for data in arguments:
        if type(data) in _IN_MEMORY:
            continue
        if is_dask(data):
            return "rocsweep.engines.partitioned"
        if getattr(type(data), "is_cuda", None) is not None and data.is_cuda:
            return "rocsweep.engines.torch"
    return None


def open_engines(y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], **keys: Any) -> list[Engine]:
    """One for each model's scores, with its own options. `keys` are the weights, counts, groups and clusters.

    A package's `open_engine` takes one model, and returns None to have the data copied into memory.
    """
    engines = [
        engine_elsewhere(y_true, scores, own, resolve, **keys)
        for scores, own in zip(models.values(), options, strict=True)
    ]
    return cast(list[Engine], engines if None not in engines else open_in_memory(y_true, models, options, **keys))


def open_in_memory(
    y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], **keys: Any
) -> list[MemoryEngine]:
    """All the models keep the same rows."""
    hard = [own.score_type == "label" for own in options]
    if options[0].task == "multiclass" and any(hard) != all(hard):
        raise ValueError('With task="multiclass", score_type="label" must hold for all the models or for none.')
    batches = read_batches(y_true, models, options[0], **keys)
    return [MemoryEngine(dataset_of(batch, own)) for batch, own in zip(batches, options, strict=True)]


def open_engine(y_true: Data, y_score: Data, options: ReadOptions, **keys: Any) -> Engine:
    return open_engines(y_true, {"y_score": y_score}, [options], **keys)[0]


def engine_elsewhere(
    y_true: Data, y_score: Data, options: ReadOptions, resolver: Resolver, **keys: Any
) -> Engine | None:
    """None if the data is in memory, or had better be copied there. scikit-learn's rules have their own `resolver`."""
    crossed = keys["by"].values() if isinstance(keys.get("by"), Mapping) else ()
    home = home_of(y_true, y_score, *keys.values(), *crossed)
    return home and importlib.import_module(home).open_engine(y_true, y_score, options, resolver, **keys)  # type: ignore[return-value]


def weighted_rows(subject: str, **given: Any) -> dict[str, Any]:
    """The arguments as fewer rows with greater `sample_weight`, if that spares moving them all into memory."""
    if (home := home_of(*given.values())) is None:
        return given
    return given | importlib.import_module(home).weighted_rows(subject, given)  # type: ignore[no-any-return]
