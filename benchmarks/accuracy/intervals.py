"""In synthetic cohorts, how often the cross-validated AUC's interval covers, and the headline claims prediction.

python benchmarks/accuracy/intervals.py                  about ten minutes on one core
python benchmarks/accuracy/intervals.py --cohorts 50 --first-seed 9000 --only 'noise*'
python benchmarks/accuracy/intervals.py --survival --cohorts 40     the C-index, in cross-validation and in the test set
"""

import argparse
from fnmatch import fnmatch
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from radiomics_pipeline import predict, train
from radiomics_pipeline.report.answer import headline
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.stats.survival.concordance import harrell

PATIENTS, NEW_PATIENTS = 120, 2000


class Design(NamedTuple):
    clinical: int
    features: int = 0
    prevalence: float = 0.4
    effect: float = 0  # the standard deviation of the true log-odds
    split: str | None = None
    final: str | None = "blend"


DESIGNS = {
    "noise, 6 columns": Design(6),
    "noise, 3 columns, no test set, `final` chosen": Design(3, prevalence=0.25, split="none", final=None),
    "noise, 4 columns and 200 features": Design(4, 200, prevalence=0.3),
    "noise, 4 columns, three test sets": Design(4, prevalence=0.5, split="set"),
    "weak signal, no test set": Design(6, effect=0.6, split="none"),
    "strong signal": Design(6, effect=1.5),
}


SURVIVAL_DESIGNS = {"noise, 6 columns": Design(6), "signal": Design(6, effect=0.7)}


def cohort(design: Design, patients: int, rng: np.random.Generator) -> pd.DataFrame:
    names = [f"lab{i}" for i in range(design.clinical)] + [f"original_glcm_F{i}" for i in range(design.features)]
    x = rng.normal(size=(patients, len(names)))
    risk = expit(logit(design.prevalence) + design.effect * (x[:, 0] + x[:, 1]) / np.sqrt(2))
    head = pd.DataFrame({"ID": [f"SYNTHETIC{i:04d}" for i in range(patients)], "LN": rng.binomial(1, risk)})
    if design.split == "set":
        head["set"] = np.resize(["train", "A", "train", "B", "train", "C"], patients)
    return head.join(pd.DataFrame(x, columns=names))


def study(design: Design, seed: int) -> dict[str, float]:
    """The truth is 0.5 on noise, and otherwise the saved model's AUC in new patients."""
    rng = np.random.default_rng([seed, design.clinical, design.features])
    recipe = {"extends": "default", "final": design.final, "evaluation": {"bootstraps": 100}}
    results = train(cohort(design, PATIENTS, rng), outcome="LN", recipe=recipe, split=design.split, jobs=1)
    truth = 0.5
    if design.effect:
        new = cohort(design, NEW_PATIENTS, rng)
        truth = auc(new["LN"], predict(results.predictor, new, jobs=1)["risk"]).value
    validated = "model == 'final' and set in ('cv', 'cv-selected')"
    ours = results.metrics.query(f"{validated} and metric == 'auc'").iloc[0]
    risks = results.predictions.query(validated)
    delong = auc(risks["outcome"], risks["risk"])
    return {
        "DeLong's covers": delong.lower <= truth <= delong.upper,
        "ours covers": ours["lower"] <= truth <= ours["upper"],
        "headline claims": any(claim in headline(results) for claim in ("It predicts", "may predict")),
        "ours": ours["upper"] - ours["lower"],
        "DeLong's": delong.upper - delong.lower,
    }


def followed_cohort(design: Design, patients: int, rng: np.random.Generator) -> pd.DataFrame:
    """The effect is on the log hazard. Times are whole months, so they tie, and about 45% are censored."""
    table = cohort(design, patients, rng).drop(columns="LN")
    score = design.effect * (table["lab0"] + table["lab1"]) / np.sqrt(2)
    death, censoring = np.ceil([36 * rng.exponential(np.exp(-score)), rng.uniform(0, 72, patients)])
    return table.assign(months=np.minimum(death, censoring), died=(death <= censoring).astype(int))


def survival_study(design: Design, seed: int) -> dict[str, float]:
    """The truth is 0.5 on noise, and otherwise the saved model's C-index in new patients."""
    rng = np.random.default_rng([seed, design.clinical, design.features])
    recipe = {"extends": "default", "final": design.final, "evaluation": {"bootstraps": 100}}
    results = train(followed_cohort(design, PATIENTS, rng), outcome="died", time="months", recipe=recipe, jobs=1)
    truth = 0.5
    if design.effect:
        new = followed_cohort(design, NEW_PATIENTS, rng)
        score = predict(results.predictor, new, jobs=1)["score"]
        truth = harrell(new["months"].to_numpy(), new["died"].to_numpy(), score.to_numpy()).value
    validated, tested = (row for _, row in results.metrics.query("model == 'final' and metric == 'c_index'").iterrows())
    return {
        "truth": truth,
        "cross-validated": validated["value"],
        "test set": tested["value"],
        "covers, cross-validated": validated["lower"] <= truth <= validated["upper"],
        "covers, test set": tested["lower"] <= truth <= tested["upper"],
        "beats chance": bool(results.predicting),
    }


def print_survival(seeds: range, only: str) -> None:
    print(
        "| design | cohorts | true C | cross-validated | test set | covers, cross-validated | test set | beats chance |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, design in SURVIVAL_DESIGNS.items():
        if fnmatch(name, only):
            means = pd.DataFrame(survival_study(design, seed) for seed in seeds).mean().tolist()
            cells = [*(f"{value:.3f}" for value in means[:3]), *(f"{share:.1%}" for share in means[3:])]
            print(f"| {name} | {len(seeds)} | {' | '.join(cells)} |", flush=True)


@threadpool_limits.wrap(limits=1)
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cohorts", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--survival", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.cohorts)
    if options.survival:
        print_survival(seeds, options.only)
        return
    print("| design | cohorts | DeLong's interval covers | ours covers | width, ours to DeLong's | headline claims |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        if fnmatch(name, options.only):
            delong, ours, claims, our_width, delong_width = pd.DataFrame(study(design, seed) for seed in seeds).mean()
            cells = f"{delong:.1%} | {ours:.1%} | {our_width / delong_width:.2f} | {claims:.1%}"
            print(f"| {name} | {len(seeds)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
