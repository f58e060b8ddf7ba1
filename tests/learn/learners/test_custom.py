"""Users' estimators and ensembles, against scikit-learn's own."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from radiomics_pipeline import InputError
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.learners import fit_learners, fitting
from radiomics_pipeline.learn.learners.combining import greedy_counts
from radiomics_pipeline.learn.learners.learner import Training
from radiomics_pipeline.predictor.parts import as_saved
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.recipe.learners import LearnerSettings


def cohort(seed, count=120, signal=1.5):
    random = np.random.default_rng(seed)
    z = random.normal(size=(count, 3))
    y = signal * (z[:, 0] - z[:, 1]) + random.logistic(size=count) > 1
    return np.column_stack([z[:, 0], (4 * z[:, 1]).round() + 6, z[:, 2] > 0]), y.astype(int)


(X, Y), NEW = cohort(0), cohort(1, 400)[0]
FOREST = ensemble.RandomForestClassifier(6, max_depth=3, random_state=1)
OWN = {"bayes": GaussianNB(), "forest": FOREST, "boost": XGBClassifier(n_estimators=5, n_jobs=1)}
OWN["wary"] = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)


def fit(x=X, y=Y, seed=0, **settings):
    rows = np.arange(len(y))
    folds, chosen = stratified_folds(y, rows, 3, 0), LearnerSettings(**settings)
    return fit_learners(x, y, folds, chosen, seed=seed, groups=rows, categorical=np.arange(3) == 2).parts


def assert_equal(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("weights", [None, [3, 1, 0.5, 1.5]])
def test_votes_equal_scikit_learns(weights):
    named = dict(zip(OWN, weights or (), strict=False))
    parts = fit(custom=OWN, ensembles=["soft-vote", "hard-vote"], vote_weights=named, recalibrate=False)
    soft, hard = (ensemble.VotingClassifier([*OWN.items()], voting=v, weights=weights) for v in ("soft", "hard"))
    assert_equal(parts["soft-vote"].risk(NEW), soft.fit(X, Y).predict_proba(NEW)[:, 1])
    assert_equal(parts["hard-vote"].risk(NEW) >= parts["hard-vote"].majority - 1e-9, hard.fit(X, Y).predict(NEW))


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("meta", [LogisticRegression(), FOREST, GaussianNB()], ids=type)
def test_stacks_equal_scikit_learns(meta, passthrough):
    own = OWN | {"margin": make_pipeline(StandardScaler(), SVC()), "ridge": RidgeClassifier()}
    parts = fit(custom=own, ensembles=["stacking"], meta_learner=meta, passthrough=passthrough, recalibrate=False)
    folds = PredefinedSplit(stratified_folds(Y, np.arange(len(Y)), 3, 0))
    theirs = ensemble.StackingClassifier([*own.items()], meta, cv=folds, passthrough=passthrough)
    assert_equal(parts["stacking"].risk(NEW), theirs.fit(X, Y).predict_proba(NEW)[:, 1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(MinMaxScaler(), RobustScaler(), LinearDiscriminantAnalysis()),
        GridSearchCV(
            make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__alpha": [10, 1]}, cv=2
        ),
        make_pipeline(StandardScaler(), FOREST),
        DecisionTreeClassifier(random_state=0),
        ensemble.ExtraTreesClassifier(5, random_state=0),
        ensemble.GradientBoostingClassifier(n_estimators=5, random_state=0),
        ensemble.AdaBoostClassifier(n_estimators=5, random_state=0),
        make_pipeline(StandardScaler(with_mean=False), MLPClassifier(3, max_iter=20, random_state=0)),
        make_pipeline(StandardScaler(), XGBClassifier(n_estimators=5, n_jobs=1)),
        LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1),
        CatBoostClassifier(5, random_seed=0, thread_count=1, silent=True, allow_writing_files=False),
    ],
    ids=type,
)
def test_an_export_gives_the_estimators_own_risks(estimator):
    part = as_saved(fit(custom={"own": estimator}, recalibrate=False)["own"])
    np.testing.assert_allclose(part.risk(NEW), clone(estimator).fit(X, Y).predict_proba(NEW)[:, 1], atol=1e-6)


def test_the_users_estimator_is_untouched_and_its_copy_is_seeded():
    search = GridSearchCV(ensemble.ExtraTreesClassifier(3), {"max_depth": [2, 3]}, cv=KFold(2, shuffle=True))
    one, same, other = (fit(custom={"own": search}, recalibrate=False, seed=s)["own"].risk(NEW) for s in (0, 0, 1))
    assert (one == same).all() and (one != other).any()
    assert search.estimator.random_state is search.cv.random_state is None
    assert not hasattr(search, "best_estimator_")


def test_a_failure_names_the_estimator():
    with pytest.raises(InputError, match=r'"mine" failed with InvalidParameterError: .*max_depth'):
        fit(custom={"mine": DecisionTreeClassifier(max_depth=-1)})


@pytest.mark.parametrize(
    ("learners", "final", "message"),
    [
        ({"custom": {"a": GaussianNB()}}, "a", "cannot hold your estimator a"),
        ({"custom": OWN, "ensembles": ["greedy"]}, "greedy", "cannot hold your estimator bayes"),
        ({"custom": {"a": "GaussianNB()"}}, None, "never imports code. In Python"),
        ({"custom": {"a": GaussianNB}}, None, "is a class"),
        ({"custom": {"a": LinearRegression()}}, None, "not a classifier"),
        ({"custom": {"a": FrozenEstimator(GaussianNB().fit(X, Y))}}, None, "held-out patients"),
        ({"custom": {"a/b": FOREST}}, None, "cannot name a file"),
        ({"custom": {"Nomogram": FOREST}}, None, "built-in model"),
        ({"custom": {"SVM": FOREST}, "use": ["svm"]}, None, "two learners are named SVM"),
        ({"custom": OWN, "ensembles": ["soft-vote"], "vote_weights": {"bays": 2}}, None, "names bays"),
        ({"custom": OWN, "passthrough": True}, None, "serve only a stack"),
        ({"use": ["knn"], "class_weight": "balanced"}, None, "knn takes no weights"),
    ],
)
def test_mistakes_are_refused_when_the_recipe_is_loaded(learners, final, message):
    with pytest.raises(InputError, match=message):
        Recipe.load({"learners": learners, "final": final})


def test_their_ordinary_neighbours_are_accepted():
    learners = {"use": ["logistic", "森林 (6)"], "custom": {"svm": SVC(), "森林 (6)": FOREST}}
    assert Recipe.load({"learners": learners, "final": "森林 (6)"}).learners.names == ["logistic", "svm", "森林 (6)"]


def test_class_weights_equal_scikit_learns():
    part = fit(custom={"own": LogisticRegression()}, class_weight="balanced", recalibrate=False)["own"]
    assert_equal(part.risk(NEW), LogisticRegression(class_weight="balanced").fit(X, Y).predict_proba(NEW)[:, 1])


@pytest.mark.parametrize("name", [name for name, one in LEARNERS.items() if one.takes_weights and name != "svm"])
def test_class_weights_raise_the_risk_of_a_rare_event(name):
    x, y = cohort(0, signal=0.3)
    options = {name: {key: 10 for key in ("n_estimators", "iterations") if key in LEARNERS[name].options}}
    plain, weighted = (
        fit(x, y, use=[name], options=options, class_weight=weight, recalibrate=False)[name].risk(NEW).mean()
        for weight in (None, "balanced")
    )
    assert weighted > plain + 0.05


def test_greedy_selection_finds_a_known_mixture():
    random = np.random.default_rng(0)
    risks = random.uniform(0.01, 0.99, (20_000, 3))
    y = (random.random(len(risks)) < risks @ [0.75, 0.25, 0]).astype(float)
    shares = (counts := greedy_counts(risks, y)) / counts.sum()
    assert shares == pytest.approx([0.75, 0.25, 0], abs=0.03)
    assert log_loss(y, risks @ shares) < log_loss(y, risks[:, 0])


def test_a_folds_outcomes_do_not_tune_the_learner_that_scores_it(monkeypatch):
    seen, real, rows = [], fitting.out_of_fold_outputs, np.arange(len(Y))
    monkeypatch.setattr(fitting, "out_of_fold_outputs", lambda *given: seen.append(real(*given)) or seen[-1])
    settings = LearnerSettings(use=["knn"], search={"draws": 6, "folds": 3})
    for seed in range(4):
        y = np.where(rows % 3 == 0, np.random.default_rng(seed).permutation(Y), Y)
        fit_learners(X, y, rows % 3, settings, seed=0, groups=rows, categorical=np.arange(3) == 2)
    # The final settings give the scale, but no pair of the fold's rows may change places.
    pairs = np.array([np.subtract.outer(risks[::3], risks[::3]) for risks, _ in seen])
    assert (pairs > 0).any() and not ((pairs > 1e-12).any(axis=0) & (pairs < -1e-12).any(axis=0)).any()


def test_nested_risks_have_the_spread_of_the_final_settings():
    rows = Training(X, Y.astype(float), np.arange(3) == 2, 0)
    folds = fitting._folds(rows, np.arange(len(Y)) % 3, lambda _: np.arange(3), LearnerSettings())
    plain, _ = fitting.out_of_fold_outputs(LEARNERS["logistic"], {"C": 10}, folds)
    nested, _ = fitting.out_of_fold_outputs(LEARNERS["logistic"], {"C": 10}, folds, [{"C": 0.001}] * 3)
    assert np.sort(nested) == pytest.approx(np.sort(plain)) and (nested != plain).any()
