"""Hashes of whole rows."""

import numpy as np

from rocsweep.arrays import Array, Ints
from rocsweep.kernels.hashing import mix
from rocsweep.kernels.jit import kernel

_GOLDEN = -7046029254386353131  # added at each step, since `mix` leaves zero as it is


@kernel
def mix_column(bits: Array, hashes: Ints) -> None:
    """Take one more column of integers into each row's hash."""
    for i in range(len(bits)):
        hashes[i] = mix((hashes[i] ^ np.int64(bits[i])) + _GOLDEN)
