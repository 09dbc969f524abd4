"""The engine for data in partitions, of which no machine need hold more than a few."""

from rocsweep.engines.partitioned.engine import open_engines
from rocsweep.engines.partitioned.rows import weighted_rows

__all__ = ["open_engines", "weighted_rows"]
