"""The library's messages name its keywords. On the command line they must name options."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rocsweep.results.display import cell

_OPTION_FOR = {
    r"pass higher_is_positive=False": "pass --lower-is-positive",
    r"pass higher_is_positive=True": "leave out --lower-is-positive",
    r"evaluate also takes score_type=": "or pass score_type=",
    r"""\bscore_type=["'](\w+)["']""": r"--score-type \1",
    r"Leave score_type out": "Leave --score-type out",
    r"Pass threshold=": "Pass --threshold",
    r"\bsample_weight times counts\b": "--weight times --counts",
    r"\bas sample_weight\b": "with --weight",
    r"\bas the sample_weight\b": "as the --weight",
    r"Choose the class with pos_label": "Choose the class with --positive",
    r"^(counts|cluster) must": r"--\1 must",
    r"^sample_weight must": "--weight must",
    r"Leave cluster out": "Leave --cluster out",
    r"^confidence_level must": "--confidence-level must",
}


def in_options(message: str) -> str:
    for keyword, option in _OPTION_FOR.items():
        message = re.sub(keyword, option, message)
    return message


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Yields a list that, after the block, holds its warnings as sentences for the report."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes.extend(dict.fromkeys(cell(in_options(str(warning.message))) for warning in caught))
