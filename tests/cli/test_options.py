"""Metrics, crossed groups, ignored labels, folds and several classes: each gives what the library gives."""

import pandas as pd
import pytest

import rocsweep as rs
from tests.cli.support import ANIMALS, CLASS_SCORES, FRAME, expected, fails, figures, records, report

BASIC = "--truth y --score new"
SURE = {"confidence_level": 0.95, "rng": 0}


def test_metrics_replace_the_default_ones_and_are_compared():
    names = ["recall", "fbeta(beta=2)", "ks"]
    rows = records(f"{BASIC} --score old " + " ".join(f"--metric {name}" for name in names))
    assert figures(rows[:3]) == expected(rs.evaluate(FRAME.y, FRAME.new, names, **SURE))
    tests = [rs.compare(FRAME.y, FRAME.new, FRAME.old, name, rng=0) for name in names]
    assert [(r["metric"], r["low"], r["p_value"]) for r in rows[6:]] == [(c.metric, c.low, c.p_value) for c in tests]


def test_the_records_compare_the_first_model_with_each_other():
    rows = records(f"{BASIC} --score old --score flag", FRAME.assign(flag=FRAME.old > 0.3))
    assert list(dict.fromkeys(row["score"] for row in rows)) == ["new", "old", "flag", "new - old", "new - flag"]
    assert [row["metric"] for row in rows if row["score"] == "new - flag"] == ["accuracy"]


def test_keys_are_crossed_and_get_a_field_each():
    frame = FRAME.rename(columns={"k": "score"})
    rows = records(f"{BASIC} --by site --by score --metric f1", frame)
    crossed = rs.evaluate(FRAME.y, FRAME.new, "f1", by=FRAME[["site", "k"]], **SURE)
    assert figures(rows[1:]) == expected(crossed)
    assert [(row["site"], row["by_score"]) for row in rows] == [(None, None), *crossed.groups]
    assert [(row["score"], row["group"]) for row in rows[:2]] == [("new", None), ("new", "north / 1")]


def test_folds_are_those_of_evaluate():
    assert figures(records(f"{BASIC} --fold k")) == expected(rs.evaluate(FRAME.y, FRAME.new, folds=FRAME.k, **SURE))


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_a_column_for_each_class(average):
    rows = records(f"{CLASS_SCORES} --by site --average {average}", ANIMALS)
    scores, options = ANIMALS[["p2", "p0", "p1"]].to_numpy(), {"labels": ["dog", "cat", "owl"], "average": average}
    whole, by_site = (rs.evaluate(ANIMALS.y, scores, by=by, **options, **SURE) for by in (None, ANIMALS.site))
    wanted = [one for part in (whole, whole.per_class, by_site, by_site.per_class) for one in expected(part)]
    assert [one[0] for one in figures(rows)] == [one[0] for one in wanted]
    assert [row["value"] for row in rows] == pytest.approx([one[1] for one in wanted])
    south = ANIMALS[ANIMALS.site == "south"]
    (row,) = (r for r in rows if (r["group"], r["label"], r["metric"]) == ("south", "cat", "roc_auc"))
    assert row["value"] == pytest.approx(rs.roc_auc_score(south.y == "cat", south.p0))


def test_numbered_classes_follow_the_option_and_not_the_columns():
    frame = ANIMALS.assign(y=ANIMALS.y.map({"dog": 1, "cat": 2, "owl": 0}))
    rows = records("--truth y --class-score 1=p2 --class-score 2=p0 --class-score 0=p1", frame)
    assert rows[0]["value"] == pytest.approx(records(CLASS_SCORES, ANIMALS)[0]["value"])


def test_two_columns_are_one_model_of_two_classes():
    frame = FRAME.assign(y=FRAME.y.map({0: "<=50K", 1: ">50K"}), rest=1 - FRAME.new)
    rows = records("--truth y --class-score >50K=new --class-score <=50K=rest --positive >50k", frame)
    assert figures(rows) == figures(records(BASIC))


def test_the_advice_about_a_class_with_no_rows_gives_an_average():
    frame = ANIMALS[ANIMALS.y != "owl"]
    assert "--skip-undefined" in report(CLASS_SCORES, frame).stdout
    two = [rs.roc_auc_score(frame.y == label, frame[column]) for label, column in [("dog", "p2"), ("cat", "p0")]]
    for arguments, data in [("--skip-undefined", frame), ("--ignore OWL", ANIMALS)]:
        assert records(f"{CLASS_SCORES} {arguments}", data)[0]["value"] == pytest.approx(sum(two) / 2)


def test_predicted_labels_of_several_classes():
    rows = records("--truth y --score guess --score blind --score-type label", ANIMALS)
    own = [row for row in rows if row["score"] == "guess" and row["label"] is None]
    assert figures(own) == expected(rs.evaluate(ANIMALS.y, ANIMALS.guess, score_type="label", **SURE))
    difference = (ANIMALS.y == ANIMALS.guess).mean() - (ANIMALS.y == ANIMALS.blind).mean()
    assert (rows[-1]["score"], rows[-1]["value"]) == ("guess - blind", pytest.approx(difference))


def test_a_predicted_class_that_no_row_has_is_pointed_out():
    frame = ANIMALS.assign(guess=ANIMALS.guess.replace("owl", "owll"))
    assert "No row is truly 'owll'." in report("--truth y --score guess --score-type label", frame).stdout
    difference = records("--truth y --score guess --score blind --score-type label", frame)[-1]["value"]
    assert difference == pytest.approx((frame.y == frame.guess).mean() - (frame.y == frame.blind).mean())


def test_an_ignored_label_does_not_make_none_a_class():
    frame = pd.DataFrame({"y": ["yes", "no", "skip", "None"], "p": [0.9, 0.1, 0.5, 0.5]})
    assert "row 4 (line 5): the value in column 'y' is missing" in fails(
        "--truth y --score p --positive yes --ignore skip", frame
    )
    assert records("--truth y --score p --positive yes --ignore skip --ignore None", frame)[0]["n"] == 2


def test_a_fault_is_found_at_its_line_after_ignored_rows():
    frame = FRAME.assign(y=FRAME.y.mask(FRAME.index < 5, 9), w=FRAME.w.mask(FRAME.index == 7, -1))
    assert "row 8 (line 9)" in fails(f"{BASIC} --ignore 9 --ignore absent --weight w", frame)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--truth y", "Pass either --score, or --class-score"),
        (f"{CLASS_SCORES} --score p0", "Pass either --score, or --class-score"),
        ("--truth y --class-score dog=p2", "once for each class"),
        ("--truth y --class-score dog --class-score cat=p0", "as in cat=p_cat"),
        (CLASS_SCORES.replace("owl", "own"), "--class-score must be given for every class of column 'y', but lacks"),
        (CLASS_SCORES.replace("owl", "DOG"), "--class-score must name each class once"),
        (CLASS_SCORES.replace("p1", "p0"), "Each --class-score must name a different column"),
        (f"{CLASS_SCORES} --threshold 0.3", "--threshold is for two classes"),
        (f"{CLASS_SCORES} --positive dog", "one class's column with --score and --positive"),
        (f"{CLASS_SCORES} --metric auroc_", "Did you mean"),
        (f"{CLASS_SCORES} --metric fbeta", "Write it as 'fbeta(beta=...)'"),
        (f"{CLASS_SCORES} --ignore ?", "Pass --drop-missing"),
        (f"{CLASS_SCORES} --ignore dog --ignore cat --ignore owl", "No row is left"),
        (f"{CLASS_SCORES} --by site --by site", "Each --by must name a different column"),
        ("--truth y --score site --score-type label", "must hold 0 and 1 or the labels of 'y'"),
        ("--truth y --score guess --score-type label --metric roc_auc", "needs scores or probabilities"),
    ],
)
def test_a_mistake_is_named_in_options(arguments, message):
    assert message in fails(arguments, ANIMALS)


def test_columns_that_do_not_sum_to_one_are_asked_about():
    frame = ANIMALS.assign(p0=3 * ANIMALS.p0)
    assert "--score-type logit for logits, --score-type score" in fails(CLASS_SCORES, frame)
    assert "accuracy" in report(f"{CLASS_SCORES} --metric accuracy", frame).stdout


@pytest.mark.parametrize("labels", [(-128, 127), (0, 128), (-129, 1), (1, 2**40)])
def test_stored_integer_labels_keep_their_values(labels):
    frame = FRAME.assign(y=FRAME.y.map(dict(enumerate(labels)))).to_parquet()
    assert figures(records(f"{BASIC} --positive {labels[1]} --ignore 255", frame)) == figures(records(BASIC))
