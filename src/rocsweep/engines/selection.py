"""Choose the engine for the data. Those for Dask and CUDA are imported only when their data comes."""

import importlib
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.containers import is_dask
from rocsweep.data.dataset import read_datasets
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


def open_engine(y_true: Data, y_score: Data, options: ReadOptions, **keys: Any) -> Engine:
    """`keys` are the weights, counts, groups and clusters."""
    engine = engine_elsewhere(y_true, y_score, options, resolve, **keys)
    return engine or MemoryEngine(read_datasets(y_true, {"y_score": y_score}, options, **keys)[0])


def engine_elsewhere(
    y_true: Data, y_score: Data, options: ReadOptions, resolver: Resolver, **keys: Any
) -> Engine | None:
    """None if the data is in memory, or had better be copied there. scikit-learn's rules have their own `resolver`."""
    home = home_of(y_true, y_score, *keys.values())
    return home and importlib.import_module(home).open_engine(y_true, y_score, options, resolver, **keys)  # type: ignore[return-value]


def weighted_rows(subject: str, **given: Any) -> dict[str, Any]:
    """The arguments as fewer rows with greater `sample_weight`, if that spares moving them all into memory."""
    if (home := home_of(*given.values())) is None:
        return given
    return given | importlib.import_module(home).weighted_rows(subject, given)  # type: ignore[no-any-return]
