"""PyTorch tensors that stay on their device. `backends.offloadable` sends CUDA tensors here.

Only PyTorch operations are used, so the tests run the same code on CPU tensors.
"""

from rocsweep.engines.torch.compacting import compact
from rocsweep.engines.torch.functions import average_precision_score, confusion_matrix, roc_auc_score
from rocsweep.engines.torch.reports import bootstrap, evaluate

__all__ = ["average_precision_score", "bootstrap", "compact", "confusion_matrix", "evaluate", "roc_auc_score"]
