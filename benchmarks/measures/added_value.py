"""What each further way to measure adds on the LIDC nodules, as cross-validated AUC for malignancy.

python benchmarks/measures/added_value.py [DEEP_FEATURES.csv]      a few minutes; needs ../shared and the extra `deep`

The table of `extract --deep` may be given, to spare running the network again.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

import radiomics_pipeline
from radiomics_pipeline import extract
from radiomics_pipeline.learn.blend import fit_blend
from radiomics_pipeline.learn.coding import continuous_coding
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.limits import learn_limits, within_limits
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.regions import by_origin, fit_region_score
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.origins import guess_origins
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.report.score_words import score_label
from radiomics_pipeline.stats.metrics.significance import corrected_t_test

ROOT = Path(radiomics_pipeline.__file__).resolve().parents[1]
LIDC = ROOT.parent / "shared/data/scans/lidc-nodules"
WORK = Path(tempfile.gettempdir()) / "radiomics-added-value"
FOLDS, REPEATS, SEED = 5, 2, 0
TUMOUR, VOLUME = "tumour", "volume"


def measured(deep_table):
    """Every feature of every nodule, by ID. The outer rims keep air, of which a lung mostly consists."""
    WORK.mkdir(exist_ok=True)
    scans = pd.read_csv(LIDC / "manifest.csv")[["ID", "Image", "Mask"]]
    scans = scans.assign(**{name: [str(LIDC / path) for path in scans[name]] for name in ("Image", "Mask")})

    def features(params="ct-107", **options):
        found = extract(scans, params=params, cache=WORK / "cache", jobs=1, **options)
        return found.features.set_index("ID").drop(columns=["Image", "Mask"], errors="ignore")

    table = features(rim=[3, 5, -2], rim_range=(-1000, 300), largest_slice=True, habitats=3)
    deep = pd.read_csv(deep_table, index_col="ID") if deep_table else features(deep="timm/resnet18.a1_in1k")
    parameters = yaml.safe_load(next(ROOT.rglob("params/ct-107.yaml")).read_text())
    (WORK / "lbp.yaml").write_text(yaml.safe_dump(parameters | {"imageType": {"LBP2D": {}, "LBP3D": {}}}))
    return table.join([deep.filter(regex="^deep_"), features(WORK / "lbp.yaml").filter(regex="^lbp")], how="inner")


def as_sample(table):
    """The patterns get a score of their own here, where a study would count them among the tumour's features."""
    origins = guess_origins(list(table))
    origins |= {name: origins[name]._replace(source="LBP") for name in table if name.startswith("lbp")}
    inputs = [Input(name=VOLUME), *(Input(name=name, radiomic=True, **origins[name]._asdict()) for name in table)]
    outcome = pd.read_csv(LIDC / "clinical.csv", index_col="ID")["malignant"][table.index]
    x = np.column_stack([table["original_shape_VoxelVolume"], table])
    return Sample(tuple(inputs), x, Binary(outcome.to_numpy(float)), np.arange(len(table)))


def fold_aucs(training, held):
    """By the titles of its inputs, the AUC of each blend in the held-out nodules."""
    limits = learn_limits(training)
    training, groups = within_limits(training, limits), by_origin(training.inputs[1:])
    regions = [fit_region_score(group, (), training, training.values, Recipe()) for group in groups]
    volume = continuous_coding(VOLUME, training.values[VOLUME], logarithmic=True)
    choices = [{VOLUME}, *({group.title, other} for group in groups for other in (group.title, TUMOUR, VOLUME))]
    aucs = {}
    for titles in set(map(frozenset, choices)):
        left_out = frozenset(name for group in groups if group.title not in titles for name in group.features)
        clinical = [volume] if VOLUME in titles else []
        blend = fit_blend(replace(training, auxiliary=left_out), clinical, BlendSettings(), seed=SEED, regions=regions)
        risk = blend.model.risk(prepare(held.values, limits, None, None, (), blend.scores), len(held))
        aucs[titles] = held.outcome.concordance(risk).value
    return aucs


def main(deep_table=None):
    table = measured(deep_table)
    sample = as_sample(table)
    plans = [stratified_folds(sample.outcome.strata(), sample.groups, FOLDS, SEED + at) for at in range(REPEATS)]
    folds = [fold_aucs(sample.take(of != k), sample.take(of == k)) for of in plans for k in range(FOLDS)]

    def aucs(*titles):
        return np.array([fold[frozenset(titles)] for fold in folds])

    def together(title, base):
        if title == base:
            return ""
        gain, lower, upper = corrected_t_test(aucs(title, base) - aucs(base), folds=FOLDS).difference
        return f"{aucs(title, base).mean():.3f}, {gain:+z.3f} ({lower:+z.3f} to {upper:+z.3f})"

    print(f"{len(sample)} nodules, {sample.outcome.events().sum()} malignant. Volume: {aucs(VOLUME).mean():.3f}")
    print(f"With an empty habitat: {table.filter(regex='^habitat').isna().any(axis=1).sum()}\n")
    print("| features | alone | with the tumour's features, and the gain | with volume, and the gain |")
    print("|---|--:|--:|--:|")
    for title in (group.title for group in by_origin(sample.inputs[1:])):
        cells = [score_label(title), f"{aucs(title).mean():.3f}", together(title, TUMOUR), together(title, VOLUME)]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
