"""Choose the engine for the data. Those for Dask and CUDA are imported only when their data comes."""

import importlib
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.batch import read_batch
from rocsweep.data.containers import is_dask
from rocsweep.data.dataset import Dataset
from rocsweep.data.plan import Resolver, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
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


def open_engine(
    y_true: Data, y_score: Data, options: ReadOptions, resolver: Resolver = resolve, **keys: Data
) -> Engine:
    """`keys` are the weights, counts, groups and clusters. Only scikit-learn's functions have their own `resolver`.

    A package's own `open_engine` takes the same arguments, and returns None to have the data copied into memory.
    """
    if (home := home_of(y_true, y_score, *keys.values())) is not None:
        engine: Engine | None = importlib.import_module(home).open_engine(y_true, y_score, options, resolver, **keys)
        if engine is not None:
            return engine
    batch = read_batch(y_true, y_score, name="y_score", missing=options.missing, **keys)
    return MemoryEngine(Dataset.of(batch, resolver(Schema.of(batch, options), options)))


def weighted_rows(subject: str, **given: Any) -> dict[str, Any]:
    """The arguments as fewer rows with greater `sample_weight`, if that spares moving them all into memory."""
    if (home := home_of(*given.values())) is None:
        return given
    return given | importlib.import_module(home).weighted_rows(subject, given)  # type: ignore[no-any-return]
