"""Integers that sort as the scores do.

A key is a signed integer as wide as the score (32 bits at least), held in an int64. XOR with `flip`, which
is -1 when higher scores are more positive and 0 otherwise, puts the most positive score first.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rocsweep.arrays import Array, Ints
from rocsweep.kernels.jit import helper, kernel

LOWEST = -(1 << 63)
HIGHEST = (1 << 63) - 1


def _mirror_negatives(builder: Any, bits: Any) -> Any:
    """Negative floats order backwards as integers. Flipping their magnitude bits is its own inverse."""
    width = bits.type.width
    sign = builder.ashr(bits, bits.type(width - 1))
    return builder.xor(bits, builder.lshr(sign, bits.type(1)))


def _unsigned_offset(dtype: Any) -> Any:
    return ir.IntType(64)(0 if dtype.signed or dtype.bitwidth < 32 else -(1 << (dtype.bitwidth - 1)))


@intrinsic  # type: ignore[untyped-decorator]
def sort_key(_typing: Any, score: Any) -> Any:
    """The key of a score. Both zeros get the same one. It is integer work, which never flushes subnormals."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        if isinstance(score, types.Integer):
            return builder.add(context.cast(builder, value, score, types.int64), _unsigned_offset(score))
        bits = builder.bitcast(value, ir.IntType(score.bitwidth))
        is_minus_zero = builder.icmp_signed("==", bits, bits.type(-(1 << (score.bitwidth - 1))))
        bits = builder.select(is_minus_zero, bits.type(0), bits)
        return builder.sext(_mirror_negatives(builder, bits), ir.IntType(64))

    return types.int64(score), generate


@intrinsic  # type: ignore[untyped-decorator]
def score_of_key(_typing: Any, key: Any, like: Any) -> Any:
    """The inverse of `sort_key`, in the dtype of the array `like`."""
    dtype = like.dtype

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        narrow = ir.IntType(dtype.bitwidth)
        if isinstance(dtype, types.Integer):
            return builder.trunc(builder.sub(arguments[0], _unsigned_offset(dtype)), narrow)
        bits = _mirror_negatives(builder, builder.trunc(arguments[0], narrow))
        return builder.bitcast(bits, context.get_value_type(dtype))

    return dtype(types.int64, like), generate


@helper
def bit_length(span: int) -> int:
    """The bits that `span` needs, read as unsigned so that a difference of two keys may wrap."""
    length = 0
    while length < 64 and np.uint64(span) >> np.uint64(length):
        length += 1
    return length


@helper
def shift_down(span: int, shift: int) -> int:
    """`span >> shift`, with `span` read as unsigned."""
    return np.int64(np.uint64(span) >> np.uint64(shift))  # type: ignore[return-value]


@helper
def clamp_index(index: int, size: int) -> int:
    """`index`, or `size - 1` if it is out of range.

    For an index read from the user's array: an earlier pass checked it, but another thread may have rewritten it.
    """
    at, last = np.uint64(index), np.uint64(size - 1)
    return at if at < last else last  # type: ignore[return-value]


@kernel
def sample_keys(scores: Array, flip: int, keys: Ints) -> None:
    """The keys of rows spread over the array by the golden ratio, which no period in the data can match."""
    position = 0.0
    for i in range(len(keys)):
        keys[i] = sort_key(scores[int(position * len(scores))]) ^ flip
        position += 0.6180339887498949
        position -= position >= 1.0
