"""The engine for PyTorch tensors that stay on their device.

Only PyTorch operations are used, so the tests run the same code on CPU tensors.
"""

from rocsweep.engines.torch.compacting import compact, weighted_rows
from rocsweep.engines.torch.engine import open_engines

__all__ = ["compact", "open_engines", "weighted_rows"]
