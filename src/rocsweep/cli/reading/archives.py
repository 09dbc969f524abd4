"""Take the compression off a file, within a limit on how far it may expand."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rocsweep.cli.reading.names import quoted
from rocsweep.cli.reading.sources import is_data

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Predictions shrink 2 to 20 times. A file is refused only once it is past both of the first two limits.
MAX_EXPANSION = 200
MAX_UNCHECKED_BYTES = 256 << 20
MAX_LAYERS = 3

ZIP_SIGNATURE = b"PK\x03\x04"
_STREAMS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, RuntimeError)


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def zipped_format(archive: zipfile.ZipFile) -> str | None:
    """The format of a file that is a zip archive by nature. None for one that only wraps other files."""
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "xlsx"
    if all(name.endswith(".npy") for name in names):
        return "npz"
    if "[Content_Types].xml" in names or "META-INF/manifest.xml" in names:
        return "an office document other than .xlsx"
    return "a file of PyTorch's" if any(name.endswith("/data.pkl") for name in names) else None


class Unpacker:
    """For one input. Its layers share the limit, so that an archive inside another cannot multiply it."""

    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self._size, self._expanded = path.stat().st_size, 0

    def unpack(self, folder: Path) -> Path:
        """The path of the content: the file itself, or one that is written in `folder`."""
        path = self.path
        for layer in range(MAX_LAYERS + 1):
            if not self._unpack_layer(path, inner := folder / f"layer{layer}"):
                return path
            if path != self.path:
                path.unlink()
            path = inner
        raise ValueError(f"{self.name} has more than {MAX_LAYERS} layers of compression. Unpack it first.")

    def _unpack_layer(self, path: Path, inner: Path) -> bool:
        start = signature(path)
        if start.startswith(ZIP_SIGNATURE):
            return self._unzip(path, inner)
        for kind, (pattern, opener) in _STREAMS.items():
            if re.match(pattern, start):
                with path.open("rb") as packed, opener(packed) as stream, inner.open("wb") as target:
                    for chunk in self._chunks(stream, kind):
                        self._count(len(chunk), packed.tell() if path == self.path else self._size)
                        target.write(chunk)
                return True
        return False

    def _unzip(self, path: Path, inner: Path) -> bool:
        with self._naming_damage("zip"):
            archive = zipfile.ZipFile(path)
        with archive:
            # zipfile gives no more of a member than its stated size, so nothing need be unpacked to know it.
            self._count(sum(member.file_size for member in archive.infolist()), self._size)
            if zipped_format(archive):
                return False
            members = [name for name in archive.namelist() if name[-1] != "/" and all(map(is_data, name.split("/")))]
            if len(members) != 1:
                raise ValueError(
                    f"{self.name} must hold one file of data, but holds {len(members):,}: "
                    f"{quoted(', '.join(members))}. Unzip it, and name the files or the folder to read."
                )
            with self._naming_damage("zip"):
                stream = archive.open(members[0])
            with stream, inner.open("wb") as target:
                target.writelines(self._chunks(stream, "zip"))
        return True

    def _chunks(self, stream: IO[bytes], kind: str) -> Iterator[bytes]:
        with self._naming_damage(kind):
            while chunk := stream.read(1 << 20):
                yield chunk

    @contextmanager
    def _naming_damage(self, kind: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            if isinstance(error, RuntimeError):  # a password, or a method that zipfile lacks
                reason = "it has a password" if "encrypted" in str(error) else str(error)
                raise ValueError(f"{self.name} cannot be unzipped here: {reason}. Unzip it first.") from None
            raise ValueError(f"{self.name} is a damaged or incomplete {kind} file: {error}.") from None

    def _count(self, more: int, packed: int) -> None:
        """`packed` is how much of the input has been read, so a large one is refused as early as a small one."""
        self._expanded += more
        if self._expanded > max(MAX_UNCHECKED_BYTES, MAX_EXPANSION * packed):
            raise ValueError(
                f"{self.name} expands past the limit, which is {MAX_EXPANSION} times its size or "
                f"{MAX_UNCHECKED_BYTES >> 20} MiB, whichever is more. If that is expected, unpack it first."
            )
