"""Cross-validate the default recipe's blend beside the usual t-test, correlation and LASSO chain, and the nomogram.

python benchmarks/accuracy/default_recipe.py                 about five minutes on one core; needs ../shared/data/tables
python benchmarks/accuracy/default_recipe.py --seeds 7 8 --only 'WORC-*'
"""

import argparse
from fnmatch import fnmatch
from operator import itemgetter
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
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.stats.metrics.calibration import calibration_slope, log_loss
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.study.splits import split_cohort
from radiomics_pipeline.tables import read_table

TABLES = Path(__file__).resolve().parents[3] / "shared/data/tables"
RECIPE = Recipe.load("default")
FOLDS = 5
# A table with more rows than this is slow, and its figures vary little, so it takes the first two seeds only.
LARGE = 900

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
    cohort = build_cohort(gathered, roles, RECIPE)
    # The rows take the order that `train` gives them, so that learners which draw rows draw the same ones.
    return cohort.sample.take(split_cohort(cohort, RECIPE, hold_out=False).train)


def chain_risks(training, held_out, fit, seed):
    """One LASSO on all the features, at lambda.min and with its own risks, as studies report them."""
    names = [item.name for item in training.predictors if item.radiomic]
    x, new = (np.column_stack(itemgetter(*names)(fit.values(sample))) for sample in (training, held_out))
    chain = RadScoreTransformer(least_gain=0, random_state=seed).fit(x, training.outcome, training.groups)
    score = chain.score_
    intercept = chain.lasso_.path.intercepts[chain.lambda_index_] + score.means @ (score.weights / score.deviations)
    return expit(intercept + chain.transform(new)[:, 0])


def held_out_risks(sample, models, seeds, recipe=RECIPE):
    parts = []
    for seed in seeds:
        folds = stratified_folds(sample.outcome.strata(), sample.groups, FOLDS, seed)
        for fold in range(FOLDS):
            training, held_out = sample.take(folds != fold), sample.take(folds == fold)
            fit = fit_recipe(training, recipe.model_copy(update={"seed": seed}))
            risks = fit.risks(held_out)
            if "chain" in models:
                risks["chain"] = chain_risks(training, held_out, fit, seed)
            parts.append(pd.DataFrame({"seed": seed, "fold": fold, "y": held_out.outcome.as_binary(), **risks}))
    return pd.concat(parts)


def figures(risks, models):
    """The AUC is the mean over folds, and the gain's standard error is between seeds. The others pool the folds."""
    by_fold = risks.groupby(["seed", "fold"]).apply(
        lambda fold: pd.Series({model: auc(fold.y, fold[model].round(12))[0] for model in models})
    )
    gains = (by_fold[models[-1]] - by_fold[models[0]]).groupby("seed").mean()
    return {
        **{f"AUC, {model}": by_fold[model].mean() for model in models},
        "Gain": gains.mean(),
        "SE": gains.sem(),
        **{f"Slope, {model}": calibration_slope(risks.y, risks[model])[0] for model in models},
        **{f"Log loss, {model}": log_loss(risks.y, risks[model])[0] for model in models},
    }


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print(f"|---|{'--:|' * (len(titles) - 1)}")


def print_figures(name, row):
    print_row(name, *(f"{value:.{2 if title.startswith('Slope') else 3}f}" for title, value in row.items()))


def compare(tables, models, options):
    rows = []
    for name, source in tables.items():
        if fnmatch(name, options.only):
            sample = read_sample(*source)
            seeds = options.seeds[:2] if len(sample) > LARGE else options.seeds
            rows.append(figures(held_out_risks(sample, models, seeds), models))
            if len(rows) == 1:
                print_header("Table", *rows[0])
            print_figures(name, rows[-1])
    if rows:
        for name, row in pd.DataFrame(rows).agg(["mean", "median"]).iterrows():
            print_figures(name, row)


@threadpool_limits.wrap(limits=1)
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[301, 302, 303, 304, 305])
    parser.add_argument("--only", default="*", metavar="GLOB")
    options = parser.parse_args()
    compare(RADIOMIC, ["chain", "blend"], options)
    compare(CLINICAL, ["nomogram", "blend"], options)


if __name__ == "__main__":
    main()
