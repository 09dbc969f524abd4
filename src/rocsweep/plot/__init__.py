"""Pictures of one model or several, on Matplotlib.

Each function takes `ax=` and returns Matplotlib axes. The data is given as to `evaluate`: each model, group, class or
label gets a curve, and `confidence_level` adds intervals and bands.
"""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "rocsweep.plot needs Matplotlib. Install rocsweep with its plot extra, or run: pip install matplotlib"
    ) from error

from rocsweep.plot.calibrating import calibration
from rocsweep.plot.curves import det, gain, pr, roc
from rocsweep.plot.decisions import decision_curve, thresholds
from rocsweep.plot.distributions import risk_distributions, roc_construction
from rocsweep.plot.forests import forest
from rocsweep.plot.matrix import confusion
from rocsweep.plot.resampled import replicates

__all__ = [
    "calibration",
    "confusion",
    "decision_curve",
    "det",
    "forest",
    "gain",
    "pr",
    "replicates",
    "risk_distributions",
    "roc",
    "roc_construction",
    "thresholds",
]
