"""Real data with values from pROC and other tools. It lies beside the checkout, and tests skip without it."""

import functools
import json
import os
from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(os.environ.get("ROCSWEEP_REFERENCE", Path(__file__).parents[3] / "shared" / "reference"))
_ABSENT = "the reference data is absent; set ROCSWEEP_REFERENCE to its folder"
needs_reference = pytest.mark.skipif(not (FOLDER / "expected.json").exists(), reason=_ABSENT)


@functools.cache
def table(name):
    return pd.read_csv(FOLDER / name)


def for_each_expected(*quantities):
    """Parametrizes a test's `case` with the reference entries for these quantities."""
    if not (FOLDER / "expected.json").exists():
        return pytest.mark.parametrize("case", [pytest.param(None, marks=needs_reference)])
    entries = [c for name in ("expected.json", "validation.json") for c in json.loads((FOLDER / name).read_text())]
    cases = [c for c in entries if c["quantity"] in quantities]
    assert cases, f"the reference has no {quantities}"
    return pytest.mark.parametrize("case", cases, ids=lambda c: f"{c['quantity']}-{c['data']}-{c['score']}")


def columns(case):
    """The truth and the score or scores of an entry."""
    frame = table(case["data"])
    return frame[case["truth"]], frame[case["score"]]


def expected(case):
    return pytest.approx(case["value"], abs=case["tolerance"], rel=0)
