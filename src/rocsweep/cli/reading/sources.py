"""The files behind the paths that a user names, and the options for reading them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

STANDARD_INPUT = "-"

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_DOCUMENTS = (".html", ".htm", ".md")
# These keep deleted and replaced rows in their folders, and only their logs say which files count.
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class FileOptions:
    """What a file cannot always show by itself. None stands for "ask if it is in doubt"."""

    encoding: str = "utf-8-sig"
    decimal: str | None = None
    quoting: str | None = None
    has_header: bool = True
    sheet: str | None = None


class InputFile(NamedTuple):
    path: str
    partitions: dict[str, str]  # from folders named column=value

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path


def list_files(paths: Sequence[str]) -> list[InputFile]:
    files: dict[str, InputFile] = {}
    for path in paths:
        before = len(files)
        for file in _files_under(path) if path != STANDARD_INPUT and os.path.isdir(path) else [path]:
            if (real := os.path.realpath(file)) in files:
                raise ValueError(
                    f"{file} is named twice, and counting its rows twice would narrow the intervals falsely."
                )
            files[real] = InputFile(file, _partitions(file))
        if len(files) == before:
            raise ValueError(f"The folder {path} holds no file of data.")
    return list(files.values())


def is_data(name: str) -> bool:
    """Spark and Hive start the names of their own files, such as _SUCCESS, with an underscore or a dot."""
    return not (name.startswith(".") or (name.startswith("_") and "=" not in name) or name.lower().endswith(_DOCUMENTS))


def _files_under(folder: str) -> Iterator[str]:
    for pattern, kind in _TABLE_LOGS.items():
        if any(Path(folder).glob(pattern)):
            raise ValueError(
                f"{folder} is a table in {kind}'s format, whose files include rows that were deleted or replaced. "
                "Export it to Parquet."
            )
    for name in sorted(filter(is_data, os.listdir(folder))):
        if os.path.isdir(path := os.path.join(folder, name)):
            yield from _files_under(path)
        elif os.path.getsize(path):  # a worker with no rows writes an empty file
            yield path


def _partitions(file: str) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in Path(file).parent.parts if "=" in part)
    return {unquote(column): "" if value == _NULL_PARTITION else unquote(value) for column, value in pairs}
