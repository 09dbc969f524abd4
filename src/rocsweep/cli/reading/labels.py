"""Classes, groups and clusters from several files, with the different spellings of one label made the same."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.cli.reading.cells import MISSING_MARKS
from rocsweep.cli.reading.names import SPACES, folded
from rocsweep.data.column import Column
from rocsweep.data.factorize import factorize_numbers, look_up

_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:[.,]0{1,2}|\.0+)?(?:e[+-]?0+)?")  # numpy.savetxt writes 1.000e+00
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_TRUTH_VALUES = {"true": True, "false": False}


def class_of(text: str) -> Any:
    """What a class label stands for: 1, 1.0 and TRUE are one class, as are "Spam." and "spam". None is missing."""
    name = folded(text).removesuffix(".")
    if whole := _WHOLE.fullmatch(name):
        return int(whole[1])
    return None if name in MISSING_MARKS else _TRUTH_VALUES.get(name, name)


def group_of(text: str) -> Any:
    """Only an empty cell is missing, since NA may be North America. 007 and 7 are different groups."""
    return _as_key(folded(text)) or None


def _as_key(name: str) -> str:
    """7.0 is 7, since one missing value is enough for pandas to save a whole column of integers that way."""
    return name[:-2] if name.endswith(".0") and _PLAIN_INTEGER.fullmatch(name[:-2]) else name


def as_text(column: Column) -> Column:
    """A column of numbers as codes into their texts, to stand beside one from a text file."""
    if column.categories is not None:
        return column
    missing = column.missing_rows()
    codes, distinct = factorize_numbers(np.where(missing, column.values.dtype.type(0), column.values))
    texts = [str(value).removesuffix(".0") for value in distinct]
    return Column(column.name, np.where(missing, len(texts), codes.astype(np.int32)), np.array([*texts, ""], object))


def unify(columns: Sequence[Column], meaning: Callable[[str], Any]) -> tuple[list[Column], list[str]]:
    """Columns of coded text, recoded into the same labels, and the spellings that were merged.

    Texts with the same `meaning` become the spelling that most rows have. If all are integers or all are truth
    values, that is what the labels become, so that 2 sorts before 10.
    """
    rows: Counter[str] = Counter()
    texts = list(map(_texts, columns))
    for column, own in zip(columns, texts, strict=True):
        for text, count in zip(own, np.bincount(column.values, minlength=len(own)).tolist(), strict=True):
            rows[text] += count
    meanings = {text: meaning(text) for text in rows}
    others = set(meanings.values()) - {None, "none"}
    if len(others) > 1 and all(isinstance(other, int) for other in others):
        # Among numbers, None is how Python writes a missing value. Among words it may be a class.
        meanings = {text: None if key == "none" else key for text, key in meanings.items()}
    spelling: dict[Any, str] = {}
    merged = []
    for text in sorted(sorted(+rows), key=rows.__getitem__, reverse=True):
        name = text.strip(SPACES)
        if meanings[text] is not None and spelling.setdefault(meanings[text], name) != name:
            merged.append(f"{name!r} as {spelling[meanings[text]]!r}")
    if all(isinstance(key, int) for key in spelling):
        labels = np.array(list(spelling) or [0])
    elif all(map(_PLAIN_INTEGER.fullmatch, spelling.values())):
        labels = np.array([int(name) for name in spelling.values()])
    else:
        labels = np.array(list(spelling.values()), object)
    code_of = {key: code for code, key in enumerate(spelling)}
    unified = []
    for column, own in zip(columns, texts, strict=True):
        table = np.array([code_of.get(meanings[text], -1) for text in own], np.int32)
        coded = _recoded(column, table)
        if labels.dtype == object:
            unified.append(replace(coded, categories=labels))
        else:
            unified.append(replace(coded, values=look_up(labels, coded.values)))
    return unified, list(dict.fromkeys(merged))


def number_clusters(columns: Sequence[Column]) -> tuple[list[Column], list[str]]:
    """Like `unify`, for identifiers: case matters, there may be millions, and no name is ever shown."""
    names = [[_as_key(text.strip(SPACES)) for text in _texts(column)] for column in columns]
    present = [name for name in dict.fromkeys(chain(*names)) if name.lower() not in MISSING_MARKS]
    # In the order that the library would give them, so that a seed draws the same clusters from any kind of file.
    present.sort(key=int if all(map(_PLAIN_INTEGER.fullmatch, present)) else str)
    numbers = {name: number for number, name in enumerate(present)}
    tables = (np.array([numbers.get(name, -1) for name in own], np.int32) for own in names)
    return list(map(_recoded, columns, tables)), []


def _texts(column: Column) -> list[str]:
    return [] if column.categories is None else column.categories.tolist()


def _recoded(column: Column, table: Array) -> Column:
    """With each code looked up in `table`, where -1 stands for a missing value."""
    missing = look_up(table < 0, column.values) if (table < 0).any() else None
    return Column(column.name, look_up(table.clip(0), column.values), missing=missing)
