"""All that the engine asks of whatever moves the data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Partitions(ABC, Generic[Item]):
    """A lazy sequence of items. Tasks must pickle, and depend only on their arguments, since they may be repeated."""

    count: int
    in_this_process: bool = False  # so that collecting the items moves nothing

    @abstractmethod
    def map(self, task: Callable[[Item, Any], Result], each: Sequence[Any] | None = None) -> "Partitions[Result]":
        """`task(item, argument)`, with the item's own argument from `each`, or else its number."""

    @abstractmethod
    def shuffle(
        self: "Partitions[list[Result]]", count: int, combine: Callable[[list[Result]], Result]
    ) -> "Partitions[Result]":
        """From lists of `count` pieces: the first pieces combined, then the second, and so on, each in order."""

    @abstractmethod
    def persist(self) -> "Partitions[Item]":
        """The same items, computed once and kept where they are until the result is garbage."""

    @abstractmethod
    def collect(self) -> list[Item]: ...

    @abstractmethod
    def reduce(self, combine: Callable[[list[Item]], Item]) -> Item:
        """Combine neighbouring items, and then their results, until one is left."""


class ListPartitions(Partitions[Item]):
    """Items that are in memory already. Each task runs at once."""

    in_this_process = True

    def __init__(self, items: list[Item]) -> None:
        self._items, self.count = items, len(items)

    def map(self, task: Callable[[Item, Any], Result], each: Sequence[Any] | None = None) -> Partitions[Result]:
        return ListPartitions([*map(task, self._items, each or range(self.count))])

    def shuffle(
        self: "ListPartitions[list[Result]]", count: int, combine: Callable[[list[Result]], Result]
    ) -> Partitions[Result]:
        return ListPartitions([combine([pieces[i] for pieces in self._items]) for i in range(count)])

    def persist(self) -> Partitions[Item]:
        return self

    def collect(self) -> list[Item]:
        return self._items

    def reduce(self, combine: Callable[[list[Item]], Item]) -> Item:
        return combine(self._items)


class ChangedError(ValueError):
    """A partition is not what it was, or was taken to be."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "The data must be the same each time that it is read, but has changed. Persist or cache the whole table "
            "first, and then take its columns."
        )
