"""Classes, groups and clusters from several files, with the different spellings of one label made the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain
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
_MOST_LISTED = 6
NONE_AS_MISSING = "'None' as missing"


def class_of(text: str) -> Any:
    """What a class label stands for: 1, 1.0 and TRUE are one class, as are "Spam." and "spam". None is missing."""
    name = folded(text).removesuffix(".")
    if whole := _WHOLE.fullmatch(name):
        return int(whole[1])
    return None if name in MISSING_MARKS else _TRUTH_VALUES.get(name, name)


def unify_classes(
    columns: Sequence[Column], known_classes: Sequence[str], ignored: Sequence[str]
) -> tuple[list[Column], list[str]]:
    """The truth and any predicted classes after it, recoded into the same labels, with notes on what was merged."""
    meanings = {text: class_of(text) for column in columns for text in _texts(column)}
    others = {meanings[text] for text in _texts(columns[0])} - {None, "none", *map(class_of, ignored)}
    # None is how Python writes a missing value, but it is also a fine name for one of two classes, or of many.
    among_numbers = len(others) > 1 and all(isinstance(other, int) for other in others)
    is_missing = (len(others) == 2 or among_numbers) and "none" not in map(class_of, [*known_classes, *ignored])
    nones = [text for text, meaning in meanings.items() if meaning == "none" and is_missing]
    unified, merged = _unify(columns, meanings | dict.fromkeys(nones))
    return unified, _note(columns[0], "read", [NONE_AS_MISSING] * bool(nones) + merged)


def unify_groups(column: Column) -> tuple[Column, list[str]]:
    """Only an empty cell is missing, since NA may be North America. Groups that may be slips are pointed out."""
    (unified,), merged = _unify([column], _keys(column, {""}))
    first: dict[str, str] = {}
    pairs = [(name, first.setdefault(folded(name).removesuffix("."), name)) for name in _texts(unified)]
    alike = [f"{name!r} from {other!r}" for name, other in pairs if name != other]
    return unified, _note(column, "read", merged) + _note(column, "kept apart", alike)


def _note(column: Column, verb: str, items: Sequence[str]) -> list[str]:
    more = f" and {len(items) - _MOST_LISTED:,} more" * (len(items) > _MOST_LISTED)
    return [f"In {column.name!r}, {verb} {', '.join(items[:_MOST_LISTED])}{more}."] if items else []


def _keys(column: Column, missing_marks: Container[str]) -> dict[str, str | None]:
    """Each text's key, or None. Texts that look different are different keys: aB and Ab, or 007 and 7."""
    names = {text: unicodedata.normalize("NFC", text.strip(SPACES)) for text in _texts(column)}
    keys = {text: None if name.lower() in missing_marks else name for text, name in names.items()}
    # Among integers 7.0 is 7, since one missing value is enough for pandas to save the whole column that way.
    if all(key is None or _PLAIN_INTEGER.fullmatch(key.removesuffix(".0")) for key in keys.values()):
        return {text: key and key.removesuffix(".0") for text, key in keys.items()}
    return keys


def concatenate_texts(pieces: Sequence[Column]) -> Column:
    """One column of coded text. A text that several pieces have is among its categories several times."""
    pieces = [as_text(piece) for piece in pieces]
    texts = list(map(_texts, pieces))
    starts = accumulate(map(len, texts), initial=0)
    codes = np.concatenate([piece.values + start for piece, start in zip(pieces, starts, strict=False)])
    return Column(pieces[0].name, codes, np.array(list(chain(*texts)), object))


def as_text(column: Column) -> Column:
    """A column of numbers as codes into their texts, to stand beside one from a text file."""
    if column.categories is not None:
        return column
    missing = column.missing_rows()
    codes, distinct = factorize_numbers(np.where(missing, column.values.dtype.type(0), column.values))
    texts = [str(value).removesuffix(".0") for value in distinct]
    return Column(column.name, np.where(missing, len(texts), codes.astype(np.int32)), np.array([*texts, ""], object))


def _unify(columns: Sequence[Column], meanings: Mapping[str, Any]) -> tuple[list[Column], list[str]]:
    """Columns of coded text, recoded into the same labels, and the spellings that were merged.

    Texts with the same meaning become the spelling that most rows have. If all are integers or all are truth
    values, that is what the labels become, so that 2 sorts before 10.
    """
    rows: Counter[str] = Counter()
    texts = list(map(_texts, columns))
    for column, own in zip(columns, texts, strict=True):
        for text, count in zip(own, np.bincount(column.values, minlength=len(own)).tolist(), strict=True):
            rows[text] += count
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


def number_identifiers(column: Column, missing_marks: Container[str] = MISSING_MARKS) -> Column:
    """Like `unify_groups`, but there may be millions, and no name is ever shown."""
    keys = _keys(column, missing_marks)
    present = [key for key in dict.fromkeys(keys.values()) if key is not None]
    # In the order that the library would give them, so that a seed draws the same clusters from any kind of file.
    present.sort(key=int if all(map(_PLAIN_INTEGER.fullmatch, present)) else str)
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(present)}
    return _recoded(column, np.array([numbers.get(keys[text], -1) for text in _texts(column)], np.int32))


def _texts(column: Column) -> list[str]:
    return [] if column.categories is None else column.categories.tolist()


def _recoded(column: Column, table: Array) -> Column:
    """With each code looked up in `table`, where -1 stands for a missing value."""
    missing = look_up(table < 0, column.values) if (table < 0).any() else None
    return Column(column.name, look_up(table.clip(0), column.values), missing=missing)
