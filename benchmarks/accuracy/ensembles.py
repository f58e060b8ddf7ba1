"""When do votes and stacks beat the nomogram? Cross-validate them all on the same folds of real tables.

python benchmarks/accuracy/ensembles.py                 about four minutes on one core; needs ../shared/data/tables
python benchmarks/accuracy/ensembles.py --only 'gastric-*' --seed 7 --save aucs.csv
"""

import argparse
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd
from default_recipe import CLINICAL, FOLDS, RADIOMIC, TABLES, held_out_risks, print_header, print_row, read_sample
from scipy import stats
from threadpoolctl import threadpool_limits

from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.metrics.calibration import log_loss
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.stats.metrics.significance import corrected_t_test

LEARNERS = ["logistic", "svm", "extra-trees", "lightgbm"]
ENSEMBLES = ["soft-vote", "stacking"]
WITH_LEARNERS = {
    "extends": "default",
    "learners": {"use": LEARNERS, "options": {"extra-trees": {"n_estimators": 50}}, "ensembles": ENSEMBLES},
}
# By what the learners see of a scan. The blend would be the same in both, so it is fitted once.
RECIPES = {
    "rad-score": WITH_LEARNERS,
    "features": WITH_LEARNERS | {"selection": {"start": "features", "count": 10}, "blend": None, "final": "nomogram"},
}
SHOWN = ["blend", "best learner", *ENSEMBLES]
# A table with fewer patients of the rarer outcome than this counts as small.
SMALL = 100


def event_by(file, time, event, horizon, *, others):
    """Turn a survival table's outcome into an event by the horizon, without the patients who were lost before it."""
    table = pd.read_csv(TABLES / "survival" / file, na_values=[-999])
    table = table[(table[time] > horizon) | (table[event] == 1)]
    outcome = (table[time] <= horizon).astype(int).rename("outcome")
    return [table.drop(columns=[time, event, *others]).join(outcome)], ColumnOptions("outcome"), "id"


def tables_by_kind():
    clinical = dict(CLINICAL)
    mixed = {"pancreas-fistula-both": clinical.pop("pancreas-fistula-both")}
    restated = ["rfs_months", "rfs_event", "stage", "n_stage", "nodes_positive"]
    clinical["gastric-acrg"] = event_by("gastric-acrg.csv", "os_months", "os_event", 36, others=restated)
    mixed["lung1"] = event_by("lung1.csv.gz", "time", "event", 730, others=[])
    mixed["colorectal-liver"] = event_by(
        "colorectal-liver.csv.gz", "dfs_time", "dfs_event", 24, others=["time", "event"]
    )
    return {"clinical": clinical, "mixed": mixed, "radiomics": RADIOMIC}


def by_fold(risks):
    """Each model's AUC and log loss in each fold. Rounding keeps a constant risk from ranking patients."""
    rows = [
        (fold, model, auc(own.y, own[model].round(12))[0], log_loss(own.y, own[model])[0])
        for fold, own in risks.groupby("fold")
        for model in ["nomogram", "blend", *LEARNERS, *ENSEMBLES]
    ]
    folds = pd.DataFrame(rows, columns=["fold", "model", "auc", "log_loss"])
    best = folds[folds.model.isin(LEARNERS)].groupby("model").auc.mean().idxmax()
    return pd.concat([folds, folds[folds.model == best].assign(model="best learner")])


def measure(name, kind, source, seed):
    """Return the folds' figures under each recipe that suits the table, and print each recipe's line."""
    sample, parts, first = read_sample(*source), [], None
    patients, events = len(sample), int(sample.outcome.as_binary().sum())
    for inputs in ["rad-score"] if kind == "clinical" else RECIPES:
        risks = held_out_risks(sample, [], [seed], Recipe.load(RECIPES[inputs]))
        first = risks if first is None else first
        pd.testing.assert_series_equal(risks.nomogram, first.nomogram)  # The patients and the folds are the same.
        folds = by_fold(risks.assign(blend=first.blend.to_numpy()))
        inputs = "variables" if kind == "clinical" else inputs
        parts.append(folds.assign(table=name, kind=kind, inputs=inputs, rarer=min(events, patients - events)))
        aucs = folds.pivot(index="fold", columns="model", values="auc")
        gains = (gain_in_table(aucs[model] - aucs.nomogram) for model in SHOWN)
        print_row(name, f"{patients} ({events})", inputs, f"{aucs.nomogram.mean():.3f}", *gains)
    return pd.concat(parts)


def gain_in_table(differences):
    """The mean over folds and half its 95% interval, which allows for overlapping training sets."""
    mean, _, upper = corrected_t_test(differences.to_numpy(), folds=FOLDS)[0]
    return f"{mean:+.3f} ± {upper - mean:.3f}"


def gain_over_tables(gains):
    """The mean over tables, half its 95% interval, and the number of tables above zero."""
    reach = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
    return f"{gains.mean():+.3f} ± {reach:.3f} ({(gains > 1e-9).sum()})"


def summarise(folds, figure, against, models):
    """Print the paired differences from one model, by the kind and the size of table."""
    means = folds.pivot_table(figure, ["kind", "inputs", "rarer", "table"], "model")
    gains = means[models].sub(means[against], axis=0).reset_index()
    usual = gains[gains.inputs != "features"]
    groups = {
        "all": usual,
        **{f"{kind}, on {inputs}": own for (kind, inputs), own in gains.groupby(["kind", "inputs"])},
        f"under {SMALL} of the rarer outcome": usual[usual.rarer < SMALL],
        f"{SMALL} or more": usual[usual.rarer >= SMALL],
    }
    print_header(f"{figure}, less that of {against}", "Tables", *models)
    for title, own in groups.items():
        if len(own) > 1:
            print_row(title, len(own), *(gain_over_tables(own[model]) for model in models))


def print_summaries(folds):
    summarise(folds, "auc", "nomogram", SHOWN)
    summarise(folds, "auc", "nomogram", LEARNERS)
    summarise(folds, "auc", "blend", ENSEMBLES)
    summarise(folds, "log_loss", "nomogram", SHOWN)


@threadpool_limits.wrap(limits=1)
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=401)
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--save", type=Path, metavar="CSV", help="for each model's figures in each fold")
    options = parser.parse_args()
    print_header("Table", "Patients (events)", "Learners see", "AUC, nomogram", *SHOWN)
    folds = pd.DataFrame()
    for kind, tables in tables_by_kind().items():
        for name, source in tables.items():
            if fnmatch(name, options.only):
                folds = pd.concat([folds, measure(name, kind, source, options.seed)])
                if options.save:
                    folds.to_csv(options.save, index=False)
    if len(folds):
        print_summaries(folds)


if __name__ == "__main__":
    main()
