"""Dask arrays, series and data frames. `backends.offloadable` calls the function of the same name here.

`sharded` computes the areas, the threshold metrics and the losses at any size. `distinct` serves everything else,
by reducing the data to its distinct rows, of which there may only be so many.
"""

from rocsweep.engines.partitioned.entry_points import (
    average_precision_score,
    bootstrap,
    confusion_matrix,
    delong,
    evaluate,
    roc_auc_score,
)

__all__ = ["average_precision_score", "bootstrap", "confusion_matrix", "delong", "evaluate", "roc_auc_score"]
