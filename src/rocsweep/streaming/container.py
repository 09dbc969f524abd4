"""The bytes of a saved accumulator: a JSON header, raw arrays and a checksum. docs/file-format.md describes them."""

import datetime
import importlib
import json
import math
import re
import struct
import zlib
import zoneinfo
from typing import Any, BinaryIO

import numpy as np

from rocsweep.data.containers import library_of

MAGIC = b"\x89ROCSWP\n"
VERSION = 2
_PREFIX = struct.Struct("<8sIIQ")  # the magic, the version, and the lengths of the header and of the arrays
_CHECKSUM = struct.Struct("<I")
_DTYPE = re.compile(r"[<|][biufUSMm]\d+(\[\w+\])?")
_READ_BYTES = 1 << 24


def encode(state: dict[str, Any]) -> list[Any]:
    """The pieces of the file, in order. The arrays among them are not copied."""
    arrays: list[Any] = []
    size = 0

    def to_json(value: Any) -> Any:
        nonlocal size
        if isinstance(value, np.ndarray) and value.dtype.kind == "O":
            return {"$objects": to_json(value.tolist())}
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
            arrays.append(array.reshape(-1).view(np.uint8).data)
            size += array.nbytes
            return {"$array": array.dtype.str, "shape": list(array.shape), "offset": size - array.nbytes}
        if isinstance(value, dict):
            return {key: to_json(item) for key, item in value.items()}
        if isinstance(value, frozenset):
            return {"$set": to_json(sorted(value, key=repr))}
        if type(value) is list:
            return [to_json(item) for item in value]
        if type(value) is tuple:
            return {"$tuple": to_json(list(value))}
        if type(value) is datetime.date:
            return {"$date": value.isoformat()}
        if isinstance(value, datetime.datetime):
            zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)  # zoneinfo's, or pytz's
            return {"$timestamp" if library_of(value) == "pandas" else "$time": value.isoformat(), "zone": zone}
        if type(value) is bytes:
            return {"$bytes": value.hex()}
        if value is None or type(value) in (bool, int, str, float):
            return {"$float": str(value)} if type(value) is float and not math.isfinite(value) else value
        raise TypeError(
            f"Labels and options must be numbers, text or dates to be saved, but {value!r} is of type "
            f"{type(value).__name__}. Convert the labels, or pickle the accumulator."
        )

    header = json.dumps(to_json(state), separators=(",", ":")).encode()
    pieces, checksum = [_PREFIX.pack(MAGIC, VERSION, len(header), size), header, *arrays], 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return [*pieces, _CHECKSUM.pack(checksum)]


def read_parts(file: BinaryIO, name: str) -> tuple[bytes, memoryview]:
    """The header and the arrays of a file that is ours, whole and undamaged."""
    prefix = file.read(_PREFIX.size)
    if not prefix or not MAGIC.startswith(prefix[: len(MAGIC)]):
        found = f"starts with {prefix[: len(MAGIC)]!r}" if prefix else "is empty"
        raise ValueError(f"{name} is not a rocsweep file: it {found}. Pass a file that an accumulator's save wrote.")
    if len(prefix) < _PREFIX.size:
        raise ValueError(f"{name} is truncated: it has only {len(prefix)} bytes. Copy or save it again.")
    _, version, header_size, array_size = _PREFIX.unpack(prefix)
    if version > VERSION:
        raise ValueError(
            f"{name} has format version {version}, which is newer than this rocsweep reads ({VERSION}). "
            "Upgrade rocsweep."
        )
    wanted, body = header_size + array_size + _CHECKSUM.size, bytearray()
    while len(body) <= wanted and (piece := file.read(_READ_BYTES)):  # a damaged length must not size a buffer
        body += piece
    if len(body) < wanted:
        raise ValueError(
            f"{name} is truncated: it has {len(prefix) + len(body):,} of {len(prefix) + wanted:,} bytes. "
            "Copy or save it again."
        )
    content = memoryview(body)[: -_CHECKSUM.size]
    if len(body) > wanted or _CHECKSUM.pack(zlib.crc32(content, zlib.crc32(prefix))) != body[-_CHECKSUM.size :]:
        raise ValueError(f"{name} is damaged: its checksum does not match. Copy or save it again.")
    return bytes(content[:header_size]), content[header_size:]


def decode(header: bytes, arrays: memoryview) -> Any:
    def from_json(fields: dict[str, Any]) -> Any:
        if "$array" in fields:
            if not _DTYPE.fullmatch(fields["$array"]) or min(fields["shape"], default=0) < 0:
                raise ValueError(f"an array has dtype {fields['$array']} and shape {fields['shape']}")
            dtype = np.dtype(fields["$array"])
            array = np.frombuffer(arrays, dtype, math.prod(fields["shape"]), fields["offset"])
            return array.astype(dtype.newbyteorder("=")).reshape(fields["shape"])[()]
        if "$objects" in fields:
            return np.fromiter(fields["$objects"], object)
        if "$tuple" in fields:
            return tuple(fields["$tuple"])
        if "$date" in fields:
            return datetime.date.fromisoformat(fields["$date"])
        if "$time" in fields:
            time = datetime.datetime.fromisoformat(fields["$time"])
            return time.astimezone(zoneinfo.ZoneInfo(fields["zone"])) if fields["zone"] else time
        if "$timestamp" in fields:  # only as one does it equal the keys of later batches when the clocks go back
            stamp = importlib.import_module("pandas").Timestamp(fields["$timestamp"])
            return stamp.tz_convert(zoneinfo.ZoneInfo(fields["zone"])) if fields["zone"] else stamp
        if "$set" in fields:
            return frozenset(fields["$set"])
        if "$bytes" in fields:
            return bytes.fromhex(fields["$bytes"])
        return float(fields["$float"]) if "$float" in fields else fields

    return json.loads(header, object_hook=from_json)
