"""`rocsweep check`: its exit status, and what it says has failed."""

import json

import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from tests.cli.support import ANIMALS, CLASS_SCORES, FRAME, fails, invoke

BASIC = "--truth y --score new"
AUC = rs.evaluate(FRAME.y, FRAME.new, "roc_auc", confidence_level=0.95)["roc_auc"]
LEAD = rs.compare(FRAME.y, FRAME.new, FRAME.old)
ONE_CLASS = FRAME.assign(site=FRAME.site.mask((FRAME.y == 0) & (FRAME.index < 9), "east"))


def check(arguments, frame=FRAME):
    result = invoke("check", arguments, frame)
    assert result.exit_code in (0, 3), result.stderr
    return result


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (f"{BASIC} --at-least roc_auc={AUC.value}", 0),
        (f"{BASIC} --at-least roc_auc={AUC.value + 1e-9}", 3),
        (f"{BASIC} --at-most auroc={AUC.value}", 0),
        (f"{BASIC} --at-most auroc={AUC.value - 1e-9}", 3),
        (f"{BASIC} --prove --at-least roc_auc={AUC.low - 1e-9}", 0),
        (f"{BASIC} --prove --at-least roc_auc={AUC.low + 1e-9}", 3),
        (f"{BASIC} --prove --at-most roc_auc={AUC.high + 1e-9}", 0),
        (f"{BASIC} --prove --at-most roc_auc={AUC.high - 1e-9}", 3),
        (f"{BASIC} --at-least fbeta(beta=2)=0.1 --at-most fp=1000", 0),
        (f"{BASIC} --at-least fbeta(beta=2)=0.1 --at-most fp=1", 3),
        (f"{BASIC} --baseline old", 0),
        (f"{BASIC} --baseline old --prove --metric brier --metric roc_auc", 0),
        ("--truth y --score old --baseline new", 3),
        ("--truth y --score old --baseline new --metric brier", 3),
        (f"--truth y --score old --baseline new --margin {LEAD.low - 1e-3}", 3),
        (f"--truth y --score old --baseline new --margin {LEAD.low + 1e-3}", 0),
        (f"--truth y --score old --baseline new --prove --margin {LEAD.high - 1e-3}", 3),
        (f"--truth y --score old --baseline new --prove --margin {LEAD.high + 1e-3}", 0),
    ],
)
def test_the_status_turns_where_the_estimate_or_its_interval_does(arguments, status):
    result = check(arguments)
    assert (result.exit_code, result.stdout[:6]) == (status, "FAILED" if status else "PASSED")


def test_a_value_at_its_limit_passes_despite_rounding():
    frame = pd.DataFrame({"y": [1, 1, 1, 0], "new": [0.9, 0.9, 0.9, 0.1]})
    assert check(f"{BASIC} --at-most brier=0.01 --at-least brier=0.01", frame).exit_code == 0


def test_it_names_the_metric_the_group_and_the_shortfall():
    frame = FRAME.assign(new=np.where(FRAME.site == "south", 1 - FRAME.new, FRAME.new), kind="a")
    south = frame[frame.site == "south"]
    new, old = (rs.roc_auc_score(south.y, south[name]) for name in ("new", "old"))
    arguments = f"{BASIC} --baseline old --margin 0.2 --by site --by kind --at-least roc_auc=0.3"
    text = check(arguments, frame).stdout
    assert text.startswith("FAILED: 'new' fails 2 of 6 checks.")
    assert f"roc_auc in site 'south', kind 'a': {new:.4f} is {0.3 - new:.4f} below the limit of 0.3." in text
    assert f"is worse by {old - new:.4f}, which is {old - new - 0.2:.4f} past the margin of 0.2" in text
    result = check(f"{arguments} --format json", frame)
    failed = [(row["site"], row["shortfall"]) for row in json.loads(result.stdout) if row["result"] == "failed"]
    assert failed == [("south", pytest.approx(old - new - 0.2)), ("south", pytest.approx(0.3 - new))]
    assert (result.exit_code, result.stderr[:6]) == (3, "FAILED")


@pytest.mark.parametrize("condition", ["--at-least roc_auc=0.5", "--baseline old --margin 0.3"])
def test_undefined_fails_overall_and_in_a_group_only_when_proof_is_wanted(condition):
    overall = check(f"{BASIC} {condition}", FRAME.assign(y=0))
    assert (overall.exit_code, "undefined" in overall.stdout.splitlines()[1]) == (3, True)
    lenient, strict = (check(f"{BASIC} {condition} --by site {more}", ONE_CLASS) for more in ("", "--prove"))
    assert (lenient.exit_code, "Left unchecked in groups" in lenient.stdout) == (0, True)
    assert (strict.exit_code, "roc_auc in site 'east'" in strict.stdout) == (3, True)


def test_a_metric_with_no_limit_must_be_defined():
    arguments = f"{BASIC} --at-least accuracy=0.1 --metric precision"
    assert [check(f"{arguments} --threshold {threshold}").exit_code for threshold in (0.5, 2)] == [0, 3]


def test_noise_in_many_groups_does_not_fail_an_equal_model():
    rng = np.random.default_rng(3)
    y = rng.integers(2, size=20_000)
    frame = pd.DataFrame({"y": y, "g": np.arange(len(y)) % 200, **{n: y + rng.normal(size=len(y)) for n in "ab"}})
    result = check("--truth y --score a --baseline b --by g --format json", frame)
    assert (result.exit_code, any(row["high"] < 0 for row in json.loads(result.stdout))) == (0, True)


def test_several_classes():
    assert check(f"{CLASS_SCORES} --at-least f1=0.5 --by site", ANIMALS).exit_code == 0
    result = check("--truth y --score blind --baseline guess --score-type label", ANIMALS)
    assert (result.exit_code, "accuracy over all rows" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to check"),
        ("--metric f1", "nothing to check"),
        ("--at-least 0.8", "as in roc_auc=0.8"),
        ("--at-least roc_auc=nan", "as in roc_auc=0.8"),
        ("--at-least rocauc=0.8", "Did you mean 'roc_auc'"),
        ("--at-most roc_auc=80", "lies between 0 and 1"),
        ("--at-least f1=0.5 --margin 0.1", "needs --baseline"),
        ("--baseline old --margin -0.1", "0 or more"),
        ("--baseline new", "another column"),
        ("--baseline old --metric calibration_slope", "a better direction"),
        ("--baseline old --prove --no-group-intervals", "leave out --no-group-intervals"),
    ],
)
def test_a_mistake_is_not_a_failed_check(arguments, message):
    assert message in fails(f"{BASIC} {arguments}", command="check")
