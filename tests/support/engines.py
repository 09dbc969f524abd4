"""The engine behind `evaluate`, for the tests that look inside."""

from rocsweep.data.read_options import ReadOptions
from rocsweep.engines.selection import open_engine


def engine_of(y, s, *, sample_weight=None, counts=None, by=None, cluster=None, **options):
    keys = {"sample_weight": sample_weight, "counts": counts, "by": by, "cluster": cluster}
    return open_engine(y, s, ReadOptions.checked(**options), **keys)
