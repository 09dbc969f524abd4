"""Several models, crossed keys and tables."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocsweep as rs
from tests.support.checks import assert_close
from tests.support.strategies import simulated

Y, NEW = simulated(600)
OLD = np.log(NEW / (1 - NEW)) + np.random.default_rng(1).normal(size=600)
COUNTRY, DEVICE = np.array(["JP", "BR", "US"])[np.arange(600) % 3], np.array(["phone", "desk"])[np.arange(600) // 7 % 2]
COLUMNS = {"y": Y, "new": NEW, "old": OLD, "country": COUNTRY, "device": DEVICE, "w": np.arange(600) % 4 + 1.0}
READING = {"score_type": {"old": "logit"}, "confidence_level": 0.9}
REPORT = rs.evaluate(Y, {"new": NEW, "old": OLD}, by={"country": COUNTRY, "device": DEVICE}, **READING)


def test_a_model_and_a_crossed_group_are_the_report_of_those_rows():
    rows = (COUNTRY == "JP") & (DEVICE == "phone")
    wanted = rs.evaluate(Y[rows], OLD[rows], score_type="logit", confidence_level=0.9)
    assert REPORT.models.tolist() == ["new", "old"]
    assert REPORT.groups.tolist() == [(c, d) for c in ("BR", "JP", "US") for d in ("desk", "phone")]
    assert REPORT["roc_auc"].value.shape == (2, 6)
    for found in (
        REPORT.select(model="old", group=("JP", "phone")),
        REPORT.select(group=("JP", "phone")).select(model="old"),
    ):
        assert (found.n, found.score_type, found.groups, found.models) == (rows.sum(), "logit", None, None)
        for name, estimate in wanted.items():
            assert_close(
                [found[name].value, found[name].low, found[name].n], [estimate.value, estimate.low, estimate.n], 1e-9
            )
    assert pickle.loads(pickle.dumps(REPORT)) == REPORT
    assert REPORT.mean()["f1"].value[1] == REPORT.select(model="old").mean()["f1"].value
    assert "old: Scores read as logits" in repr(REPORT)


def test_the_long_form_has_a_column_for_the_model_and_each_key():
    frame = pd.DataFrame(REPORT.to_dict()).set_index(["model", "country", "device", "metric"])
    assert frame.loc["old", "US", "desk", "f1"]["value"] == REPORT["f1"].value[1, 4]


def test_flat_names_suit_loggers_and_never_collide():
    by = np.array(["a b", "a?b", "../.."])[np.arange(600) % 3]
    report = rs.evaluate(Y, {"m/1": NEW}, ["roc_auc", "fbeta(beta=0.5)"], by=by, confidence_level=0.9)
    flat = report.flat()
    assert len(flat) == 2 * 3 * 3
    assert all(re.fullmatch(r"[\w.\-/]+", name) and ".." not in name and type(v) is float for name, v in flat.items())
    assert [flat["roc_auc/m_1/a_b"], flat["roc_auc/m_1/a_b_2/low"]] == [
        report["roc_auc"].value[0, 1],
        report["roc_auc"].low[0, 2],
    ]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_arguments_may_name_columns(table):
    data = table(COLUMNS)
    assert rs.evaluate("y", ["new", "old"], by=["country", "device"], data=data, **READING) == REPORT
    assert rs.delong("y", "new", sample_weight="w", data=data) == rs.delong(Y, NEW, sample_weight=COLUMNS["w"])
    assert rs.group_auc_score("y", "new", "country", data=data) == rs.group_auc_score(Y, NEW, COUNTRY)
    assert rs.best_threshold("y", "new", data=data) == rs.best_threshold(Y, NEW)
    several = rs.evaluate(
        "device", ["new", "old"], "roc_auc", task="multiclass", score_type="logit", pos_label="phone", data=data
    )
    assert several["roc_auc"].value == rs.roc_auc_score(DEVICE == "phone", OLD - NEW)
    with pytest.raises(ValueError, match=r"'contry'.*Did you mean 'country'"):
        rs.evaluate("y", "new", by="contry", data=data)


def test_a_table_of_keys_is_crossed_in_declared_order_and_keeps_time_zones():
    hours = pd.Series(pd.to_datetime(["2026-01-01 00:30", "2026-01-02 00:30"] * 300)).dt.tz_localize("Asia/Tokyo")
    keys = pd.DataFrame({"device": pd.Categorical(DEVICE, ["phone", "desk"], ordered=True), "hour": hours})
    groups = rs.evaluate(Y, NEW, "roc_auc", by=keys).groups.tolist()
    assert [(device, hour.day) for device, hour in groups] == [("phone", 1), ("phone", 2), ("desk", 1), ("desk", 2)]


def test_a_missing_key_or_score_drops_the_row_for_every_model():
    keys, old = {"country": [None, *COUNTRY[1:]], "device": DEVICE}, np.where(np.arange(600) == 1, np.nan, OLD)
    with pytest.raises(ValueError, match="missing"):
        rs.evaluate(Y, NEW, by=keys)
    report = rs.evaluate(Y, {"new": NEW, "old": old}, "roc_auc", by=keys, missing="drop")
    assert (report.dropped, report["roc_auc"].n.sum(axis=1).tolist()) == (2, [598, 598])


def test_other_functions_take_models():
    models = {"new": NEW, "old": OLD}
    drawn = rs.bootstrap(Y, models, rng=0, n_resamples=50)
    assert drawn.replicates[1].tolist() == rs.bootstrap(Y, OLD, rng=0, n_resamples=50).replicates.tolist()
    assert rs.delong(Y, models).low.tolist() == [rs.delong(Y, one).low for one in models.values()]
    assert rs.threshold_table(Y, models, by=DEVICE)["old", "desk"] == rs.threshold_table(
        Y[DEVICE == "desk"], OLD[DEVICE == "desk"]
    )


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="threshold names the model 'odl'"):
        rs.evaluate(Y, {"old": OLD}, threshold={"odl": 0})
    with pytest.raises(TypeError, match="data="):
        rs.evaluate("y", "new")
    with pytest.raises(KeyError, match="no group 'JP'"):
        REPORT.select(group="JP")
