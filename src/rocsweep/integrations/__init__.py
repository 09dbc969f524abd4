"""Our metrics in the forms that other frameworks call. Each module is imported at its first use."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["lightgbm", "sklearn", "torch", "xgboost"]

if TYPE_CHECKING:
    from rocsweep.integrations import lightgbm, sklearn, torch, xgboost
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
