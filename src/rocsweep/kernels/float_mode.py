"""The bits of the processor's control register that flush subnormal floats to zero. Each thread has its own."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rocsweep.kernels.jit import kernel
from rocsweep.kernels.machine import call_llvm

_X86_FLUSH_BITS = 1 << 15 | 1 << 6  # FTZ and DAZ in MXCSR
_ARM_FLUSH_BITS = 1 << 24  # FZ in FPCR


def _with_bits(builder: Any, register: Any, mask: int, bits: Any) -> Any:
    return builder.or_(builder.and_(register, register.type(~mask)), builder.and_(bits, register.type(mask)))


@intrinsic  # type: ignore[untyped-decorator]
def _swap(_typing: Any, _bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits, machine = arguments[0], platform.machine().lower()
        if machine in ("x86_64", "amd64"):
            word = ir.IntType(32)
            slot = builder.alloca(word)
            address = builder.bitcast(slot, ir.IntType(8).as_pointer())
            call_llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), address)
            register = builder.load(slot)
            builder.store(_with_bits(builder, register, _X86_FLUSH_BITS, builder.trunc(bits, word)), slot)
            call_llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), address)
            return builder.zext(register, bits.type)
        if machine in ("aarch64", "arm64"):
            register = call_llvm(builder, "llvm.aarch64.get.fpcr", bits.type)
            changed = _with_bits(builder, register, _ARM_FLUSH_BITS, bits)
            call_llvm(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), changed)
            return register
        return bits

    return types.int64(types.int64), generate


@kernel
def swap_flush_mode(mode: int) -> int:
    """Set the calling thread's mode to one that this returned earlier, or to 0 for no flushing. Returns the old one."""
    return _swap(mode)  # type: ignore[no-any-return]
