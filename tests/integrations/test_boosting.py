import pickle

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import make_classification

import rocsweep as rs

for_lightgbm, for_xgboost = rs.integrations.lightgbm.eval_metric, rs.integrations.xgboost.eval_metric

X, Y = make_classification(800, n_features=8, n_informative=5, flip_y=0.2, random_state=0)
X3, Y3 = make_classification(400, n_features=8, n_informative=5, n_classes=3, random_state=0)
W = np.random.default_rng(0).uniform(0.1, 3, len(Y)).astype(np.float32)
FIT, HELD = slice(0, 400), slice(400, None)
LIGHTGBM = {"objective": "binary", "verbose": -1, "num_threads": 1, "learning_rate": 0.3}
XGBOOST = {"objective": "binary:logistic", "nthread": 1, "disable_default_eval_metric": True}
XGBOOST_DIGITS = 2e-6  # its log keeps six decimals
AND_BUILT_IN = [("roc_auc", "auc", "auc"), ("log_loss", "binary_logloss", "logloss")]


def train_lightgbm(parameters, weights=W, **options):
    log, held = {}, lgb.Dataset(X[HELD], Y[HELD], weight=None if weights is None else weights[HELD])
    callbacks = [lgb.early_stopping(5, verbose=False), lgb.record_evaluation(log)]
    model = lgb.train(LIGHTGBM | parameters, lgb.Dataset(X[FIT], Y[FIT]), 99, [held], callbacks=callbacks, **options)
    (history,) = log["valid_0"].values()
    return model.best_iteration, history


def train_xgboost(parameters, weights=W, **options):
    log, held = {}, xgb.DMatrix(X[HELD], Y[HELD], weight=None if weights is None else weights[HELD])
    watching = {"evals": [(held, "held")], "evals_result": log, "verbose_eval": False, "early_stopping_rounds": 5}
    model = xgb.train(XGBOOST | parameters, xgb.DMatrix(X[FIT], Y[FIT]), 99, **watching, **options)
    (history,) = log["held"].values()
    return model.best_iteration, history


@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
@pytest.mark.parametrize(("name", "built_in", "_"), AND_BUILT_IN)
def test_lightgbm_stops_where_its_own_metric_does(name, built_in, _, weights):
    best, history = train_lightgbm({"metric": "None"}, weights, feval=for_lightgbm(name))
    expected_best, expected = train_lightgbm({"metric": built_in}, weights)
    assert 1 < best == expected_best < 90
    np.testing.assert_allclose(history, expected, rtol=1e-6)


@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
@pytest.mark.parametrize(("name", "_", "built_in"), AND_BUILT_IN)
def test_xgboost_stops_where_its_own_metric_does(name, _, built_in, weights):
    best, history = train_xgboost({}, weights, custom_metric=for_xgboost(name))
    expected_best, expected = train_xgboost({"eval_metric": built_in}, weights)
    assert 0 < best == expected_best < 90
    np.testing.assert_allclose(history, expected, atol=XGBOOST_DIGITS)


@pytest.mark.parametrize(
    ("callback", "options", "choose"),
    [
        (for_xgboost(rs.metric("partial_auc", fpr=(0, 0.2))), {}, np.argmax),
        (for_xgboost("f1"), {"maximize": True}, np.argmax),
        (for_xgboost(rs.metric("cost", fp=1, fn=2)), {}, np.argmin),
        (for_xgboost(rs.metric("brier", name="prediction_error")), {}, np.argmin),
        (for_xgboost("precision", greater_is_better=False), {}, np.argmin),
    ],
)
def test_xgboost_stops_in_the_right_direction(callback, options, choose):
    best, history = train_xgboost({}, custom_metric=callback, **options)
    assert best == choose(history)
    assert min(history) < max(history)


@pytest.mark.filterwarnings("ignore:.*eval_set")  # renamed in LightGBM 4.7
def test_lightgbm_classifier_passes_weights_and_numbers_the_labels():
    names = np.array(["no", "yes"])[Y]
    model = lgb.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    held = {"eval_set": [(X[HELD], names[HELD])], "eval_sample_weight": [W[HELD]]}
    model.fit(X[FIT], names[FIT], eval_metric=for_lightgbm("log_loss"), **held)
    log = model.evals_result_["valid_0"]
    np.testing.assert_allclose(log["log_loss"], log["binary_logloss"], rtol=1e-6)


def test_xgboost_classifier_stops_early_with_weights_and_survives_cloning(tmp_path):
    models = [
        clone(xgb.XGBClassifier(eval_metric=metric, early_stopping_rounds=5, n_jobs=1)).fit(
            X[FIT], Y[FIT], eval_set=[(X[HELD], Y[HELD])], sample_weight_eval_set=[W[HELD]], verbose=False
        )
        for metric in (for_xgboost("roc_auc"), "auc")
    ]
    ours = pickle.loads(pickle.dumps(models[0]))
    assert 0 < ours.best_iteration == models[1].best_iteration
    assert ours.best_score == pytest.approx(models[1].best_score, abs=XGBOOST_DIGITS)
    ours.save_model(tmp_path / "model.json")


def test_several_classes_when_the_evaluation_set_lacks_one():
    some, log = Y3 != 1, {}
    parameters = LIGHTGBM | {"objective": "multiclass", "num_class": 3}
    held, record = [lgb.Dataset(X3[some], Y3[some])], [lgb.record_evaluation(log)]
    lgb.train(parameters, lgb.Dataset(X3, Y3), 3, held, feval=for_lightgbm("log_loss"), callbacks=record)
    np.testing.assert_allclose(log["valid_0"]["log_loss"], log["valid_0"]["multi_logloss"], rtol=1e-6)

    model = xgb.XGBClassifier(n_estimators=3, eval_metric=for_xgboost("log_loss"), n_jobs=1)
    log = model.fit(X3, Y3, eval_set=[(X3[some], Y3[some])], verbose=False).evals_result()["validation_0"]
    np.testing.assert_allclose(log["log_loss"], log["mlogloss"], atol=XGBOOST_DIGITS)


def test_the_margins_of_a_custom_objective_are_read_as_logits():
    def logistic(margins, dataset):
        p = 1 / (1 + np.exp(-margins))
        return p - dataset.get_label(), p * (1 - p)

    callback = for_lightgbm("log_loss", score_type="logit")
    _, history = train_lightgbm({"objective": logistic, "metric": "None"}, feval=callback)
    _, expected = train_lightgbm({"metric": "binary_logloss", "boost_from_average": False})
    np.testing.assert_allclose(history, expected, rtol=1e-5)


def test_class_zero_can_be_the_positive_one():
    p = np.random.default_rng(1).random(len(Y)) / 2 + Y / 4
    expected = metrics.average_precision_score(1 - Y, 1 - p)
    assert for_xgboost("average_precision", pos_label=0)(Y, p) == pytest.approx(expected)
    assert for_xgboost("average_precision", pos_label=0)(Y, np.c_[1 - p, p]) == pytest.approx(expected)


@pytest.mark.parametrize("make", [for_lightgbm, for_xgboost])
def test_bad_options_are_refused_before_training(make):
    with pytest.raises(ValueError, match="neither high nor low"):
        make("calibration_slope")
    with pytest.raises(ValueError, match="score_type must be one of"):
        make("brier", score_type="margin")
    with pytest.raises(ValueError, match="pos_label must be one of 0, 1"):
        make("f1", pos_label="fraud")


def test_cross_validation():
    log = lgb.cv(LIGHTGBM, lgb.Dataset(X, Y, weight=W), 3, nfold=2, feval=for_lightgbm("log_loss"))
    np.testing.assert_allclose(log["valid log_loss-mean"], log["valid binary_logloss-mean"], rtol=1e-6)

    callback, data = for_xgboost(rs.metric("partial_auc", fpr=(0, 1))), xgb.DMatrix(X, Y, weight=W)
    log = xgb.cv(XGBOOST | {"eval_metric": "auc"}, data, 3, nfold=2, custom_metric=callback, as_pandas=False)
    np.testing.assert_allclose(log[f"test-{callback.__name__}-mean"], log["test-auc-mean"], atol=XGBOOST_DIGITS)


def test_predicted_classes_are_read_as_labels():
    log, data = {}, xgb.DMatrix(X3, Y3)
    parameters = XGBOOST | {"objective": "multi:softmax", "num_class": 3, "eval_metric": "merror", "max_depth": 2}
    callback = for_xgboost("accuracy", score_type="label")
    xgb.train(parameters, data, 3, evals=[(data, "fit")], custom_metric=callback, evals_result=log, verbose_eval=False)
    np.testing.assert_allclose(log["fit"][callback.__name__], 1 - np.array(log["fit"]["merror"]), atol=XGBOOST_DIGITS)


def test_options_that_change_the_value_change_the_name():
    callbacks = [for_lightgbm("recall", threshold=threshold) for threshold in (0.45, 0.55)]
    log = lgb.cv(LIGHTGBM, lgb.Dataset(X, Y), 1, nfold=2, feval=callbacks)
    assert log["valid recall(threshold=0.45)-mean"] > log["valid recall(threshold=0.55)-mean"]

    variants = [{}, {"threshold": 0.0}, {"threshold": -1e-5}, {"pos_label": 0}, {"average": "micro"}]
    callbacks = [for_xgboost(rs.metric("fbeta", beta=2), **options) for options in variants]
    assert len({callback.__name__ for callback in callbacks}) == len(variants)
    log = xgb.cv(XGBOOST, xgb.DMatrix(X, Y), 1, nfold=2, custom_metric=callbacks[2], as_pandas=False)
    assert "test-prefer_higher_fbeta(beta=2,threshold=-1e-05)-mean" in log


def test_one_against_the_rest_probabilities_are_ranked_as_they_are():
    log, data = {}, lgb.Dataset(X3, Y3)
    parameters = LIGHTGBM | {"objective": "multiclassova", "num_class": 3}
    model = lgb.train(
        parameters, data, 2, [data], feval=for_lightgbm("roc_auc"), callbacks=[lgb.record_evaluation(log)]
    )
    expected = metrics.roc_auc_score(np.eye(3)[Y3], model.predict(X3))
    assert log["training"]["roc_auc"][-1] == pytest.approx(expected)
