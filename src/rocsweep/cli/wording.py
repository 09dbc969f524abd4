"""How the command line words things. The library's messages name its keywords, and here they must name options."""

import math
import re
from collections.abc import Sequence
from typing import Any

from rocsweep.data.labels import VOID_ADVICE
from rocsweep.results.display import cell, key

_ONE_CLASS = "one class's column with --score and --positive"
_OPTION_FOR = {
    re.escape(VOID_ADVICE): "If a label, such as 255 or 'unknown', marks rows to leave out, pass it to --ignore.",
    r"Otherwise give a score column for each class.*": "Otherwise name the positive labels with --positive, and all "
    "others count as negative; or pass --class-score CLASS=COL for each class; or --score-type label if the column "
    "holds predicted classes.",
    r"y_score has several columns whose rows do not sum to 1": "The --class-score columns do not sum to 1 in each row",
    r"^y_score must": "The --class-score columns must",
    r"so it can be read in several ways": "so they can be read in several ways",
    r"or a mapping \{name: scores\} if": "or --score for each if",
    r"one class's column with pos_label=\{that class\}": _ONE_CLASS,
    r"^labels must include every class": "--class-score must be given for every class",
    r"^labels must name": "--class-score must name",
    r"Check the order of the columns, which labels= sets": "Check that each --class-score names its class's column",
    r"Give it with labels=, or pass y_true as an ordered categorical": "Number the classes in their order",
    r"Name the classes with labels=": "Report on each by itself",
    r"pass higher_is_positive=False": "pass --lower-is-positive",
    r"pass higher_is_positive=True": "leave out --lower-is-positive",
    r"^higher_is_positive=False": "--lower-is-positive",
    r"evaluate also takes score_type=": "or pass score_type=",
    r"""\b(score)_(type)=["'](\w+)["']""": r"--\1-\2 \3",
    r"""\baverage=["'](\w+)["']""": r"--average \1",
    r"""\bundefined=["']skip["']""": "--skip-undefined",
    r"Leave score_type out": "Leave --score-type out",
    r"Pass threshold=": "Pass --threshold",
    r"^threshold (is|must)": r"--threshold \1",
    r"\bsample_weight times counts\b": "--weight times --counts",
    r"\bas sample_weight\b": "with --weight",
    r"\bas the sample_weight\b": "as the --weight",
    r"\bpos_label\b": "--positive",
    r"\bignore_label\b": "--ignore",
    r"^(counts|cluster|margin) (must|needs)": r"--\1 \2",
    r"^folds must": "--fold must",
    r"^sample_weight must": "--weight must",
    r"Leave (cluster|margin) out": r"Leave --\1 out",
    r"^confidence_level must": "--confidence-level must",
    r"Ask for rocsweep\.metric\('(\w+)', (\w+)=\.\.\.\)": r"Write it as '\1(\2=...)'",
    r"rocsweep\.metric\('(\w+)', (.*)\)\.": r"'\1(\2)'.",
    r"rocsweep\.list_metrics\(\) gives them all": "The manual's page of metrics lists them all",
}


def in_options(message: str) -> str:
    for keyword, option in _OPTION_FOR.items():
        message = re.sub(keyword, option, message)
    return message


def quote(name: Any) -> str:
    """A user's name in a sentence. `repr` would spell out a no-break space and double a backslash."""
    return f"'{key(name)}'"


def group_name(group: Any) -> str:
    return " / ".join(map(str, group)) if isinstance(group, tuple) else str(group)


def joined(items: Sequence[str], most: int = 5) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    items = items if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def with_interval(value: float, low: float, high: float) -> str:
    return "{} ({} to {})".format(*rounded_alike(value, low, high)) if low == low else cell(value)


def rounded_alike(value: float, low: float, high: float) -> list[str]:
    """To four decimals, or to as many more as give the interval's width two digits."""
    if isinstance(value, float) and 1e-9 < high - low < 100 and abs(value) < 1000:
        digits = max(4, 1 - math.floor(math.log10(high - low)))
        return [f"{number:z.{digits}f}" for number in (value, low, high)]
    return [cell(number) for number in (value, low, high)]


def p_text(p_value: float | None) -> str:
    return "" if p_value is None or p_value != p_value else "< 0.0001" if p_value < 1e-4 else f"{p_value:.4f}"


def level_text(level: float) -> str:
    return f"{100 * level:g}%"


def p_phrase(p_value: float) -> str:
    return f"p {text}" if (text := p_text(p_value)).startswith("<") else f"p = {text}"
