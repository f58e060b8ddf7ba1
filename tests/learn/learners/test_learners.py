import subprocess
import sys
from importlib.metadata import distributions

import numpy as np
import pytest
from matplotlib.colors import is_color_like
from pydantic import TypeAdapter, ValidationError
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.learners import fit_learners, quick_risks, shap_importance
from radiomics_pipeline.learn.learners.combining import STACKING_C, recalibrate
from radiomics_pipeline.learn.learners.learner import FittedLearner, Training, constant, fit_learner
from radiomics_pipeline.learn.learners.resampling import resample, smote
from radiomics_pipeline.learn.learners.scaled import ridge_logistic
from radiomics_pipeline.predictor.parts import Part
from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.recipe.learners import LearnerSettings
from radiomics_pipeline.recipe.schema import SIMPLE_MODELS
from radiomics_pipeline.report.figures.style import model_line

pytestmark = pytest.mark.filterwarnings("error")

NAMES = list(LEARNERS)
TREES = [name for name in NAMES if LEARNERS[name].has_importances]
ENSEMBLES = ["hard-vote", "soft-vote", "stacking"]
CATEGORICAL = np.arange(7) >= 5
SMALL = {name: {"n_estimators": 10} for name in NAMES if "n_estimators" in LEARNERS[name].options}
SMALL["catboost"] = {"iterations": 15}


def cohort(count=160, seed=0, intercept=-1.0):
    """Synthetic: columns of very different scales, a constant one, and a category of three levels."""
    random = np.random.default_rng(seed)
    z, level = random.normal(size=(count, 4)), random.integers(3, size=count)
    y = random.random(count) < expit(intercept + 1.5 * z[:, 0] - z[:, 1] + 0.5 * (level == 1))
    x = np.column_stack([z * [1e-9, 1e13, 1, 1] + [0, 0, 1e4, 0], np.full(count, 0.1), level == 1, level == 2])
    return x, y.astype(float)


def fit(x, y, *, seed=0, select=None, **settings):
    groups = np.arange(len(y))
    chosen = LearnerSettings(**{"options": SMALL, **settings})
    categorical = np.isin(x, (0, 1)).all(axis=0)
    folds = stratified_folds(y, groups, 3, 0)
    return fit_learners(x, y, folds, chosen, seed=seed, groups=groups, categorical=categorical, select=select)


@pytest.mark.parametrize("name", NAMES)
def test_each_learner_learns_and_its_part_predicts_the_same(name, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (x, y), (new, new_y) = cohort(300), cohort(400, seed=1)
    trained = fit_learner(LEARNERS[name], Training(x, y, CATEGORICAL, 0), {})
    part = TypeAdapter(Part).validate_json(trained.checked_export(x).model_dump_json())
    assert roc_auc_score(new_y, part.risk(new)) > 0.72
    assert part.needs_rows == (name in ("knn", "svm"))
    rows = [new, 100 * new, -100 * new]
    if name in TREES:
        splits = part.column >= 0
        column, threshold = part.column[splits], part.threshold[splits]
        assert not (x[:, column] == threshold).any(), "a threshold is a patient's own value"
        for value in (threshold, np.nextafter(threshold, np.inf), np.nextafter(threshold, -np.inf)):
            rows.append(np.resize(new, (len(column), x.shape[1])))
            rows[-1][np.arange(len(column)), column] = value
    rows = np.vstack(rows)
    np.testing.assert_allclose(part.risk(rows), trained.score(rows), atol=1e-6 if name == "xgboost" else 1e-9, rtol=0)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_each_entry_is_true_of_its_learner(name):
    learner, (x, y) = LEARNERS[name], cohort()
    assert "binary" in learner.outcomes
    assert name not in (*SIMPLE_MODELS, "blend", *ENSEMBLES)
    assert is_color_like(model_line(name)["color"])
    assert [other for other in NAMES if model_line(other) == model_line(name)] == [name]
    assert not learner.packages or any(list(distributions(name=package)) for package in learner.packages)
    for options in [learner.defaults, *({key: value} for key, values in learner.space.items() for value in values)]:
        assert LearnerSettings(use=[name], options={name: options}).options[name] == options

    given = Training(x.copy(), y.copy(), CATEGORICAL, 0)
    trained = fit_learner(learner, given, SMALL.get(name, {}))
    scores = trained.score(x)
    np.testing.assert_array_equal(np.c_[given.x, given.y], np.c_[x, y])
    assert scores.shape == y.shape and 0 <= scores.min() < scores.max() <= 1
    np.testing.assert_allclose(trained.score(x[:1]), scores[:1], atol=1e-12)
    assert (trained.importances is not None) == learner.has_importances
    if learner.has_importances:
        assert trained.importances().shape == (7,) and trained.importances().min() == 0


@pytest.mark.parametrize("name", NAMES)
def test_every_option_reaches_its_learner(name):
    x, y = cohort()
    training, base = Training(x, y, CATEGORICAL, 0), SMALL.get(name, {})
    before = fit_learner(LEARNERS[name], training, base).score(x)
    for key, option in LEARNERS[name].options.items():
        value = 2 if option.values.__origin__ is int else 0.2 if key == "colsample_bytree" else 0.75
        trained = fit_learner(LEARNERS[name], training, base | {key: value})
        assert not np.array_equal(trained.checked_export(x).risk(x), before), key
        assert not np.array_equal(trained.score(x), before), key


def test_the_ridge_penalty_is_the_same_in_every_scikit_learn():
    x, y = cohort()
    x = StandardScaler().fit_transform(x[:, :4])
    model = ridge_logistic(0.2).fit(x, y)
    np.testing.assert_allclose(0.2 * (y - model.predict_proba(x)[:, 1]) @ x, model.coef_[0], atol=1e-5)


def test_a_part_that_differs_from_its_learner_is_refused():
    with pytest.raises(RuntimeError, match="does not predict as the learner"):
        FittedLearner(constant(0.3, 1).score, constant(0.4, 1).export).checked_export(np.zeros((2, 1)))


def test_neighbours_equal_scikit_learn_and_ties_ignore_row_order():
    (x, y), (new, _) = cohort(), cohort(seed=1)

    def risks(x, y, new):
        return fit_learner(LEARNERS["knn"], Training(x, y, np.zeros(x.shape[1], bool), 0), {"n_neighbors": 7}).score(
            new
        )

    reference = make_pipeline(StandardScaler(), KNeighborsClassifier(7)).fit(x[:, :4], y)
    np.testing.assert_allclose(risks(x[:, :4], y, new[:, :4]), reference.predict_proba(new[:, :4])[:, 1])
    same_level = [y[(x[:, 5:] == row).all(axis=1)].mean() for row in new[:, 5:]]
    np.testing.assert_allclose(risks(x[:, 5:], y, new[:, 5:]), same_level)


class Recalibrated(ClassifierMixin, BaseEstimator):
    """One of our learners with a given recalibration, for scikit-learn's ensembles to fit."""

    def __init__(self, name, intercept, slope, prevalence):
        self.name, self.intercept, self.slope, self.prevalence = name, intercept, slope, prevalence

    def fit(self, x, y):
        self.classes_ = np.unique(y)
        self.trained_ = fit_learner(LEARNERS[self.name], Training(x, y * 1.0, CATEGORICAL, 0), SMALL.get(self.name, {}))
        return self

    def predict_proba(self, x):
        risk = expit(self.intercept + self.slope * squeezed_logit(self.trained_.score(x)))
        return np.column_stack([1 - risk, risk])

    def predict(self, x):
        return (self.predict_proba(x)[:, 1] > self.prevalence).astype(int)


def squeezed_logit(risk):
    return logit(0.005 + 0.99 * risk)


def test_ensembles_equal_those_of_scikit_learn():
    (x, y), (new, _) = cohort(), cohort(seed=1)
    names = ["decision-tree", "svm", "random-forest", "lightgbm"]
    parts = fit(x, y, use=names[::-1], ensembles=ENSEMBLES[::-1]).parts
    assert list(parts) == names + ENSEMBLES
    members = [(name, Recalibrated(name, parts[name].intercept, parts[name].slope, y.mean())) for name in names]

    hard, share = VotingClassifier(members, voting="hard").fit(x, y), parts["hard-vote"].risk(new)
    assert (share == 0.5).any()
    np.testing.assert_array_equal(share, hard.transform(new).mean(axis=1))
    np.testing.assert_array_equal(share >= parts["hard-vote"].majority, hard.predict(new))
    soft = VotingClassifier(members, voting="soft").fit(x, y)
    np.testing.assert_allclose(parts["soft-vote"].risk(new), soft.predict_proba(new)[:, 1], atol=1e-12)
    meta = make_pipeline(FunctionTransformer(squeezed_logit), ridge_logistic(STACKING_C))
    stack = StackingClassifier(members, meta, cv=PredefinedSplit(stratified_folds(y, np.arange(len(y)), 3, 0)))
    np.testing.assert_allclose(parts["stacking"].risk(new), stack.fit(x, y).predict_proba(new)[:, 1], atol=1e-6)


def test_recalibration_is_a_logistic_fit_and_never_reverses_the_order():
    x, y = cohort()
    risks, part = expit(4e9 * x[:, 0]), constant(0.5, 1).export()
    reference = ridge_logistic(1e12).fit(squeezed_logit(risks)[:, None], y)
    calibrated = recalibrate(part, risks, y)
    assert (calibrated.intercept, calibrated.slope) == pytest.approx((*reference.intercept_, *reference.coef_[0]), 1e-5)
    for useless in (1 - risks, np.full(len(y), 0.3)):
        np.testing.assert_allclose(recalibrate(part, useless, y).corrected(risks), y.mean())


@pytest.mark.parametrize("resampling", ["smoteenn", "weighted"])
def test_risks_stay_near_the_prevalence_after_resampling(resampling):
    (x, y), (new, _) = cohort(500, intercept=-3.8), cohort(2000, seed=1)
    assert y.mean() < 0.13
    parts = fit(x, y, use=NAMES, ensembles=ENSEMBLES, resampling=resampling).parts
    assert parts.pop("hard-vote").risk(new).max() == 1
    for name, part in parts.items():
        assert part.risk(new).mean() == pytest.approx(y.mean(), abs=0.03), name


def test_only_plain_logistic_regression_is_left_uncalibrated():
    x, y = cohort()
    assert fit(x, y, use=["logistic"]).parts["logistic"].kind == "linear"
    for change in ({"resampling": "weighted"}, {"options": {"logistic": {"C": 0.01}}}):
        assert fit(x, y, use=["logistic"], **change).parts["logistic"].kind == "calibrated"


def test_smote_balances_between_real_rows_and_keeps_categories_whole():
    x, y = cohort()
    grown = smote(Training(x, y, CATEGORICAL, 0))
    made, events = grown.x[len(y) :], x[y == 1]
    assert grown.y.mean() == 0.5
    np.testing.assert_array_equal(grown.x[: len(y)], x)
    assert ((made >= events.min(axis=0)) & (made <= events.max(axis=0))).all()
    assert not np.isin(made[:, 0], x[:, 0]).any()
    assert set(map(tuple, made[:, 5:])) == {(0, 0), (0, 1), (1, 0)}
    assert resample(Training(x, y, CATEGORICAL, 0), "weighted").y.mean() == 0.5


def test_editing_drops_the_rows_worked_out_by_hand():
    # There are 15 rows of each outcome, so SMOTE adds none. The controls lie at 0 to 13, the events at 100 to 113,
    # and one stray of each lies beyond the other outcome's rows.
    controls, events = [*range(14), 115.5], [*range(100, 114), -3.5]
    x, y = np.array([*controls, *events])[:, None], np.repeat([0.0, 1.0], 15)
    edited = resample(Training(x, y, np.zeros(1, bool), 0), "smoteenn")
    # Both strays go. So does 113: the stray is its third nearest, after 112 and 111, and one dissenter is enough.
    # 0 stays, because its stray is only the fourth nearest, after 1, 2 and 3.
    assert edited.x[edited.y == 0, 0].tolist() == list(range(14))
    assert edited.x[edited.y == 1, 0].tolist() == list(range(100, 113))


def test_editing_that_would_empty_an_outcome_is_skipped():
    training = Training(np.arange(40.0)[:, None], np.arange(40.0) % 2, np.zeros(1, bool), 0)
    np.testing.assert_array_equal(resample(training, "smoteenn").y, training.y)


@pytest.mark.parametrize("resampling", [None, "smoteenn", "weighted"])
@pytest.mark.parametrize(("count", "events"), [(4, 2), (30, 2), (16, 8)])
def test_tiny_cohorts_give_risks(count, events, resampling):
    x, y = cohort(count)[0], (np.arange(count) < events).astype(float)
    if events == 8:  # no single split does better than chance
        x = np.column_stack([np.arange(count) % 2, (np.arange(count) + y) % 2])
    fitted = fit(x, y, use=NAMES, ensembles=ENSEMBLES, resampling=resampling)
    for name, part in fitted.parts.items():
        assert ((part.risk(x) >= 0) & (part.risk(x) <= 1)).all(), name
    assert all(np.isfinite(values).all() for values in fitted.importances.values())


@pytest.mark.parametrize("columns", [[], [4]])
def test_without_an_input_that_varies_everything_is_the_prevalence(columns):
    x, y = cohort()
    fitted = fit(x[:, columns], y, use=NAMES, ensembles=ENSEMBLES, resampling="smoteenn", search={})
    assert list(fitted.parts) == NAMES + ENSEMBLES
    for part in fitted.parts.values():
        np.testing.assert_allclose(part.risk(x[:, columns]), y.mean())
    np.testing.assert_array_equal(shap_importance(x[:, columns], y, seed=0), np.zeros(len(columns)))
    np.testing.assert_array_equal(quick_risks(x[:, columns], y, x[:3, columns], seed=0), [y.mean()] * 3)


@pytest.mark.parametrize("resampling", [None, "smoteenn"])
def test_selection_runs_once_a_fold_and_may_keep_nothing(resampling):
    (x, y), calls = cohort(), []

    def select(rows):
        calls.append(rows)
        return [] if len(calls) == 2 else [3, 0] if rows.all() else [0]

    fitted = fit(x, y, use=NAMES, select=select, resampling=resampling, search={"draws": 1, "folds": 4})
    assert len(calls) == 4
    assert (np.sum(calls, axis=0) == 3).all()
    assert fitted.columns.tolist() == [3, 0]
    assert all(part.accepts(2) for part in fitted.parts.values())
    assert list(fitted.importances) == TREES
    for name, shares in fitted.importances.items():
        assert shares.sum() == pytest.approx(1) and shares[1] > shares[0], name


def test_the_search_finds_better_settings_and_leaves_given_ones():
    x = np.random.default_rng(0).normal(size=(300, 2))
    y = (x[:, 0] * x[:, 1] > 0).astype(float)
    options = {"adaboost": {"n_estimators": 25, "learning_rate": 1}}
    fitted = fit(x, y, use=["adaboost"], options=options, search={"folds": 3})
    assert fitted.tuned == {"adaboost": {"max_depth": 2}}


def test_the_same_seed_gives_the_same_parts():
    x, y = cohort()

    def described(seed):
        parts = fit(x, y, seed=seed, use=NAMES, ensembles=["stacking"], resampling="smoteenn").parts
        return parts["stacking"].model_dump_json()

    assert described(2**32 - 1) == described(2**32 - 1) != described(1)


def test_the_quick_learner_finds_the_true_inputs():
    (x, y), (new, new_y) = cohort(300), cohort(300, seed=1)
    importance = shap_importance(x, y, seed=0)
    assert np.argsort(-importance)[:2].tolist() == [0, 1]
    assert importance[4] == 0
    assert roc_auc_score(new_y, quick_risks(x, y, new, seed=0)) > 0.78


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"catboost": {"dept": 3}}}, "catboost.dept is not an option. Choose from iterations"),
        ({"use": ["xgbost"]}, "xgbost is not a learner. Choose from logistic, decision-tree"),
        ({"options": {"xgbost": {"max_depth": 3}}}, "xgbost is not a learner"),
        ({"options": {"svm": {"C": -1}}}, "svm.C is -1. Input should be greater than 0"),
        ({"options": {"svm": {"C": float("nan")}}}, "svm.C is nan"),
        ({"use": ["svm", "svm"], "ensembles": ["stacking"]}, "`ensembles` needs two or more learners"),
    ],
)
def test_bad_settings_are_refused_by_key(settings, message):
    with pytest.raises(ValidationError, match=message):
        LearnerSettings(**settings)


def test_loading_a_recipe_imports_no_fitting_code():
    script = "import sys, radiomics_pipeline.recipe as r; r.Recipe.load('stage-catboost'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "radiomics_pipeline.recipe.learner_registry" in modules
    assert not {"radiomics_pipeline.learn", "catboost", "sklearn", "scipy", "numba", "pandas"} & set(modules)


def test_no_learner_library_is_imported_before_it_is_used():
    script = "import sys, radiomics_pipeline.learn.learners; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in modules
    assert not {"xgboost", "lightgbm", "catboost", "sklearn.ensemble"} & set(modules)
