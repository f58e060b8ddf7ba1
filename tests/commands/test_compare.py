import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from statsmodels.stats.multitest import multipletests
from typer.testing import CliRunner

from radiomics_pipeline import InputError, RecipeClassifier, compare, train, validate
from radiomics_pipeline.cli import app
from radiomics_pipeline.recipe import Recipe

QUICK = FEW_FOLDS | {"blend": None, "final": "nomogram", "evaluation": {"bootstraps": 100}}
RECIPES = {
    "weak": QUICK | {"final": "rad-score"},
    "<b>strong</b>": QUICK | {"final": "nomogram", "seed": 9, "design": {"folds": 3, "test_share": 0.5}},
    "unused": Recipe.load(QUICK | {"final": "rad-score", "extras": ["lab-ratios"]}),
}


@pytest.fixture(scope="module")
def table():
    rng, count = np.random.default_rng(0), 200
    table = pd.DataFrame(rng.normal(size=(count, 4)), columns=["CEA", *(f"original_glcm_F{at}" for at in range(3))])
    risk = 1 / (1 + np.exp(-3 * table["CEA"] - 0.8 * table["original_glcm_F0"]))
    return table.assign(ID=[f"P{at:03}" for at in range(count)], LN=rng.binomial(1, risk))


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("comparison")


@pytest.fixture(scope="module")
def comparison(table, output):
    return compare(table, outcome="LN", recipe=RECIPES, output=output, jobs=1)


@pytest.fixture(scope="module")
def alone(table):
    return train(table.rename(columns={"LN": "<i>LN"}), outcome="<i>LN", recipe=RECIPES["weak"], jobs=1)


def test_all_recipes_have_the_split_and_folds_of_the_first(comparison, alone):
    finals = comparison.predictions.query("model == 'final'")
    expected = alone.predictions.query("model == 'final'").reset_index(drop=True)
    for name, own in finals.groupby("recipe"):
        columns = list(expected) if name == "weak" else ["ID", "set", "fold"]
        pd.testing.assert_frame_equal(own[columns].reset_index(drop=True), expected[columns])


def test_the_tests_are_nadeau_and_bengios_with_holms_correction(comparison):
    folds = comparison.predictions.query("model == 'final' and set == 'cv'").groupby(["recipe", "fold"])
    aucs = folds.apply(lambda fold: roc_auc_score(fold["outcome"], fold["risk"]))
    gains = aucs["<b>strong</b>"] - aucs["weak"]
    p = 2 * stats.t.sf(gains.mean() / np.sqrt((1 / 5 + 1 / 4) * gains.var()), 4)
    found = comparison.comparisons.query("set == 'cv'")
    assert found.iloc[0][["auc_difference", "p"]].tolist() == pytest.approx([gains.mean(), p])
    np.testing.assert_allclose(found["p_holm"], multipletests([p, 1, p], method="holm")[1])
    assert comparison.best == "<b>strong</b>"


def test_the_report_is_short_and_users_text_stays_text(comparison, output, alone):
    page = (output / "report.html").read_text()
    assert {path.name for path in output.iterdir()} == {".outputs", "report.html", "tables"}
    assert set(pd.read_csv(output / "tables/metrics.csv")["recipe"]) == set(RECIPES)
    for shown in (page, comparison._repr_html_()):
        assert "&lt;b&gt;strong&lt;/b&gt; ranks patients best" in shown and "<b>strong" not in shown
    auc = alone.metrics.query("model == 'nomogram' and set == 'test' and metric == 'auc'")["value"].item()
    assert f"{auc:.3f} (" in alone._repr_html_() and "<i>" not in alone._repr_html_()


@pytest.mark.slow
def test_a_validation_displays_in_a_notebook(alone, table):
    patients = table.assign(original_glcm_F0=table["original_glcm_F0"] * 0.9 + 0.01, CEA=table["CEA"] * 0.9)
    assert "external" in validate(alone.predictor, patients, outcome="LN", jobs=1)._repr_html_()


@pytest.mark.slow
def test_test_patients_choose_nothing(table, comparison):
    held = table["ID"].isin(comparison.predictions.query("set == 'test'")["ID"])
    changed = table.assign(Set=np.where(held, "test", "train"), CEA=table["CEA"].mask(held, -table["CEA"]))
    again = compare(changed, outcome="LN", recipe=RECIPES, split="Set", jobs=1)
    assert again.verdict == comparison.verdict
    assert again.comparisons.query("set == 'test'")["auc_difference"].min() < -0.2


@pytest.mark.slow
def test_the_command_replaces_a_comparison_but_no_training_run(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.assign(Fold=table.index % 4).to_csv("patients.csv", index=False)
    (tmp_path / "mine.yaml").write_text("final: nomogram")
    call = "compare patients.csv --outcome LN --recipe default --recipe mine.yaml --folds Fold --jobs 1 -o out"
    for _ in range(2):
        done = CliRunner().invoke(app, call.split())
        assert done.exit_code == 0 and "mine" in done.output, done.output
    before = (tmp_path / "out/report.html").read_text()
    assert "4-fold cross-validation of the training set, whose folds were given by the column" in before
    with pytest.raises(InputError, match='Recipe "recipe-2": The run names volume as final'):
        compare(table, outcome="LN", recipe=[QUICK, QUICK | {"final": "volume"}], output="out", jobs=1)
    assert (tmp_path / "out/report.html").read_text() == before
    (tmp_path / "out/model.zip").touch()
    (tmp_path / "out/.outputs").write_text("model.zip\n")
    with pytest.raises(InputError, match="holds a training run"):
        compare(table, outcome="LN", recipe=[QUICK, QUICK], output="out", jobs=1)


@pytest.mark.parametrize("recipe", ["default", ["default"], {"only": "default"}])
def test_one_recipe_is_refused(table, recipe):
    with pytest.raises(InputError, match="two or more recipes"):
        compare(table, outcome="LN", recipe=recipe)


@pytest.mark.slow
def test_an_estimator_that_cannot_be_saved_can_be_judged(table):
    own = {"learners": {"custom": {"bayes": GaussianNB()}}, "final": "bayes"}
    found = compare(table, outcome="LN", recipe=[QUICK, own], folds=KFold(2), jobs=1)
    assert found.tables["recipes"]["final"].tolist() == ["nomogram", "bayes"]
    assert RecipeClassifier(own).fit(table, table["LN"]).model_ == "bayes"
