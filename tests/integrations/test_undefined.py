"""No NaN that the predictions cause reaches an optimizer. One that the truth causes does, with its warning."""

import lightgbm as lgb
import numpy as np
import pytest
import torch
import xgboost as xgb
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV

import rocsweep as rs
from rocsweep.integrations import lightgbm, xgboost
from rocsweep.integrations.sklearn import scorer
from rocsweep.integrations.torch import Metrics
from tests.support.catalogue import EVERY_METRIC

X, Y = make_classification(2000, weights=[0.85], flip_y=0, class_sep=2, random_state=0)
DIRECTED = [metric for metric in EVERY_METRIC if metric.definition.better != "neither"]


def by_scorer(metric, y, p, **options):
    model = DummyClassifier().fit(p, np.arange(len(p)) % (2 if p.ndim == 1 else p.shape[1]))
    columns = np.c_[1 - p, p] if p.ndim == 1 else p
    model.predict_proba, model.predict = lambda _: columns, lambda _: columns.argmax(axis=1)
    made = scorer(metric, **options)
    return made(model, p, y) * (-1 if made.metric.definition.better == "lower" else 1)


def by_torch(metric, y, p, **options):
    made = Metrics(metric, **options)
    (of_batch,) = made(torch.tensor(p), torch.tensor(y)).values()
    (of_all,) = made.compute().values()
    np.testing.assert_array_equal(of_batch, of_all)
    return of_all.item()


ROUTES = {
    "scorer": by_scorer,
    "lightgbm": lambda metric, y, p, **options: lightgbm.eval_metric(metric, **options)(y, p)[1],
    "xgboost": lambda metric, y, p, **options: xgboost.eval_metric(metric, **options)(y, p),
    "torch": by_torch,
}


@pytest.fixture(params=ROUTES)
def value_of(request):
    return ROUTES[request.param]


@pytest.mark.parametrize("metric", DIRECTED, ids=str)
def test_constant_and_perfect_predictions_always_have_a_value(value_of, metric):
    y = np.array([0, 0, 1, 0, 1])
    for p in (np.zeros(5), np.ones(5), y * 1.0, 1.0 - y):
        assert not np.isnan(value_of(metric, y, p))


@pytest.mark.parametrize(
    ("name", "p", "expected"),
    [("mcc", 0.1, 0), ("mcc", 0.9, 0), ("precision", 0.1, 0), ("npv", 0.9, 0), ("lr_minus", 0.9, np.inf)],
)
def test_it_is_scikit_learns_zero_or_the_worst(value_of, name, p, expected):
    assert value_of(name, np.array([0, 0, 1]), np.full(3, p)) == expected


@pytest.mark.parametrize("name", ["mcc", "roc_auc", "recall", "diagnostic_odds_ratio"])
def test_a_fold_of_one_class_stays_undefined(value_of, name):
    with pytest.warns(rs.UndefinedMetricWarning, match=name):
        assert np.isnan(value_of(name, np.zeros(3, int), np.array([0.1, 0.2, 0.9])))


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_a_class_that_is_never_predicted_counts_as_zero(value_of, average):
    y, predicted = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 0, 1])
    expected = metrics.precision_score(y, predicted, average=average, zero_division=0)
    assert value_of("precision", y, np.eye(3)[predicted], average=average) == pytest.approx(expected)
    assert value_of("mcc", y, np.eye(3)[0 * y], average=average) == 0


def test_the_worst_value_follows_the_direction_that_was_given():
    separated = [0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9]
    assert xgboost.eval_metric("calibration_slope", greater_is_better=False)(*separated) == np.inf
    with pytest.warns(rs.UndefinedMetricWarning):
        assert np.isnan(by_torch("calibration_slope", *separated))


def test_each_threshold_of_a_counter_is_filled_and_the_report_is_not():
    metric = Metrics("precision", thresholds=[0.5, 0.95])
    assert metric(torch.tensor([0.1, 0.9]), torch.tensor([0, 1]))["precision"].tolist() == [1, 0]
    assert np.isnan(metric.report()["precision"].value[1])


def test_early_stopping_gets_past_rounds_that_predict_one_class():
    fit, held = slice(0, 1000), slice(1000, None)
    parameters = {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1}
    data, stop = [lgb.Dataset(X[rows], Y[rows]) for rows in (fit, held)], [lgb.early_stopping(20, verbose=False)]
    first = lgb.train(parameters, data[0], 60, data[1:], feval=lightgbm.eval_metric("mcc"), callbacks=stop)
    second = xgb.XGBClassifier(
        eval_metric=xgboost.eval_metric("mcc"), early_stopping_rounds=20, learning_rate=0.1, n_jobs=1
    ).fit(X[fit], Y[fit], eval_set=[(X[held], Y[held])], verbose=False)
    for model in (first, second):
        assert metrics.matthews_corrcoef(Y[held], model.predict(X[held]) > 0.5) > 0.85


def tuned(scoring):
    return TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=20, cv=2).fit(X, Y)


def test_a_threshold_is_tuned_as_with_scikit_learns_own_scorer():
    assert tuned(scorer("mcc")).best_threshold_ == tuned("matthews_corrcoef").best_threshold_


def test_an_infinite_worst_value_is_not_chosen_either():
    assert np.isfinite(tuned(scorer("lr_minus")).best_score_)
