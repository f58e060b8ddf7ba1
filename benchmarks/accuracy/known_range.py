"""Count the held-out patients to whom a model would give no risk.

python benchmarks/accuracy/known_range.py [GLOB]      about three minutes on one core; needs ../shared
"""

import datetime
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from default_recipe import CLINICAL, RADIOMIC, RECIPE, TABLES
from threadpoolctl import threadpool_limits

from radiomics_pipeline.batch.gathering import gather_for_training
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.synthetic import write_synthetic_cohort
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.predictor import NOMOGRAM, Input, Predictor
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.cohort import build_cohort
from radiomics_pipeline.study.known.held_out import scan_facts, withheld_rows
from radiomics_pipeline.study.known.learning import learn_known_range
from radiomics_pipeline.tables import read_table

SCANS = TABLES.parent / "scans"
WORK = Path(tempfile.gettempdir()) / "radiomics-known-range"
FOLDS, SMALL, DRAWS, MOST = 5, 50, 5, 0.02


def sources():
    """By name: the files, the roles of their columns, and the ID column."""
    lung, roles, _ = RADIOMIC["lung-six-centres"]
    found = CLINICAL | {name: source for name, source in RADIOMIC.items() if name != "lung-six-centres"}
    found |= {f"lung, {path.name.removesuffix('.csv.gz')}": ([path], roles, None) for path in lung}
    lidc = [SCANS / "lidc-nodules" / name for name in ("manifest.csv", "clinical.csv")]
    demo = [WORK / "demo" / name for name in ("manifest.csv", "clinical.csv")]
    if not demo[1].exists():
        write_synthetic_cohort(WORK / "demo")
    return found | {"lidc-nodules": (lidc, ColumnOptions("malignant"), None), "demo": (demo, ColumnOptions("LN"), None)}


def read_cohort(paths, roles, id_column):
    with Run(1, None) as run:
        tables, request = (
            [read_table(path) for path in paths],
            ExtractionOptions("ct-107" if "manifest" in paths[0].name else None),
        )
        gathered = gather_for_training(tables, request, run=run, id_column=id_column, cache=WORK / "cache")
    return build_cohort(gathered, roles, RECIPE)


def fitted(cohort, rows):
    """The default recipe's blend with its range, without the cross-validation that `train` adds."""
    training = cohort.sample.take(rows)
    fit = fit_recipe(training, RECIPE)
    predictor = Predictor(
        outcome=training.outcome.labels,
        inputs=(*(Input(name=score.name, radiomic=True) for score in fit.rad_scores), *training.inputs),
        limits=fit.limits,
        derived=training.derived,
        rad_scores=tuple(fit.rad_scores),
        models={name: fit.models[name] for name in ("blend", NOMOGRAM)},
        final="blend",
        extraction=cohort.gathered.extraction,
        patients=len(rows),
        events=int(training.outcome.events().sum()),
        trained=datetime.date.today(),
    )
    known = learn_known_range(predictor, training, fit.values(training), scan_facts(cohort, rows))
    return predictor.model_copy(update={"known": known})


def held_out(cohort, trainings):
    """The patients withheld, and those judged, over these training sets."""
    counts = np.zeros(2, int)
    for rows in trainings:
        others = np.setdiff1d(np.arange(len(cohort.ids)), rows)
        found = withheld_rows(fitted(cohort, rows), cohort.sample.take(others), scan_facts(cohort, others))
        counts += len(found), len(others)
    return counts


def training_sets(cohort):
    """The five folds' training sets, and draws of 50 patients with the cohort's share of events."""
    sample, rng = cohort.sample, np.random.default_rng(0)
    folds, events = stratified_folds(sample.outcome.strata(), sample.groups, FOLDS, 0), sample.outcome.events()
    having = round(SMALL * events.mean())
    kinds = [(np.flatnonzero(events), having), (np.flatnonzero(~events), SMALL - having)]
    draws = range(DRAWS if len(sample) > 1.5 * SMALL else 0)
    small = [np.concatenate([rng.choice(rows, count, replace=False) for rows, count in kinds]) for _ in draws]
    return [np.flatnonzero(folds != fold) for fold in range(FOLDS)], small


def share(counts):
    return f"{counts[0] / counts[1]:.1%} ({counts[0]} of {counts[1]:,})" if counts[1] else ""


@threadpool_limits.wrap(limits=1)
def main(only="*"):
    print(f"| Cohort | Withheld, trained on four fifths | Withheld, trained on {SMALL} |\n|---|--:|--:|")
    rows = []
    for name, source in sources().items():
        if fnmatch(name, only):
            cohort = read_cohort(*source)
            rows.append([held_out(cohort, trainings) for trainings in training_sets(cohort)])
            print(f"| {name} | {' | '.join(map(share, rows[-1]))} |", flush=True)
    print(f"| pooled | {' | '.join(map(share, np.sum(rows, axis=0)))} |")
    return int(any(withheld > MOST * judged for row in rows for withheld, judged in row))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
