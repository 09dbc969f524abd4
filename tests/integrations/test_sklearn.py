import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import rocsweep as rs
from rocsweep.integrations.sklearn import scorer
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import quietly

X, Y = make_classification(300, n_features=6, n_informative=4, weights=[0.7], flip_y=0.15, random_state=0)
X3, Y3 = make_classification(300, n_features=6, n_informative=4, n_classes=3, flip_y=0.15, random_state=0)
NAMES = np.where(Y == 1, "fraud", "ok")  # the positive class sorts first
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, len(Y))


@pytest.fixture(scope="module")
def named():
    return LogisticRegression().fit(X, NAMES)


@pytest.mark.parametrize("metric", EVERY_METRIC, ids=str)
def test_every_metric_scores_the_positive_column_with_greater_better(named, metric):
    value = rs.evaluate(Y, named.predict_proba(X)[:, 0], metric, sample_weight=WEIGHTS)[metric].value
    score = scorer(metric, pos_label="fraud")(named, X, NAMES, sample_weight=WEIGHTS)
    assert score == pytest.approx(-value if metric.definition.better == "lower" else value, rel=1e-12)


@pytest.mark.parametrize("name", [metric for metric in EVERY_METRIC if metric.definition.symmetric], ids=str)
def test_a_metric_that_needs_no_pos_label_is_the_same_for_either(named, name):
    scores = [scorer(name, pos_label=label)(named, X, NAMES) for label in (None, "fraud", "ok")]
    assert scores == pytest.approx([scores[0]] * 3, rel=1e-9)


def test_the_positive_class_is_never_guessed(named):
    with pytest.raises(ValueError, match=r"\['fraud', 'ok'\], so pos_label"):
        scorer("f1")(named, X, NAMES)
    with pytest.raises(ValueError, match="so pos_label"):
        scorer("accuracy", threshold=0.2)(named, X, NAMES)
    with pytest.raises(ValueError, match="not a valid label"):
        scorer("f1", pos_label="spam")(named, X, NAMES)
    with pytest.raises(ValueError, match="must pick some"):
        scorer("f1", pos_label={"spam"})(named, X, NAMES)


@pytest.mark.parametrize(
    ("ours", "theirs", "model"),
    [
        ("roc_auc", "roc_auc", LinearSVC()),
        ("average_precision", "average_precision", GaussianNB()),
        ("f1", "f1", FixedThresholdClassifier(LogisticRegression(), threshold=0.2)),
        ("log_loss", "neg_log_loss", LogisticRegression()),
    ],
)
def test_binary_folds_match_scikit_learn(ours, theirs, model):
    expected = cross_val_score(model, X, Y, scoring=theirs)
    np.testing.assert_allclose(cross_val_score(model, X, Y, scoring=scorer(ours), error_score="raise"), expected)


@pytest.mark.parametrize(
    ("name", "average", "theirs"),
    [
        ("roc_auc", "macro", "roc_auc_ovr"),
        ("roc_auc", "weighted", "roc_auc_ovr_weighted"),
        ("f1", "macro", "f1_macro"),
        ("mcc", "macro", "matthews_corrcoef"),
        ("log_loss", "macro", "neg_log_loss"),
    ],
)
def test_multiclass_folds_match_scikit_learn(name, average, theirs):
    y = np.array(["c", "a", "b"], object)[Y3]
    ours = cross_val_score(LogisticRegression(), X3, y, scoring=scorer(name, average=average), error_score="raise")
    np.testing.assert_allclose(ours, cross_val_score(LogisticRegression(), X3, y, scoring=theirs))


def test_some_classes_against_the_rest():
    model = LogisticRegression().fit(X3, Y3)
    p = model.predict_proba(X3)
    assert scorer("roc_auc", pos_label=0)(model, X3, Y3) == pytest.approx(metrics.roc_auc_score(Y3 == 0, p[:, 0]))
    brier = metrics.brier_score_loss(Y3 > 0, p[:, 1] + p[:, 2])
    assert scorer("brier", pos_label={1, 2})(model, X3, Y3) == pytest.approx(-brier)
    f1 = metrics.f1_score(Y3 == 0, model.predict(X3) == 0)
    assert scorer("f1", pos_label=0)(model, X3, Y3) == pytest.approx(f1)
    with pytest.raises(TypeError, match="margins do not add"):
        scorer("roc_auc", pos_label={1, 2})(LinearSVC().fit(X3, Y3), X3, Y3)


def test_a_threshold_applies_to_the_positive_probability(named):
    expected = metrics.recall_score(Y, named.predict_proba(X)[:, 0] >= 0.2)
    assert scorer("recall", pos_label="fraud", threshold=0.2)(named, X, NAMES) == pytest.approx(expected)


def test_large_margins_are_not_tied_by_the_sigmoid():
    model = LogisticRegression().fit([[0], [1]], [0, 1])
    assert scorer("roc_auc")(model, [[1000], [1001], [1002], [1003]], [0, 0, 1, 1]) == 1


def test_a_search_with_several_scorers_passes_them_the_weights():
    scoring = {
        "ours": scorer("average_precision"),
        "of the other class": scorer("average_precision", pos_label=0),
        "theirs": "average_precision",
    }
    search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, scoring=scoring, refit="ours", error_score="raise")
    results = pickle.loads(pickle.dumps(search)).fit(X, Y, sample_weight=WEIGHTS).cv_results_
    np.testing.assert_allclose(results["mean_test_ours"], results["mean_test_theirs"])
    assert (results["mean_test_of the other class"] > results["mean_test_ours"]).all()


def test_weights_can_be_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "ours": scorer("roc_auc").set_score_request(sample_weight=True),
            "theirs": metrics.get_scorer("roc_auc").set_score_request(sample_weight=True),
        }
        model = LogisticRegression().set_fit_request(sample_weight=False)
        results = cross_validate(model, X, Y, scoring=scoring, params={"sample_weight": WEIGHTS}, error_score="raise")
    np.testing.assert_allclose(results["test_ours"], results["test_theirs"])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (scorer("f1", pos_label="fraud"), metrics.make_scorer(metrics.f1_score, pos_label="fraud")),
        (scorer("balanced_accuracy"), "balanced_accuracy"),
    ],
    ids=["f1", "balanced_accuracy"],
)
def test_it_tunes_a_threshold(ours, theirs):
    tuned = [
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=12, cv=2).fit(X, NAMES)
        for scoring in (ours, theirs)
    ]
    assert tuned[0].best_threshold_ == tuned[1].best_threshold_
    assert tuned[0].best_score_ == pytest.approx(tuned[1].best_score_)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_it_works_inside_an_estimator_that_cross_validates():
    chosen = [LogisticRegressionCV(Cs=4, scoring=s).fit(X, Y).C_ for s in (scorer("brier"), "neg_brier_score")]
    assert chosen[0] == chosen[1]


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(TypeError, match="needs an estimator with predict_proba, but LinearSVC"):
        scorer("brier")(LinearSVC().fit(X, Y), X, Y)
    with pytest.raises(TypeError, match="fitted classifier"):
        scorer("roc_auc")(LinearRegression().fit(X, Y), X, Y)
    with pytest.raises(ValueError, match="no metric called"):
        scorer("area")


def test_a_fold_with_two_of_three_classes_is_still_averaged_over_classes():
    model = LogisticRegression().fit(X3, Y3)
    rows = (Y3 < 2) & (model.predict(X3) < 2)
    expected = metrics.f1_score(Y3[rows], model.predict(X3[rows]), average="weighted")
    assert quietly(scorer("f1", average="weighted"), model, X3[rows], Y3[rows]) == pytest.approx(expected)


def test_margins_for_pairs_of_classes_are_not_taken_for_the_classes():
    model = SVC(decision_function_shape="ovo")
    for estimator in (model, GridSearchCV(make_pipeline(model), {"svc__C": [1]}, cv=2)):
        with pytest.raises(ValueError, match="each pair of classes"):
            scorer("roc_auc")(estimator.fit(X3, Y3), X3, Y3)
    assert scorer("roc_auc")(model.fit(X, Y), X, Y) > 0.5


def test_a_class_that_a_binary_estimator_never_saw_is_not_taken_for_its_negative():
    with pytest.raises(ValueError, match=r"estimator's classes \[0, 1\], but holds \[1, 2\]"):
        scorer("accuracy")(LogisticRegression().fit(X, Y), X, Y + 1)
