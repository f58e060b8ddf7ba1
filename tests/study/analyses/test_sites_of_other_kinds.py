"""Results by site and comparisons of recipes, where times or levels are the outcome."""

import html

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import compare, train
from radiomics_pipeline.report.answer import findings
from radiomics_pipeline.stats.survival.concordance import harrell_within

QUICK = {
    "design": {"folds": 2},
    "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3},
    "blend": None,
    "final": "nomogram",
    "evaluation": {"bootstraps": 100},
}


def test_the_c_index_within_strata_and_its_influences_are_those_of_all_their_pairs():
    rng = np.random.default_rng(0)
    time, event, score, strata = (rng.integers(0, top, 60) for top in (9, 2, 6, 4))
    event[strata == 3] = 0
    outlives = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    pairs = outlives & (event[:, None] == 1) & (strata[:, None] == strata)
    right = (np.sign(score[:, None] - score) + 1) / 2
    found = harrell_within(time, event, score, strata)
    assert found.value == pytest.approx(right[pairs].mean())
    excess = pairs * (right - found.value) / pairs.sum()
    assert found.influence == pytest.approx(excess.sum(axis=0) + excess.sum(axis=1))


def by_sites(patients=240):
    """The outcomes differ by site, and the features tell only the site."""
    rng = np.random.default_rng(0)
    site = np.arange(patients) % 3
    death, last = rng.exponential(60 * np.exp(-site)), rng.uniform(1, 90, patients)
    features = {f"original_glcm_F{at}": site + rng.normal(0, 0.5, patients) for at in range(4)}
    return pd.DataFrame({
        "ID": range(patients),
        "Hospital": np.array(["A", "B", "C"])[site],
        "OS (months)": np.minimum(death, last).round(1),
        "Dead": (death <= last).astype(int),
        "N": np.array(["N0", "N1", "N2"])[np.digitize(1.5 * site + rng.logistic(size=patients), [1, 2])],
        **features,
    })  # fmt: skip


KINDS = [
    {"outcome": "Dead", "time": "OS (months)", "ignore": "N"},
    {"outcome": "N", "ordered": True, "ignore": ["Dead", "OS (months)"]},
]


@pytest.mark.slow
@pytest.mark.parametrize("options", KINDS)
def test_a_model_that_only_knows_the_site_is_at_chance_within_sites(options):
    results = train(by_sites(), site="Hospital", recipe=QUICK, split="none", jobs=1, **options)
    within = results.tables["within-sites"].query("model == 'final'").set_index("set")
    assert (within["lower"] < 0.5).all() and (within["upper"] > 0.5).all()
    assert within.loc["cv", "from_sites_lower"] > 0.05 and "site-left-out" in within.index
    assert any("pooled C-index" in line and "owes itself" in line for own in findings(results).values() for line in own)


@pytest.mark.slow
@pytest.mark.parametrize("options", KINDS)
def test_recipes_are_compared_by_the_c_index_and_combat_removes_the_site(options, tmp_path):
    recipes = {"raw": QUICK | {"design": {"folds": 5}}, "harmonised": QUICK | {"combat": {}}}
    found = compare(by_sites(), site="Hospital", recipe=recipes, output=tmp_path, jobs=1, **options)
    assert found.best == "raw" and "in mean C-index" in found.verdict[1]
    tested = found.metrics.query("model == 'final' and set == 'test' and metric == 'c_index'")["value"]
    difference = found.comparisons.query("set == 'test'")["auc_difference"].item()
    assert difference == pytest.approx(tested.iloc[0] - tested.iloc[1])
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "Difference in C-index" in page and "AUC" not in page and "DeLong" not in page
