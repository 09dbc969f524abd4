"""Read a saved accumulator."""

import io
import os
from typing import Any, BinaryIO

from rocsweep.streaming import container
from rocsweep.streaming.confusion_counter import ConfusionCounter
from rocsweep.streaming.score_accumulator import ScoreAccumulator
from rocsweep.streaming.threshold_counter import ThresholdCounter

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (ConfusionCounter, ThresholdCounter, ScoreAccumulator)}


def load(path: str | os.PathLike[str] | BinaryIO | bytes) -> Any:
    """Read a saved accumulator. Nothing in the file is run or unpickled.

    Parameters
    ----------
    path : str, path, binary file or bytes
        A file that an accumulator's `save` wrote, named or open, or what its `to_bytes` gave.

    Returns
    -------
    ConfusionCounter, ThresholdCounter or ScoreAccumulator
        The accumulator as it was saved, ready for more batches.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, foreign or of a newer version.

    Examples
    --------
    >>> counter = ConfusionCounter()
    >>> counter.update([0, 1, 1], [0, 1, 0])
    >>> load(counter.to_bytes()).n
    3
    """
    if isinstance(path, bytes | bytearray | memoryview):
        return _read(io.BytesIO(path), "The data")
    if hasattr(path, "read") and not isinstance(path, io.TextIOBase):
        return _read(path, "The file")  # type: ignore[arg-type]
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"path must be a path, bytes or a file open for binary reading, but is of type {type(path).__name__}."
        )
    with open(path, "rb") as file:
        return _read(file, repr(os.fspath(path)))


def _read(file: BinaryIO, name: str) -> Any:
    parts = container.read_parts(file, name)
    try:
        state = container.decode(*parts)
        kind = _KINDS[state["kind"]]
        accumulator = kind.__new__(kind)
        accumulator.__setstate__(state)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{name} does not hold a valid accumulator ({error!r}). Save it again.") from error
    return accumulator
