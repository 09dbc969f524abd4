"""A task graph that is built as a plain dictionary, since a shuffle has too many tasks for `dask.delayed`."""

import functools
import uuid
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from dask.base import compute
from dask.delayed import Delayed

Key = Hashable
FAN_IN = 16


class Graph:
    def __init__(self) -> None:
        self._tasks: dict[Key, Any] = {}
        self._token = uuid.uuid4().hex

    def include(self, parts: Sequence[Any]) -> list[Key]:
        """The keys of these delayed values, which become available to tasks."""
        for tasks in {id(part.dask): part.dask for part in parts}.values():
            self._tasks.update(tasks)
        return [part.key for part in parts]

    def add(self, function: Callable[..., Any], *inputs: Key | list[Key], **constants: Any) -> Key:
        """A task that is called with the results of `inputs`. Dask does not look inside the `constants`."""
        key = f"rocsweep_{function.__name__.strip('_')}-{self._token}", len(self._tasks)
        self._tasks[key] = functools.partial(function, **constants), *inputs
        return key

    def constant(self, value: Any) -> Key:
        """For a value that is large or that many tasks need, so that it is sent once."""
        return self.add(_constant, value=value)

    def reduce(self, combine: Callable[..., Any], keys: list[Key], **constants: Any) -> Key:
        """A tree of tasks, each of which combines a list of results, in order."""
        while len(keys) > 1:
            keys = [self.add(combine, keys[i : i + FAN_IN], **constants) for i in range(0, len(keys), FAN_IN)]
        return keys[0]

    def compute(self, keys: list[Key]) -> list[Any]:
        """With whichever scheduler or client Dask is set to use."""
        return compute(Delayed(self.add(_listed, keys), dict(self._tasks)))[0]  # type: ignore[no-any-return, no-untyped-call]


def _constant(value: Any) -> Any:
    return value


def _listed(results: list[Any]) -> list[Any]:
    return results
