"""What perturbations cost, and how their ICC agrees with that between two readers.

python benchmarks/speed/perturbations.py cost FOLDER         (synthetic scans are written there once)
python benchmarks/speed/perturbations.py agreement MANIFEST  (with a Mask2 column)
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score
from synthetic_scans import write_case

from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.manifest import Entry
from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.protocols import ExtractionOptions, perturbations_of
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.stats.screening.agreement import icc
from radiomics_pipeline.tables import read_table

LIMIT = 0.75
RECIPE = Recipe.model_validate({"perturbations": {}, "rad_score": {"icc_above": LIMIT}})
PLAIN = ExtractionOptions().protocol()
PERTURBED = PLAIN.model_copy(update={"perturbations": perturbations_of(RECIPE)})


def seconds(entry, protocol):
    """CPU time, the median of three runs after one that loads the kernels."""
    times = []
    for _ in range(4):
        start = time.process_time()
        [outcome] = measure_entry(entry, protocol, sources_of(protocol))
        times.append(time.process_time() - start)
        assert np.isfinite(outcome.perturbed).all()
    return np.median(times[1:])


def cost(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for slices, thickness in (400, 1), (80, 5):
        entry = Entry("A", *write_case(folder, slices=slices, thickness=thickness, millilitres=30))
        plain, both = seconds(entry, PLAIN), seconds(entry, PERTURBED)
        print(
            f"{slices} x {thickness} mm: plain {plain:.2f} s, with ten perturbations {both:.2f} s; "
            f"the ten cost {both / plain - 1:.1f} plain extractions"
        )


def agreement(manifest):
    table = read_table(manifest)
    with Run(1, None) as workers:
        readers = extract_table(table, PLAIN, run=workers, second_reader=True)
        perturbed = extract_table(table, PERTURBED, run=workers).perturbed
    ids = readers.second_reader.index
    by_readers, by_perturbations = (
        icc(np.stack([frame.loc[ids].to_numpy() for frame in (readers.features, *again)], axis=1))
        for again in ([readers.second_reader], perturbed)
    )
    failed = sum(frame.isna().any(axis=1).sum() for frame in perturbed)
    first, second = by_readers > LIMIT, by_perturbations > LIMIT
    print(f"{len(ids)} patients, {len(first)} features, {failed} perturbations failed")
    print(f"median ICC: readers {np.nanmedian(by_readers):.3f}, perturbations {np.nanmedian(by_perturbations):.3f}")
    print(f"Spearman's rho {spearmanr(by_readers, by_perturbations, nan_policy='omit').statistic:.3f}")
    print(f"same verdict at {LIMIT}: {np.mean(first == second):.1%}, kappa {cohen_kappa_score(first, second):.2f}")
    print(f"kept by both {np.sum(first & second)}, by neither {np.sum(~first & ~second)}")
    print(f"only by readers {np.sum(first & ~second)}, only by perturbations {np.sum(~first & second)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["cost", "agreement"])
    parser.add_argument("path", type=Path)
    arguments = parser.parse_args()
    {"cost": cost, "agreement": agreement}[arguments.what](arguments.path)
