"""Send data that lives elsewhere, in a Dask cluster or on a GPU, to the code that can work on it there."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.containers import is_dask

Function = TypeVar("Function", bound=Callable[..., Any])

_IN_MEMORY = frozenset({np.ndarray, type(None), list, str, float, int, bool})


def backend_for(*arguments: Data) -> ModuleType | None:
    """The package for this data, imported only now, or None if the data is in this process's memory."""
    for data in arguments:
        if type(data) in _IN_MEMORY:
            continue
        if is_dask(data):
            return importlib.import_module("rocsweep.engines.partitioned")
        if getattr(type(data), "is_cuda", None) is not None and data.is_cuda:
            return importlib.import_module("rocsweep.engines.torch")
    return None


def offloadable(function: Function) -> Function:
    """Call the backend's function of the same name, if it has one, with the same arguments.

    Where it has none, or returns `NotImplemented`, `function` runs and copies the data into memory.
    """

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = (*args, *kwargs.values()) if kwargs else args
        backend = None if _IN_MEMORY.issuperset(map(type, given)) else backend_for(*given)
        if backend is not None and hasattr(backend, function.__name__):
            result = getattr(backend, function.__name__)(*args, **kwargs)
            if result is not NotImplemented:
                return result
        return function(*args, **kwargs)

    return cast(Function, call)
