"""Match the names that a user typed to those in a file."""

import difflib
import unicodedata
from collections.abc import Sequence

# Spaces that spreadsheets and web pages leave around a value, with the zero-width one and the byte-order mark.
SPACES = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"
_MOST_LISTED = 60


def folded(text: str) -> str:
    """What is left of a name or label when case, stray spaces and the Unicode form of its letters do not count."""
    return unicodedata.normalize("NFKC", " ".join(text.strip(SPACES).split())).casefold()


def find_column(wanted: str, header: Sequence[str], file: str) -> int:
    """The position of the column spelt as `wanted`, or else of the one that differs only in case."""
    places = [i for i, name in enumerate(header) if name.strip(SPACES) == wanted.strip(SPACES)]
    places = places or [i for i, name in enumerate(header) if folded(name) == folded(wanted)]
    if not places:
        raise unknown_column(wanted, header, file)
    if len(places) > 1:
        found = " and ".join(f"{header[i]!r} (column {i + 1})" for i in places)
        raise ValueError(f"{file} has more than one column called {wanted!r}: {found}. Rename all but one.")
    return places[0]


def unknown_column(wanted: str, header: Sequence[str], file: str) -> ValueError:
    names = [name.strip(SPACES) for name in header if name.strip(SPACES)]
    shown = ", ".join(map(quoted, names[:_MOST_LISTED])) + (
        f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
    )
    hint = "".join(f" Did you mean {name!r}?" for name in difflib.get_close_matches(wanted, names, 1))
    return ValueError(f"{file} has no column {wanted!r}. Its columns are {shown or 'none'}.{hint}")


def quoted(text: str) -> str:
    """A cell for a message, cut short if it is long."""
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
