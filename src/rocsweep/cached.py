"""A property that is computed once, however many threads ask for it."""

import functools
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

Value = TypeVar("Value", covariant=True)


class cached_property(functools.cached_property[Value]):
    """Python 3.11 takes one lock for all instances, so two models would sort in turn. Later versions take none."""

    def _locked(self, instance: object, _owner: type | None = None) -> Any:
        if instance is None:
            return self
        known, name = vars(instance), str(self.attrname)
        lock_name = f"{name} lock"
        try:
            with known.setdefault(lock_name, RLock()):
                if name not in known:
                    known[name] = self.func(instance)
                return known[name]
        finally:
            known.pop(lock_name, None)  # a lock would not pickle

    if not TYPE_CHECKING:  # which keeps the base class's precise overloads
        __get__ = _locked
