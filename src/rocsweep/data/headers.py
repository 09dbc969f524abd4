"""Find the classes that a data frame's column names stand for."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

# What pandas, Polars, Arrow, Spark, DuckDB and R put before the number of a column that has no name.
_DEFAULT_PREFIXES = ("column_", "column", "col", "field_", "f", "_c", "_", "V", "X")
_WORD_BOUNDARY = re.compile(r"^|$|(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)|(?<=\d)(?=\D)|(?<=[a-z])(?=[A-Z])")


def spelling(label: object) -> str:
    """Column names are often text where the labels are not: "1" for 1.0, or "true" for True."""
    text = label.decode("latin-1") if isinstance(label, bytes) else str(label).removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def _loose_spelling(label: object) -> str:
    """Without the case and the punctuation that a column name often loses. A minus sign stays."""
    return re.sub(r"(?!^-)[\W_]+", "_", spelling(label).casefold()).strip("_")


def are_default(headers: Sequence[object]) -> bool:
    """Whether the headers only count the columns."""
    texts = [str(header) for header in headers]
    counts = [("", 0), *((prefix, first) for prefix in _DEFAULT_PREFIXES for first in (0, 1))]
    return any(all(text == f"{prefix}{i}" for i, text in enumerate(texts, first)) for prefix, first in counts)


def named_classes(headers: Sequence[object], known: list[Any]) -> list[Any]:
    """The class among `known` that each header names, or None for a header that names none.

    A name may stand between a prefix and a suffix that all the headers share. The reading that names the most
    classes is taken, so "p_not_a" beside "p_a" is the class "not_a".
    """
    readings = [_match(list(headers), known, lambda label: label)]
    if None not in readings[0]:
        return readings[0]
    for spell in (spelling, _loose_spelling):
        readings += [_match(stems, known, spell) for stems in _stems(headers)]
    if None in max(readings, key=_count_named) and len(known) == len(headers) and isinstance(known[0], str):
        readings.append(_match_words(headers, known))
    return max(readings, key=_count_named)


def with_absent_classes(headers: Sequence[object], present: list[Any]) -> list[Any] | None:
    """The class of each header, if they name all those `present` and leave no doubt about the others."""
    if len(set(headers)) == len(headers) and set(present) <= set(headers) and len(set(map(type, headers))) == 1:
        return list(headers)
    readings = set()
    for stems in _stems(headers):
        named = _match(stems, present, spelling)
        if _count_named(named) == len(present):
            pairs = zip(stems, named, strict=True)
            readings.add(tuple(_parse(stem, present[0]) if label is None else label for stem, label in pairs))
    classes = list(readings.pop()) if len(readings) == 1 else [None]
    if None in classes or len(set(classes)) < len(headers):
        return None
    # p_0, p_1, p_2 may only count the columns of the classes 1, 2 and 3.
    counts_columns = [spelling(label) for label in classes] == [str(i) for i in range(len(headers))]
    return None if counts_columns and classes[0] not in present and not isinstance(present[0], bool) else classes


def matching_order(first: Sequence[object], second: Sequence[object]) -> list[int] | None:
    """The place in `second` of each of `first`, if they name the same things."""
    for names in _stems(first):
        named = named_classes(second, names)
        if _count_named(named) == len(first):
            places = {name: place for place, name in enumerate(named)}
            return [places[name] for name in names]
    return None


def column_order(
    first: Sequence[object] | None, second: Sequence[object] | None, arguments: tuple[str, str]
) -> list[int] | None:
    """`matching_order` for two arguments' headers. None if their columns can only meet by position."""
    if first is None or second is None or len(first) != len(second) or are_default(second):
        return None
    if first == second:
        return list(range(len(first)))
    if (order := matching_order(first, second)) is not None:
        return order
    names = set(first)
    if moved := [b for a, b in zip(first, second, strict=True) if a != b and b in names and isinstance(b, str)]:
        raise ValueError(
            f"{' and '.join(arguments)} name different labels, and have {moved[0]!r} in different places. "
            "Give them the same columns."
        )
    return None


def _stems(headers: Sequence[object]) -> Iterator[list[str]]:
    """The headers less each prefix and suffix of whole words that they share."""
    texts = [str(header) for header in headers]
    longest_prefix, longest_suffix = _shared_length(texts), _shared_length([text[::-1] for text in texts])
    starts = [i for i in range(longest_prefix + 1) if all(_WORD_BOUNDARY.match(text, i) for text in texts)]
    ends = [i for i in range(longest_suffix + 1) if all(_WORD_BOUNDARY.match(text, len(text) - i) for text in texts)]
    shortest = min(map(len, texts))
    for start in starts:
        for end in ends:
            if start + end < shortest:
                yield [text[start : len(text) - end] for text in texts]


def _shared_length(texts: list[str]) -> int:
    first, last = min(texts), max(texts)
    return next((i for i, letter in enumerate(first) if letter != last[i]), len(first))


def _match(names: list[Any], known: list[Any], spell: Callable[[Any], object]) -> list[Any]:
    by_spelling = {spell(label): label for label in known}
    if len(by_spelling) < len(known):
        return [None] * len(names)
    return [by_spelling.get(spell(name)) for name in names]


def _match_words(headers: Sequence[object], known: list[str]) -> list[Any]:
    """For headers with nothing in common, such as "P(high)" and "low risk": the one class among their words."""
    by_spelling = {_loose_spelling(label): label for label in known}
    named = []
    for header in headers:
        found = {by_spelling[word] for word in _loose_spelling(header).split("_") if word in by_spelling}
        named.append(found.pop() if len(found) == 1 else None)
    return named if _count_named(named) == len(known) else [None] * len(headers)


def _count_named(named: list[Any]) -> int:
    return len(set(named) - {None})


def _parse(stem: str, like: object) -> object:
    """The label of the same type as `like` that is spelled `stem`, if there is one."""
    if isinstance(like, str):
        return stem
    if isinstance(like, bool):
        return {"0": False, "1": True}.get(spelling(stem))
    if isinstance(like, int | float) and re.fullmatch(r"-?\d{1,18}", spelling(stem)):
        return type(like)(spelling(stem))
    return None
