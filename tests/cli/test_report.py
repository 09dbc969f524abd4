"""`rocsweep report`, from its arguments to what it prints."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from tests.cli.support import FRAME, expected, fails, figures, records, report
from tests.support import reference

BASIC = "--truth y --score new"


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ("", {}),
        ("--threshold 0.3 --confidence-level 0.8", {"threshold": 0.3, "confidence_level": 0.8}),
        ("--positive 0 --lower-is-positive", {"pos_label": 0, "higher_is_positive": False}),
        ("--score-type logit --threshold 0.4", {"score_type": "logit", "threshold": 0.4}),
        ("--weight w --counts k", {"sample_weight": FRAME.w, "counts": FRAME.k}),
        ("--cluster person --seed 7", {"cluster": FRAME.person, "rng": 7}),
    ],
)
def test_the_records_are_those_of_evaluate(arguments, keywords):
    rows = records(f"{BASIC} {arguments}")
    assert figures(rows) == expected(rs.evaluate(FRAME.y, FRAME.new, **{"confidence_level": 0.95, "rng": 0} | keywords))
    assert {row["score"] for row in rows} == {"new"}
    assert list(rows[0])[:6] == ["score", "metric", "value", "low", "high", "method"]


def test_groups_follow_the_whole():
    rows = records(f"{BASIC} --by site")
    by_site = rs.evaluate(FRAME.y, FRAME.new, by=FRAME.site, confidence_level=0.95, rng=0)
    assert figures(row for row in rows if row["group"] is None) == figures(records(BASIC))
    assert figures(row for row in rows if row["group"]) == expected(by_site)
    assert [row["group"] for row in rows if row["metric"] == "f1"] == [None, "north", "south"]
    quick = records(f"{BASIC} --by site --no-group-intervals")
    assert [(row["value"], row["low"] is None) for row in quick] == [(r["value"], bool(r["group"])) for r in rows]


def test_two_scores_are_compared_and_reclassified():
    rows = [row for row in records(f"{BASIC} --score old --cluster person") if row["score"] == "new - old"]
    arguments = FRAME.y, FRAME.new, FRAME.old
    for row, metric in zip(rows, ["roc_auc", "accuracy"], strict=False):
        c = rs.compare(*arguments, metric, cluster=FRAME.person, rng=0)
        assert (*figures([row])[0], row["p_value"]) == (metric, c.difference, c.low, c.high, c.method, c.p_value)
    assert figures(rows[2:]) == expected(rs.reclassification(*arguments, cluster=FRAME.person))
    text = report(f"{BASIC} --score old", FRAME.assign(old=FRAME.old * 9)).stdout
    assert "new - old" in text
    assert "There is no reclassification" in text


@reference.for_each_expected("auc")
def test_the_reference_areas(case):
    arguments = f"--truth {case['truth']} --score {case['score']} --positive {case['positive']} --score-type score"
    assert records(arguments, (reference.FOLDER / case["data"]).read_bytes())[0]["value"] == reference.expected(case)


def test_it_states_the_labels_the_reading_and_the_threshold():
    frame = FRAME.assign(y=np.where(FRAME.y, np.where(FRAME.k > 1, "Fail", "Withdrawn"), "Pass"), new=1 - FRAME.new)
    frame.loc[3, "new"] = np.nan
    arguments = f"{BASIC} --positive fail --positive Withdrawn --lower-is-positive --drop-missing"
    for said in (report(arguments, frame).stdout, report(f"{arguments} --format csv", frame).stderr):
        assert "Positive: 'Fail', 'Withdrawn'. Negative: 'Pass'." in said
        assert "199 observations, after dropping 1 row with missing values" in said
        assert "Scores read as probabilities, flagged when score <= 0.5" in said


def test_notes_name_options_rather_than_keywords():
    assert "pass --lower-is-positive" in report(BASIC, FRAME.assign(new=1 - FRAME.new)).stdout
    assert "Pass --threshold" in report(BASIC, FRAME.assign(new=9 * FRAME.new)).stdout


def test_what_is_undefined_is_null_with_its_reason():
    result = report(f"{BASIC} --format json", FRAME.assign(y=0))
    assert json.loads(result.stdout)[0]["value"] is None
    assert "there are no positives" in result.stderr


@pytest.mark.parametrize(
    ("truth", "predicted", "arguments"),
    [
        ("1 1 1 0", "1 0 0 0", ""),
        ("TRUE TRUE TRUE FALSE", "true false false false", ""),
        ("0 0 0 1", "0 1 1 1", "--positive 0"),
        ("spam spam spam ham", "Spam ham ham ham", "--positive spam --score-type label"),
        ("yes yes yes no", "1 0 0 0", "--positive yes --score-type label"),
        ("0 0 0 1", "0 1 1 1", "--positive 0 --score-type label"),
        ("2 2 2 1", "2 1 1 1", "--positive 2 --score-type label"),
        ("a b b c", "b c c c", "--positive a --positive b --score-type label"),
    ],
)
def test_hard_predictions(truth, predicted, arguments):
    rows = records(f"{BASIC} {arguments}", pd.DataFrame({"y": truth.split(), "new": predicted.split()}))
    assert {row["metric"]: row["value"] for row in rows[:4]} == {"tp": 1, "fp": 0, "fn": 2, "tn": 1}


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        ("--truth site --score new", {}, "holds the labels ['north', 'south'], so --positive must say which"),
        ("--truth site --score new --positive west", {}, "--positive 'west' is not a label in column 'site'"),
        ("--truth new --score y", {}, "the wrong way round"),
        ("--truth y --score nwe", {}, "Its columns are 'y', 'new', 'old', 'site', 'person', 'w', 'k'. Did you mean"),
        (f"{BASIC} --weight w", {"w": -2.0}, "first at standard input, row 6 (line 7) (-2.0)"),
        (
            f"{BASIC} --counts k",
            {"k": 1.5},
            "but standard input, row 6 (line 7) is 1.5. Pass fractional weights with --w",
        ),
        (f"{BASIC} --score-type probability", {"new": 7.0}, "row 6 (line 7) (7.0)"),
        (f"{BASIC} --score-type label", {}, "must hold 0 and 1 or the labels of 'y'"),
        (f"{BASIC} --score new", {}, "Each --score must name a different column"),
        (f"{BASIC} --threshold nan", {}, "must be a number"),
        (f"{BASIC} --encoding hex", {}, "not a text encoding"),
        (f"{BASIC} --confidence-level 95", {}, "0<x<1"),
        (f"{BASIC} absent.csv", {}, "'absent.csv' does not exist"),
    ],
)
def test_an_error_is_one_message(arguments, changes, message):
    frame = FRAME.astype({"k": float})
    for column, value in changes.items():
        frame.loc[5, column] = value
    assert message in fails(arguments, frame)


def test_labels_stay_text_in_a_terminal_and_a_spreadsheet():
    names = ["=1+1", "[bold]x[/]", "\x1b[2Jwipe", ":smile:"]
    frame = FRAME.assign(site=np.resize(names, len(FRAME))).rename(columns={"new": "@[/red]"})
    arguments = "--truth y --score @[/red] --by site --no-group-intervals"
    text = report(arguments, frame).stdout
    assert all(name in text for name in ["@[/red]", "[bold]x[/]", r"\x1b[2Jwipe", ":smile:"])
    table = report(f"{arguments} --format csv", frame)
    assert "\x1b" not in text + table.stdout + table.stderr
    rows = list(csv.DictReader(io.StringIO(table.stdout)))
    assert {row["score"] for row in rows} == {"'@[/red]"}
    assert "'=1+1" in {row["group"] for row in rows}
    exact = records(arguments, frame)
    assert {row["group"] for row in exact} == {None, *names}
    assert [float(row["value"]) for row in rows] == [row["value"] for row in exact]


def test_a_narrow_terminal_cuts_nothing_off(monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    wide = report(f"{BASIC} --by site").stdout
    monkeypatch.setenv("COLUMNS", "30")
    assert report(f"{BASIC} --by site").stdout == wide


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, **options)


@pytest.mark.parametrize("content", [gzip.compress(FRAME.to_csv().encode()), FRAME.to_parquet()], ids=["gz", "parquet"])
def test_a_real_process_reads_a_pipe_and_leaves_nothing_behind(content, tmp_path):
    arguments = ["-m", "rocsweep", "report", *BASIC.split(), "--format", "json"]
    done = python(*arguments, input=content, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert json.loads(done.stdout) == records(BASIC)
    assert list(Path(tmp_path).iterdir()) == []


def test_help_imports_nothing_heavy():
    done = python("-X", "importtime", "-m", "rocsweep", "report", "--help", text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--lower-is-positive" in done.stdout
    assert "click" in imported
    assert imported.isdisjoint({"numpy", "duckdb", "rich", "matplotlib"})


def test_a_missing_extra_is_one_message():
    done = python(
        "-c", "import sys; sys.modules['duckdb'] = None; from rocsweep.cli.main import main; main()", text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "needs duckdb. Install rocsweep with its cli extra" in done.stderr


@pytest.mark.parametrize("stray", ["2", "-1", "Total"])
def test_a_stray_label_is_pointed_out(stray):
    frame = FRAME.astype({"y": str})
    frame.loc[5, "y"] = stray
    for said in (fails(BASIC, frame), report(f"{BASIC} --positive 1", frame).stdout):
        assert "in 1 of 200 rows, first at standard input, row 6 (line 7)" in said
        assert f"rarest label is {stray}," in said.replace("'", "")
        assert "--positive 0" not in said


def test_naming_utf_8_still_allows_a_byte_order_mark():
    content = FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).encode("utf-8-sig")
    assert records(f"{BASIC} --encoding UTF8", content) == records(BASIC)


def test_errors_about_whole_columns_name_options():
    assert "--weight must contain" in fails(f"{BASIC} --weight w", FRAME.assign(w=0))
    assert "Leave --cluster out" in fails(f"{BASIC} --cluster person", FRAME.assign(person=1))


def test_an_infinite_group_does_not_pass_for_the_whole():
    rows = records(f"{BASIC} --by cap", FRAME.assign(cap=np.where(FRAME.k > 1, np.inf, 5)).to_parquet())
    assert [row["group"] for row in rows if row["metric"] == "f1"] == [None, 5, "inf"]


@pytest.mark.parametrize(
    "repeated",
    [
        "--fold site --fold k",
        "--truth k",
        "--weight w --weight=k",
        "--threshold 0.1 --threshold 0.2",
        "--html a --html b",
    ],
)
def test_an_option_that_takes_one_value_is_not_silently_replaced(repeated):
    assert f"{repeated.split()[0]} takes one value" in fails(f"{BASIC} {repeated}")


def test_names_reach_every_output_as_given():
    names = ["New\u00a0York", "a\u200cb", "C:\\x\u202fy"]
    frame, arguments = FRAME.assign(site=np.resize(names, len(FRAME))), f"{BASIC} --by site --no-group-intervals"
    assert all(name in report(arguments, frame).stdout for name in names)
    frame.loc[0, "site"] = broken = "two\nlines\tand a tab"
    rows = csv.DictReader(io.StringIO(report(f"{arguments} --format csv", frame).stdout))
    assert {row["group"] for row in rows} == {"", broken, *names}


def test_the_advice_about_a_third_label_leaves_its_rows_out():
    void = FRAME.k == 3
    frame = FRAME.assign(y=FRAME.y.mask(void, 255))
    assert all(option in fails(BASIC, frame) for option in ("--ignore", "--positive", "--class-score", "-type label"))
    unscored = frame.assign(new=frame.new.mask(void))
    for data in (unscored, unscored.to_parquet()):
        assert figures(records(f"{BASIC} --ignore 255", data)) == figures(records(BASIC, FRAME[~void]))
    assert f"ignoring {void.sum()} rows of '255'" in report(f"{BASIC} --ignore 255", frame).stdout


def test_the_advice_about_soft_labels_gives_their_expected_loss():
    soft = FRAME.assign(y=0.1 + 0.8 * FRAME.y)
    for data in (soft, soft.to_parquet()):
        message = fails(BASIC, data)
        assert ("with its share as the --weight" in message, "--positive" in message) == (True, False)
    rows = records(f"{BASIC} --weight w", pd.concat([soft.assign(y=1, w=soft.y), soft.assign(y=0, w=1 - soft.y)]))
    brier = (soft.y * (1 - soft.new) ** 2 + (1 - soft.y) * soft.new**2).mean()
    assert next(row["value"] for row in rows if row["metric"] == "brier") == pytest.approx(brier)


def test_groups_that_look_like_slips_are_pointed_out():
    frame = FRAME.assign(site=FRAME.site.mask(FRAME.index < 9, "North"))
    assert "In 'site', kept apart 'North' from 'north'." in report(f"{BASIC} --by site", frame).stdout
