"""What holds for every function: row order, weights as repetition, threads, and thresholds."""

import pickle
from functools import partial, wraps

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets, linear_model, metrics, model_selection

import rocsweep as rs
from tests.support.checks import assert_close
from tests.support.paths import PATHS, tuned
from tests.support.strategies import samples, simulated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RATIOS = [rs.precision_score, rs.recall_score, rs.specificity_score, rs.npv_score, rs.f1_score, rs.jaccard_score]
RATIOS.append(partial(rs.fbeta_score, beta=0.5))
OF_ANY_LABELS = [
    rs.accuracy_score,
    rs.zero_one_loss,
    rs.hamming_loss,
    rs.multilabel_confusion_matrix,
    rs.precision_recall_fscore_support,
    *(partial(ratio, average="weighted") for ratio in RATIOS),
]
OF_ONE_LABEL = [
    rs.confusion_matrix,
    partial(rs.confusion_matrix, normalize="true", labels=[1, 0]),
    rs.balanced_accuracy_score,
    rs.matthews_corrcoef,
    rs.cohen_kappa_score,
    partial(rs.cohen_kappa_score, weights="linear"),
]
OF_PROBABILITIES = [rs.brier_score_loss, rs.log_loss, rs.d2_brier_score, rs.d2_log_loss_score]
AREAS = [partial(rs.roc_auc_score, multi_class="ovr"), rs.average_precision_score]
CURVES = [rs.precision_recall_curve, rs.det_curve, rs.confusion_matrix_at_thresholds]
CURVES.append(partial(rs.roc_curve, drop_intermediate=False))
FUNCTIONS = {
    "binary labels": [*RATIOS, *OF_ONE_LABEL, rs.class_likelihood_ratios],
    "labels": OF_ANY_LABELS + OF_ONE_LABEL,
    "indicators": [*OF_ANY_LABELS, partial(rs.f1_score, average="samples")],
    "binary scores": OF_PROBABILITIES + AREAS + CURVES,
    "scores": [*OF_PROBABILITIES, *AREAS, rs.top_k_accuracy_score],
}


def _name(value):
    return getattr(value, "func", value).__name__ if callable(value) else None


every_function = pytest.mark.parametrize(
    ("kind", "function"), [(kind, function) for kind in FUNCTIONS for function in FUNCTIONS[kind]], ids=_name
)


def _data(kind, seed, rows):
    """Every class occurs among the first four rows, which have weight."""
    rng, classes = np.random.default_rng(seed), 2 if "binary" in kind else 4
    y, p = rng.integers(0, classes, (2, rows))
    y[:classes], w = range(classes), rng.integers(0, 4, rows) + (np.arange(rows) < 4)
    if kind == "indicators":
        y, p = rng.integers(0, 2, (2, rows, 3))
    elif "scores" in kind:
        p = rng.random(rows).round(2) if classes == 2 else rng.dirichlet(np.ones(4), rows)
    return y, p, w


def _flat(result):
    return np.concatenate([np.ravel(part) for part in (result if isinstance(result, tuple) else [result])])


@every_function
@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(4, 30))
def test_weights_are_repetition_and_row_order_is_nothing(kind, function, seed, rows):
    y, p, w = _data(kind, seed, rows)
    repeated = np.random.default_rng(seed).permutation(np.arange(rows).repeat(w))
    assert_close(_flat(function(y, p, sample_weight=w)), _flat(function(y[repeated], p[repeated])))


@every_function
def test_threads_change_no_bit_and_input_is_untouched(kind, function):
    y, p, w = arrays = _data(kind, 0, 300)
    before, results = pickle.dumps(arrays), set()
    try:
        for count in (1, 3):
            rs.set_num_threads(count)
            with tuned(**PATHS["ranges"]):
                results.add(_flat(function(y, p, sample_weight=w * 0.1)).tobytes())
    finally:
        rs.set_num_threads(None)
    assert len(results) == 1
    assert pickle.dumps(arrays) == before


@pytest.mark.parametrize("function", OF_ANY_LABELS + OF_ONE_LABEL[:1] + OF_ONE_LABEL[2:], ids=_name)
def test_renaming_the_classes_in_order_changes_nothing(function):
    y, p, _ = _data("labels", 0, 50)
    for names in (np.array(list("abcd")), np.array([-7.0, 0, 1e3, 1e18])):
        assert_close(_flat(function(names[y], names[p])), _flat(function(y, p)))


def test_a_weighted_curve_never_steps_back():
    y, s = simulated(300_000)
    w = np.random.default_rng(0).lognormal(0, 12, len(y))
    assert_close(rs.auc(*rs.roc_curve(y, s, sample_weight=w)[:2]), rs.roc_auc_score(y, s, sample_weight=w))
    assert (np.diff(rs.precision_recall_curve(y, s, sample_weight=w)[1]) <= 0).all()


SWEPT = [
    *FUNCTIONS["binary labels"],
    *OF_ANY_LABELS,
    partial(rs.f1_score, pos_label=0, zero_division=np.nan),
    partial(rs.precision_score, average="macro", zero_division=np.nan),
    partial(rs.recall_score, average=None, labels=[1, 5]),
    partial(rs.precision_recall_fscore_support, average="micro"),
    partial(rs.balanced_accuracy_score, adjusted=True),
    partial(rs.cohen_kappa_score, labels=[1, 0]),
    partial(rs.zero_one_loss, normalize=False),
    rs.brier_score_loss,
    rs.roc_auc_score,
]


@pytest.mark.parametrize("function", SWEPT, ids=_name)
@settings(max_examples=15)
@given(samples(max_size=10))
def test_one_sweep_equals_a_call_at_each_threshold(function, sample):
    y, s, w = sample
    kept = slice(None) if w is None else w > 0
    cuts = sorted(set(s[kept].tolist()), reverse=True)
    each = [function(y[kept], (s[kept] >= t).astype(int), sample_weight=w if w is None else w[kept]) for t in cuts]
    if isinstance(each[0], np.ndarray | tuple) and np.shape(each[0]) != np.shape(each[-1]):
        with pytest.raises(ValueError, match="one class"):
            rs.metric_at_thresholds(y, s, function, sample_weight=w)
        return
    for given_function in (function, lambda *args, **kwargs: function(*args, **kwargs)):
        values, thresholds = rs.metric_at_thresholds(y, s, given_function, sample_weight=w)
        assert_close(values.astype(float), each)
        assert thresholds.tolist() == cuts


def test_a_users_wrapper_of_our_metric_is_called():
    inverted = wraps(rs.accuracy_score)(lambda y, predicted: rs.accuracy_score(y, 1 - predicted))
    assert rs.metric_at_thresholds([0, 1], [0.1, 0.9], inverted)[0].tolist() == [0, 0.5]


def test_our_metrics_are_swept_over_a_million_thresholds(monkeypatch):
    monkeypatch.delattr("rocsweep.sklearn.at_thresholds._by_calls")  # that route would take hours to fail
    y, s = simulated(10**6)
    values, thresholds = rs.metric_at_thresholds(y, s, rs.fbeta_score, metric_params={"beta": 2})
    assert_close(values[::250_000], [rs.fbeta_score(y, s >= t, beta=2) for t in thresholds[::250_000]])


@pytest.mark.parametrize(
    ("classes", "name", "options"),
    [
        (2, "roc_auc_score", {"response_method": "decision_function"}),
        (2, "average_precision_score", {"response_method": "predict_proba", "pos_label": 0}),
        (2, "brier_score_loss", {"response_method": "predict_proba", "greater_is_better": False}),
        (2, "f1_score", {}),
        (3, "roc_auc_score", {"response_method": "predict_proba", "multi_class": "ovo"}),
        (3, "log_loss", {"response_method": "predict_proba", "greater_is_better": False}),
        (3, "top_k_accuracy_score", {"response_method": "decision_function"}),
        (3, "jaccard_score", {"average": "macro"}),
    ],
)
def test_they_serve_as_scorers(classes, name, options):
    x, y = datasets.make_classification(150, n_informative=3, n_classes=classes, random_state=0)
    scoring = {"theirs": metrics.make_scorer(getattr(metrics, name), **options)}
    scoring["ours"] = pickle.loads(pickle.dumps(metrics.make_scorer(getattr(rs, name), **options)))
    model = linear_model.LogisticRegression()
    folds = model_selection.cross_validate(model, x, y, scoring=scoring, cv=3, error_score="raise")
    assert_close(folds["test_ours"], folds["test_theirs"])
    search = model_selection.GridSearchCV(model, {"C": [0.01, 1]}, scoring=scoring, cv=3, refit="ours").fit(x, y)
    assert_close(search.cv_results_["mean_test_ours"], search.cv_results_["mean_test_theirs"])
