"""The on-disk cache of compiled kernels.

Numba's own cache raises where nothing is writable, misses edits to a callee in another file, can cross
entries when two processes compile at once, and loads damaged files. Here each compiled signature is one
checksummed file, named after everything that went into it and put in place atomically.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

_KERNELS = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_OUR_FILE = re.compile(r"\w+\.\w+-[0-9a-f]{24}\.kernel(\.[0-9a-f]{16})?")  # or the draft of a killed process
# Several installations may share a folder, so another version's files go only when it is full.
MAX_BYTES = 64 << 20


def _folders() -> list[Path]:
    if chosen := os.environ.get("ROCSWEEP_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    personal = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rocsweep")
    return [_KERNELS / "__pycache__", *([personal] if personal.is_absolute() else [])]


@functools.cache
def _source_digest(module: str) -> str:
    """A digest of a kernel module and of the kernel modules that it imports, be they source or bytecode, or zipped."""
    spec: Any = importlib.util.find_spec(module)
    imported = [name for name in spec.loader.get_code(module).co_names if name.startswith("rocsweep.kernels.")]
    content = spec.loader.get_data(spec.origin)
    return hashlib.sha256(content + "".join(map(_source_digest, imported)).encode()).hexdigest()


def _checksum(name: str, payload: bytes) -> bytes:
    """It covers the name, so that a valid file in another's place counts as damaged."""
    return hashlib.sha256(name.encode() + payload).digest()


def _prune(folder: Path) -> None:
    """Keep the newest files that fit in `MAX_BYTES`. Other processes may be doing the same."""
    files = []
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
    bytes_left = MAX_BYTES
    for _, size, path in sorted(files, reverse=True):
        bytes_left -= size
        if bytes_left < 0:
            with contextlib.suppress(OSError):
                path.unlink()


class KernelCache:
    """Replaces a dispatcher's `null_cache`.

    It rests on private parts of Numba, so any failure to load or save, of whatever kind, only costs a compilation.
    """

    def __init__(self, module: str, name: str, null_cache: Any) -> None:
        self._null_cache = null_cache
        self._name = f"{module.rpartition('.')[2]}.{name}"
        self._source = _source_digest(module)  # taken at import, as the file may change under a live process

    def __getattr__(self, name: str) -> Any:
        return getattr(self._null_cache, name)

    def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
        with contextlib.suppress(Exception):
            return self._load(*arguments, **keywords)
        return None

    def save_overload(self, *arguments: Any, **keywords: Any) -> None:
        with contextlib.suppress(Exception):
            self._save(*arguments, **keywords)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        toolchain = (*versions, numba.config.BOUNDSCHECK, int(numba.config.OPT))
        identity = repr((self._source, str(signature), codegen.magic_tuple(), toolchain))
        return f"{self._name}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.kernel"

    def _load(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult

        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with contextlib.suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if _checksum(name, payload) == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def _save(self, signature: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        name = self._file_name(signature, compiled.codegen)
        payload = dumps(compiled._reduce())
        for folder in _folders():
            draft = folder / f"{name}.{os.urandom(8).hex()}"
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(_checksum(name, payload) + payload)
                    draft.replace(folder / name)
                finally:
                    draft.unlink(missing_ok=True)
                _prune(folder)
                return
