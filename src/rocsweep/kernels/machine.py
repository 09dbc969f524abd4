"""Compiler hints and stack arrays, which Numba does not offer. LLVM lowers each of them on every processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

STAGE_ROWS = 256


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic `name`."""
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, prototype, name), arguments)


@intrinsic  # type: ignore[untyped-decorator]
def stage(_typing: Any, scalar_type: Any) -> Any:
    """`STAGE_ROWS` values on the stack, through which a SIMD loop feeds a loop that cannot be SIMD."""
    array_type = types.Array(scalar_type.instance_type, 1, "C")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        itemsize = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        with builder.goto_entry_block():  # elsewhere, a loop would grow the stack
            data = builder.alloca(item, size=STAGE_ROWS)
            data.align = 64  # vectors that straddle cache lines take twice as long
        shape = [context.get_constant(types.intp, STAGE_ROWS)]
        context.populate_array(array, data=data, shape=shape, strides=[itemsize], itemsize=itemsize, meminfo=None)
        return array._getvalue()

    return array_type(scalar_type), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. The index may lie past the end."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, word(0), word(2), word(1))
        return context.get_dummy_value()

    return types.none(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def use_widest_vectors(_typing: Any) -> Any:
    """Let the calling kernel use 512-bit vectors, which LLVM avoids by default on Intel processors."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite admits only plain names
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` for floats, in one instruction where the processor has one. It is float32 if all are."""
    kind = types.float32 if a == b == c == types.float32 else types.float64

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.fmuladd.f{kind.bitwidth}", arguments[0].type, *arguments)

    return kind(kind, kind, kind), generate


@intrinsic  # type: ignore[untyped-decorator]
def power_of_two(_typing: Any, exponent: Any) -> Any:
    """For a whole float from -1022 to 1023, by writing the exponent's bits."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        biased = builder.bitcast(builder.fadd(arguments[0], ir.DoubleType()(2.0**52 + 1023)), ir.IntType(64))
        return builder.bitcast(builder.shl(biased, biased.type(52)), ir.DoubleType())

    return types.float64(types.float64), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_typing: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate
