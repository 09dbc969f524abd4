"""The `data` argument: a table whose columns the other arguments name."""

import difflib
from collections.abc import Mapping
from typing import Any, NamedTuple

from rocsweep.data import lazy_tables
from rocsweep.data.containers import Frame, library_of


class UnreadColumns(NamedTuple):
    """One column of a Spark DataFrame, or several that make a matrix."""

    table: Any
    names: tuple[str, ...]


def column_names(table: Any) -> list[Any]:
    if lazy_tables.kind_of(table):
        return lazy_tables.names_of(table)
    if isinstance(table, Mapping):
        return list(table)
    names = getattr(table, "column_names", None) or getattr(getattr(table, "dtype", None), "names", None)
    if names is None and (names := getattr(table, "columns", None)) is None:
        raise TypeError(f"data must be a table with named columns, but is of type {type(table).__name__}.")
    return list(names)


def _is_name(argument: Any, names: list[Any]) -> bool:
    return isinstance(argument, str) or (type(argument) is int and argument in names)


def is_name_list(argument: Any, names: list[Any]) -> bool:
    """Beside a table, a short list of distinct texts names columns. Any other list is data."""
    if not isinstance(argument, list | tuple) or not argument or not all(isinstance(one, str) for one in argument):
        return False
    return len(set(argument)) == len(argument) and len(argument) <= len(names)


def require_column(name: Any, names: list[Any], argument: str) -> None:
    if names.count(name) > 1:
        raise ValueError(f"{argument} names the column {name!r}, but data has {names.count(name)} of that name.")
    if name not in names:
        spelt = {str(known).lower(): known for known in names}
        nearest = [spelt[key] for key in difflib.get_close_matches(str(name).lower(), spelt, n=3, cutoff=0.4)]
        hint = f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else f"It has {names[:12]}."
        raise ValueError(f"{argument} names the column {name!r}, which data does not have. {hint}")


def with_columns(table: Any, arguments: Mapping[str, Any], lists_are_matrices: bool) -> dict[str, Any]:
    """The data arguments, with columns of the table in place of names.

    A list of names becomes a mapping: of keys to cross, or of models. For the truth it becomes a matrix, and so it
    does for the scores if `lists_are_matrices`. Of a lazy table these columns are read, except that Spark's stay there.
    """
    kind = lazy_tables.kind_of(table)
    if kind is None:
        return _with_columns(table, arguments, lists_are_matrices)
    if kind == "spark":
        return _unread(table, arguments, lists_are_matrices)[0]
    parts = lazy_tables.read_parts(table, named_columns(table, arguments, lists_are_matrices))
    return _with_columns(lazy_tables.joined([*parts]), arguments, lists_are_matrices)


def named_columns(table: Any, arguments: Mapping[str, Any], lists_are_matrices: bool) -> list[str]:
    """Those of a lazy table that the arguments name."""
    return _unread(table, arguments, lists_are_matrices)[1]


def _unread(table: Any, arguments: Mapping[str, Any], lists_are_matrices: bool) -> tuple[dict[str, Any], list[str]]:
    given, used = _with_columns(table, arguments, lists_are_matrices), dict[str, None]()
    for argument, value in given.items():
        for part in value.values() if isinstance(value, Mapping) else [value]:
            if not isinstance(part, UnreadColumns):
                raise TypeError(
                    f"{argument} must name columns of data, since a lazy table's rows have no fixed order to match "
                    f"others by, but is of type {type(part).__name__}. Add it to the table as a column."
                )
            used |= dict.fromkeys(part.names)
    return given, list(used)


def _with_columns(table: Any, arguments: Mapping[str, Any], lists_are_matrices: bool) -> dict[str, Any]:
    names, is_lazy = column_names(table), lazy_tables.kind_of(table) is not None

    def one(name: Any, argument: str) -> Any:
        require_column(name, names, argument)
        return UnreadColumns(table, (name,)) if is_lazy else table[name]

    def matrix(chosen: list[str], argument: str) -> Any:
        columns = {name: one(name, argument) for name in chosen}
        if is_lazy:
            return UnreadColumns(table, tuple(chosen))
        if library_of(table) == "pyarrow":
            return table.select(chosen)
        return Frame(columns) if isinstance(table, Mapping) or library_of(table) == "numpy" else table[chosen]

    def resolved(value: Any, argument: str, nested: bool = False) -> Any:
        if _is_name(value, names):
            return {value: one(value, argument)} if argument == "by" and not nested else one(value, argument)
        if not is_name_list(value, names):
            return value
        if argument == "by" or (argument == "y_score" and not nested and not lists_are_matrices):
            return {name: one(name, argument) for name in value}
        return matrix(list(value), argument)

    # `resolved` must not call itself: that reference cycle would keep each batch of a lazy table alive.
    return {
        argument: {key: resolved(part, argument, nested=True) for key, part in value.items()}
        if isinstance(value, Mapping)
        else resolved(value, argument)
        for argument, value in arguments.items()
    }
