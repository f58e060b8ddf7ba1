"""In synthetic cohorts, how often a patient's 95% interval covers the true risk, and what a second region is worth.

python benchmarks/accuracy/risk_intervals.py                 about two minutes on one core
python benchmarks/accuracy/risk_intervals.py --cohorts 20
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from radiomics_pipeline.learn.blend import fit_blend
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.steps.radscore import with_scores
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.stats.regression.logistic import fit_logistic

NEW_PATIENTS, FEATURES = 4000, 60
EFFECTS = np.array([0.8, -0.5, 0.3])
STAGE_EFFECTS = np.array([-0.5, -0.3, 0.3, 0.5])


class Design(NamedTuple):
    patients: int = 200
    labs: int = 4  # the first three bear on the outcome
    stage: bool = False
    rows: int = 1  # of each patient, with one outcome and nearly the same values
    regions: tuple[float, ...] = ()  # the effect of what each region's features measure


COVERAGE = {
    "4 tests": Design(),
    "4 tests, 80 patients": Design(80),
    "4 tests and a stage": Design(stage=True),
    "4 tests, three rows a patient": Design(rows=3),
    "30 tests": Design(labs=30),
    "4 tests and an imaging score": Design(regions=(1,)),
}
REGIONS = {"useless": (1, 0), "as useful as the first": (1, 1), "three useless ones": (1, 0, 0, 0)}


def cohort(design: Design, patients: int, rng: np.random.Generator) -> tuple[Sample, np.ndarray]:
    """The patients, and each row's true risk."""
    x = rng.normal(size=(patients, design.labs))
    log_odds = -0.5 + x[:, :3] @ EFFECTS[: design.labs]
    inputs = [Input(name=f"lab{at}") for at in range(design.labs)]
    if design.stage:
        stage = rng.integers(4, size=patients)
        x, log_odds = np.column_stack([x, stage]), log_odds + STAGE_EFFECTS[stage]
        inputs.append(Input(name="cT", kind="ordered", levels=("T1", "T2", "T3", "T4")))
    for region, effect in enumerate(design.regions):
        factors = rng.normal(size=(patients, 10))
        x = np.hstack([x, factors[:, np.arange(FEATURES) % 10] + rng.normal(size=(patients, FEATURES))])
        log_odds = log_odds + effect * factors[:, 0]
        inputs += [Input(name=f"r{region}f{at}", radiomic=True, region=f"r{region}") for at in range(FEATURES)]
    sample = Sample(tuple(inputs), x, Binary(rng.binomial(1, expit(log_odds)).astype(float)), np.arange(patients))
    return sample, expit(log_odds)


def coverage(design: Design, seed: int) -> list[float]:
    """For the blend and the nomogram: how often each kind of truth is covered, and the intervals' median width."""
    rng = np.random.default_rng(seed)
    training = cohort(design, design.patients, rng)[0].take(np.repeat(np.arange(design.patients), design.rows))
    if design.rows > 1:
        training.x[:] += 0.1 * rng.normal(size=training.x.shape)
    new, truth = cohort(design, NEW_PATIENTS, rng)
    fit = fit_recipe(training, Recipe(seed=seed, blend=BlendSettings()))
    values, found = fit.values(new), []
    for model in (fit.models["blend"], fit.regressions["nomogram"].with_covariance(training.groups)):
        lower, upper = model.risk_interval(values, len(new))
        # The risk among patients who share the model's inputs is what the same regression gives in a huge cohort.
        x = design_matrix(model.codings, values, len(new))
        limit = fit_logistic(np.vstack([x, x, x]), rng.binomial(1, np.tile(truth, 3)))
        alike = expit(limit.intercept + x @ limit.coefficients)
        found += [np.mean((lower <= risk) & (risk <= upper)) for risk in (alike, truth)] + [np.median(upper - lower)]
    return found


def region_aucs(effects: tuple[float, ...], seed: int) -> list[float]:
    """The blend's AUC in new patients: on the first region, on all features as one region, and by region."""
    rng, design = np.random.default_rng(seed), Design(labs=0, regions=effects)
    training, new = cohort(design, design.patients, rng)[0], cohort(design, NEW_PATIENTS, rng)[0]
    merged = tuple(item.model_copy(update={"region": ""}) for item in training.inputs)
    found = []
    for inputs in (training.inputs[:FEATURES], merged, training.inputs):
        sample = Sample(inputs, training.x[:, : len(inputs)], training.outcome, training.groups)
        blend = fit_blend(sample, [], BlendSettings(), seed=seed)
        found.append(auc(new.outcome.y, blend.model.risk(with_scores(blend.scores, new.values), len(new))).value)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    seeds = range(parser.parse_args().cohorts)
    print("| Cohort | Blend, like patients | own risk | width | Nomogram, like patients | own risk | width |")
    for name, design in COVERAGE.items():
        means = np.mean([coverage(design, seed) for seed in seeds], axis=0)
        print(f"| {name} | {' | '.join(f'{mean:.0%}' for mean in means)} |", flush=True)
    print("\n| Further region | First region alone | One score for all | One for each |")
    for name, effects in REGIONS.items():
        means = np.mean([region_aucs(effects, seed) for seed in seeds], axis=0)
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
