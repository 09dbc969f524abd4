"""What happens when a metric has no value: NaN, and one warning that points at the caller."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

_SILENCED = ContextVar("silenced", default=False)


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this data, because a count that it divides by is zero."""


@contextlib.contextmanager
def without_undefined_warnings() -> Iterator[None]:
    """For this thread only, unlike `warnings.catch_warnings`."""
    token = _SILENCED.set(True)
    try:
        yield
    finally:
        _SILENCED.reset(token)


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn from the first frame outside the package, however deep the call."""
    if category is UndefinedMetricWarning and _SILENCED.get():
        return
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("rocsweep."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
