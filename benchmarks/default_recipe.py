"""Cross-validate the default recipe's blend beside the usual t-test, correlation and LASSO chain, and the nomogram.

python benchmarks/default_recipe.py                 about two minutes on one core; needs ../shared/data/tables
python benchmarks/default_recipe.py --seeds 7 8 --only 'WORC-*'
"""

import argparse
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from radiomics_pipeline.batch.gathering import gather_for_training
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.stats.metrics.calibration import calibration_slope, log_loss
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.tables import read_table

TABLES = Path(__file__).resolve().parents[2] / "shared/data/tables"
RECIPE = Recipe.load("default")
CHAIN = RECIPE.model_copy(update={"rad_score": RECIPE.rad_score.model_copy(update={"least_gain": 0})})
FOLDS = 5

# By name: the files, the roles of their columns, and the ID column.
RADIOMIC = {
    **{
        path.name.removesuffix(".csv.gz"): ([path], ColumnOptions("Target", radiomics=["*"]), None)
        for path in sorted(TABLES.glob("radmlbench/*.csv.gz"))
    },
    "pancreas-fistula": ([TABLES / "pancreas-fistula/radiomics.csv.gz"], ColumnOptions("cr_popf"), "patient_id"),
    "lung-six-centres": (
        sorted(TABLES.glob("lung-six-centres/*")),
        ColumnOptions("surv2yr", radiomics=["*"], ignore=["logit_*"]),
        None,
    ),
}
CLINICAL = {
    "gastric-lymph-nodes": ([TABLES / "gastric-lymph-nodes.csv"], ColumnOptions("LNM"), None),
    "gastric-elderly-labs": ([TABLES / "gastric-elderly-labs.csv"], ColumnOptions("Death (180 days)"), None),
    "ovarian-labs": ([TABLES / "ovarian-labs/raw_data.xlsx"], ColumnOptions("TYPE"), "SUBJECT_ID"),
    "pancreas-fistula-both": (sorted(TABLES.glob("pancreas-fistula/*")), ColumnOptions("cr_popf"), "patient_id"),
}


def read_sample(paths, roles, id_column):
    with Run(1, None) as workers:
        tables = [read_table(path) for path in paths]
        gathered = gather_for_training(tables, ExtractionOptions(), run=workers, id_column=id_column)
    return build_cohort(gathered, roles, RECIPE).sample


def lasso_risks(fit, held_out):
    """The LASSO's own risks, as studies report them, without the rad-score's recalibration."""
    fitted = fit.transformer
    score = fitted.score_
    intercept = fitted.lasso_.path.intercepts[fitted.lambda_index_] + score.means @ (score.weights / score.deviations)
    return expit(intercept + fit.values(held_out).get("rad_score", np.zeros(len(held_out))))


def held_out_risks(sample, recipe, seeds):
    parts = []
    for seed in seeds:
        folds = stratified_folds(sample.outcome.strata(), sample.groups, FOLDS, seed)
        for fold in range(FOLDS):
            fit = fit_recipe(sample.take(folds != fold), recipe.model_copy(update={"seed": seed}))
            held_out = sample.take(folds == fold)
            risks = fit.risks(held_out) | ({"lasso": lasso_risks(fit, held_out)} if fit.transformer else {})
            parts.append(pd.DataFrame({"seed": seed, "fold": fold, "y": held_out.outcome.as_binary(), **risks}))
    return pd.concat(parts)


def figures(risks, models):
    """The AUC is the mean over folds. The slope and the log loss pool them."""
    folds = [fold for _, fold in risks.groupby(["seed", "fold"])]
    return {
        **{f"AUC, {model}": np.mean([auc(fold.y, fold[model].round(12))[0] for fold in folds]) for model in models},
        **{f"Slope, {model}": calibration_slope(risks.y, risks[model])[0] for model in models},
        **{f"Log loss, {model}": log_loss(risks.y, risks[model])[0] for model in models[-2:]},
    }


def compare(tables, recipe, models, options):
    rows = {}
    for name, source in tables.items():
        if fnmatch(name, options.only):
            sample = read_sample(*source)
            rows[name] = figures(held_out_risks(sample, recipe, options.seeds), models)
    if rows:
        table = pd.DataFrame(rows).T
        table = pd.concat([table, table.agg(["mean", "median"])])
        print(f"\n| Table | {' | '.join(table.columns)} |\n|---|{'--:|' * table.shape[1]}")
        for name, row in table.iterrows():
            cells = (f"{value:.{2 if title.startswith('Slope') else 3}f}" for title, value in row.items())
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


@threadpool_limits.wrap(limits=1)
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103, 104, 105])
    parser.add_argument("--only", default="*", metavar="GLOB")
    options = parser.parse_args()
    compare(RADIOMIC, CHAIN, ["lasso", "rad-score", "blend"], options)
    compare(CLINICAL, RECIPE, ["nomogram", "blend"], options)


if __name__ == "__main__":
    main()
