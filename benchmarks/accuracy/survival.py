"""Measure the Cox-LASSO's speed, survival and ordered studies beside binary ones, their memory, and the C-index.

python benchmarks/accuracy/survival.py                 about five minutes on one core; needs ../shared/data
python benchmarks/accuracy/survival.py --only lasso

Times are CPU seconds on one thread. The exit status tells whether every target was met.
"""

import argparse
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from default_recipe import RECIPE, TABLES, print_header, print_row
from threadpoolctl import threadpool_limits

from radiomics_pipeline import train
from radiomics_pipeline.batch.gathering import gather_for_training
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso, lambda_grid
from radiomics_pipeline.stats.regression.lasso.cox import Cox
from radiomics_pipeline.stats.survival.concordance import harrell
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.study.splits import with_horizons
from radiomics_pipeline.tables import read_table

REFERENCE = TABLES.parent / "r-reference/survival"
FEATURES = r"_(?:shape|firstorder|gl[a-z]+|ngtdm)_"
MOST_LASSO_SECONDS = 0.45
MOST_TIMES_BINARY = 1.5
# Memory that is linear in the patients doubles with them, and a matrix of all pairs grows fourfold.
MOST_GROWTH = 2.2
KINDS = ("binary", "survival", "ordered")


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def lasso():
    table = pd.read_csv(REFERENCE / "in_coxnet_timing.csv.gz")
    x, folds = table.iloc[:, 3:].to_numpy(), table.foldid.to_numpy()

    def fit(ties):
        y = Cox(table.time, table.event, ties)
        cross_validate_lasso(x, y, folds, lambdas=lambda_grid(x, y, count=50, ratio=0.1))

    print_header("Ten-fold Cox-LASSO, 400 x 997", "Seconds, median of 7")
    medians = {ties: np.median([seconds(partial(fit, ties)) for _ in range(7)]) for ties in ("efron", "breslow")}
    for ties, median in medians.items():
        print_row(ties.title(), f"{median:.2f}")
    return max(medians.values()) <= MOST_LASSO_SECONDS


def study(table, kind, *, written=True):
    """Train a default study. The binary outcome is the shorter half of the times, and the levels their quarters."""
    predictors, quarter = table.drop(columns=["time", "event"]), pd.qcut(table.time, 4, labels=False)
    with tempfile.TemporaryDirectory() as folder:
        run = partial(train, output=Path(folder) / "study" if written else None, jobs=1)
        if kind == "survival":
            run(table, outcome="event", time="time")
        elif kind == "ordered":
            run(predictors.assign(grade=3 - quarter), outcome="grade", ordered=True)
        else:
            run(predictors.assign(early=(quarter < 2).astype(int)), outcome="early")


def study_tables():
    gastric = pd.read_csv(TABLES / "survival/gastric-acrg.csv").rename(
        columns={"os_months": "time", "os_event": "event"}
    )
    return {
        "gastric-acrg": gastric[["id", "time", "event", "age", "sex", "t_stage", "n_stage", "lauren", "location"]],
        "lung1": pd.read_csv(TABLES / "survival/lung1.csv.gz").copy(),
    }


def studies():
    print_header("Whole study", "Binary (s)", "Survival (s)", "Ratio", "Ordered (s)", "Ratio")
    ratios = []
    # Importing, compiling and finding the fonts would count against whichever came first.
    for kind in KINDS:
        study(synthetic_patients(60), kind, written=kind == "binary")
    for name, table in study_tables().items():
        binary, survival, ordered = (seconds(partial(study, table, kind)) for kind in KINDS)
        ratios.append(survival / binary)
        cells = f"{survival:.1f}", f"{survival / binary:.2f}", f"{ordered:.1f}", f"{ordered / binary:.2f}"
        print_row(name, f"{binary:.1f}", *cells)
    return max(ratios) <= MOST_TIMES_BINARY


def synthetic_patients(count, *, features=3):
    """Three clinical variables and a few features, so that the table itself takes little memory. No times tie."""
    rng = np.random.default_rng(count)
    values, stage, age = rng.normal(size=(count, features)), rng.integers(1, 5, count), rng.integers(35, 85, count)
    death = rng.exponential(40 / np.exp(0.5 * values[:, :1].sum(axis=1) + 0.4 * (stage - 2.5) + 0.02 * (age - 60)))
    censoring = rng.uniform(12, 96, count)
    return pd.DataFrame(values, columns=[f"original_glcm_F{number}" for number in range(features)]).assign(
        ID=[f"SYNTHETIC-{number}" for number in range(count)],
        Age=age,
        Sex=rng.choice(["Female", "Male"], count),
        cT=[f"T{value}" for value in stage],
        time=np.minimum(death, censoring),
        event=(death < censoring).astype(int),
    )


def peak_megabytes(count, kind):
    """Without files, whose figures and report compute nothing."""
    table = synthetic_patients(count, features=0)
    tracemalloc.start()
    study(table, kind, written=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory():
    print_header("Peak allocated (MB)", "2,500 patients", "5,000 patients")
    growths = []
    for kind in KINDS[1:]:
        study(synthetic_patients(200, features=0), kind, written=False)  # Importing would count too.
        fewer, more = peak_megabytes(2500, kind), peak_megabytes(5000, kind)
        growths.append(more / fewer)
        print_row(kind.title(), f"{fewer:.0f}", f"{more:.0f}")
    return max(growths) <= MOST_GROWTH


def held_out_c_indices(name, folds):
    """Harrell's C of each model in each held-out fold. Like the chain, the models see the features alone."""
    table = pd.read_csv(TABLES / f"survival/{name}.csv.gz")
    table = table[["id", "time", "event"]].join(table.filter(regex=FEATURES))
    with Run(1, None) as workers:
        gathered = gather_for_training([read_table(table)], ExtractionOptions(), run=workers, id_column="id")
    cohort = build_cohort(gathered, ColumnOptions("event", time=["time"]), RECIPE)
    # The horizons play no part in the C-index.
    sample, rows = with_horizons(cohort, np.arange(len(cohort.ids))).sample, {}
    for repeat, (_, of_row) in enumerate(folds.loc[cohort.ids].items(), start=1):
        for fold in np.unique(of_row):
            training, held_out = sample.take(of_row.to_numpy() != fold), sample.take(of_row.to_numpy() == fold)
            outcome = held_out.outcome
            rows[repeat, fold] = {
                model: harrell(outcome.time, outcome.event, outcome.ranking(prediction)).value
                for model, prediction in fit_recipe(training, RECIPE).risks(held_out).items()
            }
    return pd.DataFrame(rows).T


def concordance():
    folds = pd.read_csv(REFERENCE / "baseline_folds.csv", index_col=["table", "id"])
    baselines = pd.read_csv(REFERENCE / "baseline_c_index.csv", index_col=["table", "repeat_", "fold"]).sort_index()
    print_header("Mean C-index", "Chain", "Volume", "`rad-score`", "`blend`", "Over chain (SE)", "Over volume (SE)")
    level = True
    for name in folds.index.unique("table"):
        ours, theirs = held_out_c_indices(name, folds.loc[name]), baselines.loc[name]
        gains = [ours["blend"].to_numpy() - theirs[peer].to_numpy() for peer in ("chain", "volume")]
        # Nadeau and Bengio's correction, since the folds' training sets overlap. Each is four times its test set.
        cells = [f"{gain.mean():+.3f} ({gain.std(ddof=1) * np.sqrt(1 / len(gain) + 1 / 4):.3f})" for gain in gains]
        means = (theirs["chain"], theirs["volume"], ours["rad-score"], ours["blend"])
        print_row(name, *(f"{values.mean():.3f}" for values in means), *cells)
        level &= gains[0].mean() >= 0
    return level


@threadpool_limits.wrap(limits=1)
def main():
    parts = {"lasso": lasso, "studies": studies, "memory": memory, "concordance": concordance}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    missed = [name for name, part in parts.items() if only in (None, name) and not part()]
    return f"Missed the target of: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
