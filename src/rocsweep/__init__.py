"""Exact, fast classifier metrics with confidence intervals.

Each name is imported at its first use, so that `import rocsweep` loads neither Numba nor SciPy.
`exports.py` is the one list of public names: type checkers follow it, and this module reads it.
"""

import importlib.util
import types
from typing import TYPE_CHECKING, Any

from rocsweep.subnormals import keep_subnormals

__version__ = "0.2.0"


def _public_names() -> dict[str, str]:
    """The module of each name, from running `exports.py` with an `__import__` that only takes notes.

    The loader supplies its code, so this works from a zip file and from bytecode alone.
    """
    module_of: dict[str, str] = {}

    def record(module: str, _globals: Any, _locals: Any, names: tuple[str, ...], _level: int) -> Any:
        module_of.update(dict.fromkeys(names, module))
        return types.SimpleNamespace(**dict.fromkeys(names))

    spec: Any = importlib.util.find_spec(f"{__name__}.exports")
    exec(spec.loader.get_code(spec.name), {"__builtins__": {"__import__": record}})
    return module_of


def _load(name: str) -> Any:
    module = _MODULE_OF.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if module == __name__:
        return importlib.import_module(f"{__name__}.{name}")
    value = getattr(importlib.import_module(module), name)
    if isinstance(value, types.FunctionType):
        value = keep_subnormals(value)
        value.__module__ = __name__  # where pickle will find it
    return globals().setdefault(name, value)  # two threads must get the same object


_MODULE_OF = _public_names()

if TYPE_CHECKING:  # a `__getattr__` would make every misspelt name pass
    from rocsweep.exports import *  # noqa: F403
else:
    __all__ = [name for name, module in _MODULE_OF.items() if module != __name__]
    __getattr__ = _load

    def __dir__() -> list[str]:
        return [*_MODULE_OF, "__version__"]
