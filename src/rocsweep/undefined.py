"""What happens when a metric has no value: NaN, and one warning that points at the caller."""

import sys
import warnings


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this data, because a count that it divides by is zero."""


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn from the first frame outside the package, however deep the call."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("rocsweep."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
