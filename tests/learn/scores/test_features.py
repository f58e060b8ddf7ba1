"""Learners on single features, and inputs that are forced in."""

import numpy as np
import pytest
from cohorts import feature_names, metric, noise_cohort, risks, signal_cohort
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.learn import comparison
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.features import already_selected, eliminate, first_on_path, mrmr, select_features
from radiomics_pipeline.learn.scores.regions import by_origin, fit_region_score
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.outcome_labels import FollowUp, OutcomeLabels
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.report.section import MethodsStep
from radiomics_pipeline.report.sections.inputs import SECTION
from radiomics_pipeline.report.sections.selections import methods

METHODS = [{"method": "lasso"}, {"method": "lasso", "count": 4}, {"method": "mrmr", "count": 4}, {"method": "rfe"}]


def correlated(columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 8)) @ rng.normal(size=(8, columns)) + rng.normal(size=(150, columns))
    return x * rng.lognormal(0, 3, columns), (scale(x)[:, :3].sum(axis=1) + rng.normal(size=150) > 0).astype(float)


def recipe(**selection):
    return {
        "design": {"folds": 3},
        "rad_score": {"lasso_folds": 3, "cross_fit_folds": 3},
        "selection": {"start": "features"} | selection,
        "learners": {"use": ["logistic"]},
        "evaluation": {"bootstraps": 100},
        "final": "logistic",
    }


def fit(table, settings, **options):
    return train(table, outcome="LN", recipe=settings, jobs=1, **options)


def test_mrmr_equals_its_definition():
    x, y = correlated(60)
    f, r = f_classif(x, y)[0], np.abs(np.corrcoef(x.T)).clip(0.001)
    chosen = [f.argmax()]
    while len(chosen) < 12:
        chosen.append(max(set(range(60)) - set(chosen), key=lambda column: f[column] / r[column, chosen].mean()))
    assert mrmr(x, Binary(y), 12).tolist() == chosen


def test_elimination_equals_scikit_learns():
    x, y = correlated(40)
    kept = np.arange(40)
    # A fifth of the surplus goes at a time, and then one by one.
    for left, step in [(33, 7), (28, 5), (24, 4), (21, 3), (18, 3), (16, 2), (14, 2), (5, 1)]:
        rfe = RFE(LogisticRegression(max_iter=1000), n_features_to_select=left, step=step)
        kept = kept[rfe.fit(scale(x[:, kept]), y).support_]
    assert eliminate(x, Binary(y), 5).tolist() == kept.tolist()


def test_a_counted_lasso_takes_the_first_features_of_scikit_learns_path():
    x, y = correlated(12)
    for c in np.geomspace(0.01, 1, 60):
        weights = (
            LogisticRegression(alpha=1 / c, l1_ratio=1, solver="saga", tol=1e-7, max_iter=9999).fit(scale(x), y).coef_
        )
        if np.count_nonzero(weights) >= 3:
            break
    assert sorted(first_on_path(x, Binary(y), 3)) == np.flatnonzero(weights).tolist()


def test_a_model_of_features_with_gaps_repeats_its_risks_and_explains_each():
    table, names = signal_cohort(), feature_names(30)
    table.loc[::9, names[0]] = np.nan
    results = fit(table, recipe(method="mrmr", count=3, force=[names[20], "sex"]))
    taken = results.predictor.model("final").input_names
    assert {*names[:3], names[20], "Sex", "Age"} <= set(taken) and "rad_score" not in taken
    assert sum(results.predictor.by_name[name].radiomic for name in taken) == 4
    assert set(results.tables["shap-importance"].query("model == 'logistic'")["input"]) == set(taken)
    counted = results.tables["selections"].query("selection == 'learners'")["input"]
    assert names[0] in set(counted) and names[20] not in set(counted)

    assert set(results.tables["selections"]["selection"]) == {"rad-score", "learners"}
    text = " ".join(methods(results))
    assert "up to 3 were chosen by maximum" in text and "took 4 features" in text and "forced Sex into the nom" in text

    tested = risks(results)
    new = table.set_index("ID").loc[tested.index].reset_index()
    new.loc[0, names] = np.nan
    again = predict(results.predictor, new).set_index("ID")["risk"][tested.index]
    assert np.isnan(again.iloc[0]) and new[names[0]][1:].isna().any()
    np.testing.assert_allclose(again[1:], tested[1:], atol=1e-9)


def test_forced_inputs_pass_every_step_and_enter_the_nomogram():
    settings = recipe(start="all", force=["Sex", "CEA"], top_k=[3], l1_c=0.1)
    results = fit(signal_cohort(), settings | {"clinical": {"selection": "univariable-multivariable"}})
    assert set(results.predictor.model("final").input_names) == {"Sex", "CEA (ng/mL)", "rad_score"}
    assert {"Sex", "CEA (ng/mL)"} <= set(results.predictor.model("nomogram").input_names)


def test_features_picked_from_noise_give_no_confident_risks():
    results = fit(noise_cohort(0, features=300), recipe(method="mrmr"))
    assert risks(results).between(0.25, 0.75).all()
    assert "Risks were recalibrated on out-of-fold predictions." in SECTION.methods[MethodsStep.MODELS](results)


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match=r'no column "Agee" \(nearest: Age\).*selection.force'):
        fit(signal_cohort(), recipe(force=["Agee"]))
    with pytest.raises(InputError, match="set start: features too"):
        Recipe.load({"selection": {"method": "mrmr"}})


def test_no_inner_fold_selects_on_the_patients_that_it_scores(monkeypatch):
    seen, select = [], comparison.select_features
    monkeypatch.setattr(comparison, "select_features", lambda *given: seen.append(set(given[2])) or select(*given))
    fit(signal_cohort(), recipe(method="mrmr"))
    assert len(seen) == 4 * 4
    for whole, *inner in np.reshape(seen, (4, 4)):
        assert sorted(patient for fold in inner for patient in whole - fold) == sorted(whole)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_an_empty_selection_gives_the_prevalence(method):
    table = noise_cohort(0, patients=103, features=3)
    table[feature_names(3)] = np.eye(3)[np.arange(103) % 3] * 1e-3 + 1
    settings = recipe(**method)
    settings["rad_score"]["screen_p"] = 1e-9
    assert metric(fit(table, settings), "logistic") == 0.5


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_scrambled_test_patients_move_no_other_risk(method):
    table = signal_cohort().assign(set=["train"] * 140 + ["test"] * 60)
    changed = table.copy()
    changed.loc[170:, "LN"] = 1 - changed.loc[170:, "LN"]
    changed.loc[170:, feature_names(30)] *= -7
    one, other = (fit(each, recipe(**method), split="set") for each in (table, changed))
    assert risks(one, "logistic", "cv").equals(risks(other, "logistic", "cv"))
    assert risks(one).sort_index()[:30].equals(risks(other).sort_index()[:30])


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_noise_gives_chance(method):
    runs = [fit(noise_cohort(seed, patients=120, features=150), recipe(**method), seed=seed) for seed in range(8)]
    for within in ("cv", "test"):
        aucs = np.array([metric(run, "logistic", within=within) for run in runs])
        assert abs(aucs.mean() - 0.5) <= 3 * aucs.std(ddof=1) / np.sqrt(len(aucs))


@pytest.mark.parametrize("choose", [first_on_path, mrmr, eliminate])
@pytest.mark.parametrize("kind", ["survival", "ordered"])
@pytest.mark.slow
def test_every_method_finds_the_two_columns_that_matter_to_other_outcomes(choose, kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 8))
    time = rng.exponential(np.exp(x[:, 5] - x[:, 2]))
    labels = OutcomeLabels(name="y", positive="c", negative="a", levels=("a", "b", "c"))
    outcome = Ordered(np.digitize(time, [0.3, 1.5]).astype(float), labels)
    if kind == "survival":
        labels = OutcomeLabels(name="y", positive="1", negative="0", follow_up=FollowUp(columns=("time",)))
        outcome = Survival(np.minimum(time, 2), (time < 2).astype(float), labels)
    assert sorted(choose(x, outcome, 2)) == [2, 5]


def test_selections_taken_over_from_the_rad_score_are_those_of_a_fresh_fit():
    x, y = correlated(20)
    inputs = tuple(Input(name=f"f{at}", radiomic=True) for at in range(20))
    sample, recipe = Sample(inputs, x, Binary(y), np.arange(150)), Recipe()
    (group,) = by_origin(inputs)
    regions = [fit_region_score(group, (), sample, sample.values, recipe)]
    known = already_selected(regions, group.features, recipe)
    assert len(known) == 6
    for key, selected in known.items():
        rows = np.frombuffer(key, dtype=bool)
        assert selected.tolist() == select_features(x[rows], Binary(y[rows]), sample.groups[rows], recipe).tolist()
    assert not already_selected(regions, group.features[1:], recipe)
