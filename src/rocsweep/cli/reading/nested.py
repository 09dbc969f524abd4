"""Columns that are paths into nested data, such as `scores.spam` and `prob[1]`."""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from rocsweep.cli.reading.database import literal
from rocsweep.cli.reading.names import find_column, folded

_STEP = re.compile(r'\.([^.\[]+)|\[([0-9]{1,9})\]|\["([^"]*)"\]')


class ColumnPath(NamedTuple):
    column: str
    steps: tuple[str, ...]  # keys, and positions from 0


def split_path(wanted: str, known: Container[str]) -> ColumnPath | None:
    """At the longest of the `known` names, which are folded, so that a column called `p.new` is no path into `p`."""
    for end in [len(wanted), *(i for i in range(len(wanted) - 1, 0, -1) if wanted[i] in ".[")]:
        if folded(wanted[:end]) in known and not _STEP.sub("", wanted[end:]):
            return ColumnPath(wanted[:end], tuple(map("".join, _STEP.findall(wanted[end:]))))
    return None


def json_pointer(keys: Sequence[str]) -> str:
    return literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys))


def extract(value: str, kind: Any, path: ColumnPath, file: str) -> tuple[str, str]:
    """SQL for what is at `path` in a `value` of DuckDB's type `kind`, and for whether that is stored as a number."""
    for done, step in enumerate(path.steps):
        if kind.id == "varchar":  # JSON, or text that holds it, as when pandas writes a column of lists
            text = value if str(kind) == "JSON" else f"CASE WHEN NOT is_missing({value}) THEN {value} END"
            return _from_json(f"json_extract({text}, {json_pointer(path.steps[done:])})")
        if kind.id == "struct":
            name, kind = kind.children[
                find_column(step, [name for name, _ in kind.children], f"{path.column!r} in {file}")
            ]
            value = f"struct_extract({value}, {literal(name)})"
        elif kind.id == "map":
            value, kind = f"map_extract_value({value}, {literal(step)})", kind.children[1][1]
        elif kind.id in ("list", "array") and re.fullmatch("[0-9]{1,9}", step):
            value, kind = f"list_extract({value}, {int(step) + 1})", kind.children[0][1]
        else:
            return "NULL", "false"
    return _from_json(value) if str(kind) == "JSON" else (value, str(kind.id not in ("varchar", "enum")))


def _from_json(value: str) -> tuple[str, str]:
    is_number = f"NOT starts_with({value}, '\"')"
    return f"CASE WHEN {is_number} THEN nullif({value}::VARCHAR, 'null') ELSE {value} ->> '$' END", is_number
