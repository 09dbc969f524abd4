"""With query groups, a metric of the order of the scores is the mean over the queries."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from sklearn import metrics

import rocsweep as rs
from rocsweep.integrations import lightgbm, xgboost

RNG = np.random.default_rng(0)
SIZES = RNG.integers(6, 15, 40)
QUERIES = np.repeat(np.arange(40), SIZES)
X = RNG.normal(size=(len(QUERIES), 3))
Y = (X[:, 0] + RNG.normal(size=len(X)) > 0.5).astype(int)
Y[np.cumsum(SIZES) - 1], Y[np.cumsum(SIZES) - 2] = 1, 0
START = RNG.normal(size=len(Y)) + QUERIES  # margins that never tie, and that do not compare between queries
ROW_WEIGHTS, QUERY_WEIGHTS = RNG.uniform(0.2, 3, len(Y)), RNG.uniform(0.2, 3, 40)


def xgboost_log(built_in, metric, weights):
    log, data = {}, xgb.DMatrix(X, Y, group=SIZES, weight=weights, base_margin=START)
    parameters = {"objective": "rank:pairwise", "eval_metric": built_in, "nthread": 1}
    callback = xgboost.eval_metric(metric)
    xgb.train(parameters, data, 3, evals=[(data, "fit")], custom_metric=callback, evals_result=log, verbose_eval=False)
    return log["fit"][callback.__name__], log["fit"][built_in]


@pytest.mark.parametrize("weights", [None, QUERY_WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("built_in", "name"), [("pre@3", "precision_at_k"), ("ndcg@3", "ndcg")])
def test_as_xgboosts_own(built_in, name, weights):
    np.testing.assert_allclose(*xgboost_log(built_in, rs.metric(name, k=3), weights), atol=2e-6)


@pytest.mark.filterwarnings("ignore:.*eval_set")  # renamed in LightGBM 4.7
@pytest.mark.parametrize("weights", [None, ROW_WEIGHTS], ids=["plain", "weighted"])
def test_as_lightgbms_own(weights):
    log, callback = {}, lightgbm.eval_metric(rs.metric("ndcg", k=3))
    data = lgb.Dataset(X, Y, group=SIZES, weight=weights, init_score=START)
    parameters = {"objective": "lambdarank", "eval_at": 3, "verbose": -1, "num_threads": 1}
    lgb.train(parameters, data, 3, [data], feval=callback, callbacks=[lgb.record_evaluation(log)])
    held = {"eval_set": [(X.copy(), Y)], "eval_group": [SIZES], "eval_init_score": [START], "eval_at": [3]}
    ranker = lgb.LGBMRanker(n_estimators=3, verbose=-1, n_jobs=1)
    ranker.fit(X, Y, group=SIZES, eval_metric=callback, eval_sample_weight=[weights], **held)
    for found in (log["training"], ranker.evals_result_["valid_0"]):
        np.testing.assert_allclose(found["ndcg(k=3)"], found["ndcg@3"], rtol=1e-6)


def test_auc_weighs_rows_within_a_query_and_leaves_out_queries_of_one_class():
    y = np.where(QUERIES < 5, 0, Y)
    rows = [query == QUERIES for query in range(5, 40)]
    values = [metrics.roc_auc_score(y[one], START[one], sample_weight=ROW_WEIGHTS[one]) for one in rows]
    expected = np.average(values, weights=[ROW_WEIGHTS[one].mean() for one in rows])
    assert lightgbm.eval_metric("roc_auc")(y, START, ROW_WEIGHTS, SIZES)[1] == pytest.approx(expected)
    with pytest.warns(rs.UndefinedMetricWarning):
        assert np.isnan(lightgbm.eval_metric("roc_auc")(0 * y, START, None, SIZES)[1])


def test_a_query_of_no_weight_is_left_out():
    kept, callback = QUERIES > 0, lightgbm.eval_metric("average_precision")
    assert callback(Y, START, 1.0 * kept, SIZES) == pytest.approx(callback(Y[kept], START[kept], None, SIZES[1:]))


def test_losses_pool_the_rows_with_their_querys_weight():
    p, data = RNG.random(len(Y)), xgb.DMatrix(X, Y, group=SIZES, weight=QUERY_WEIGHTS)
    expected = metrics.log_loss(Y, p, sample_weight=QUERY_WEIGHTS[QUERIES])
    assert xgboost.eval_metric("log_loss")(p, data)[1] == pytest.approx(expected)


def test_graded_relevance_is_refused():
    with pytest.raises(ValueError, match="must be 0 and 1, but reach 3"):
        lightgbm.eval_metric(rs.metric("ndcg", k=3))(3 * Y, START, None, SIZES)
