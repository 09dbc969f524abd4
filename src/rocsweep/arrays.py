"""Names for the array types that pass between the layers."""

from collections.abc import Sized
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray


class SupportsArray(Protocol):
    def __array__(self) -> Any: ...


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


# Whatever a user may pass: a list, or an array, series, table or tensor of a library that we do not import.
Data: TypeAlias = Sized | SupportsArray | SupportsDLPack | SparseMatrix
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
