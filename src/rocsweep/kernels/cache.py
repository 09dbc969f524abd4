"""The on-disk cache of compiled kernels.

Numba's own cache raises where nothing is writable, misses edits to a callee in another file, can cross
entries when two processes compile at once, and loads damaged files. Here each compiled signature is one
checksummed file, named after everything that went into it and put in place atomically.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

_KERNELS = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _folders() -> list[Path]:
    if chosen := os.environ.get("ROCSWEEP_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    personal = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rocsweep")
    return [_KERNELS / "__pycache__", *([personal] if personal.is_absolute() else [])]


@functools.cache
def _source_digest(module: str) -> str:
    """A digest of a kernel module and of the kernel modules that it imports."""
    source = (_KERNELS / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from rocsweep\.kernels\.(\w+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for a dispatcher's cache. Any failure to read or write only costs a compilation."""

    def __init__(self, module: str, name: str) -> None:
        self._name = f"{module}.{name}"
        self._source = _source_digest(module)  # taken at import, as the file may change under a live process

    def _file_name(self, signature: Any, codegen: Any) -> str:
        toolchain = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
        identity = repr((self._source, str(signature), codegen.magic_tuple(), toolchain))
        return f"{self._name}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with contextlib.suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._file_name(signature, compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        for folder in _folders():
            draft = folder / f"{name}.{os.urandom(8).hex()}"
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                    draft.replace(folder / name)
                    return
                finally:
                    draft.unlink(missing_ok=True)
