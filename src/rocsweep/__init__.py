"""Exact, fast classifier metrics with confidence intervals.

Each name is imported at its first use, so that `import rocsweep` loads neither Numba nor SciPy.
`__init__.pyi` is the one list of public names: type checkers read it, and so does this module.
"""

import importlib
import os
import re
from typing import Any

__version__ = "0.1.0"


def _public_names() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as stub:
        return {name: module for module, name in re.findall(r"from (\S+) import \(?\s*(\w+) as", stub.read())}


_MODULE_OF = _public_names()
__all__ = [name for name, module in _MODULE_OF.items() if module != __name__]


def __getattr__(name: str) -> Any:
    module = _MODULE_OF.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if module == __name__:
        return importlib.import_module(f"{__name__}.{name}")
    globals()[name] = value = getattr(importlib.import_module(module), name)
    return value


def __dir__() -> list[str]:
    return [*_MODULE_OF, "__version__"]
