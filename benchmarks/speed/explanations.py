"""Time the Shapley values of a 13-input stack of six learners for 84 synthetic patients, beside KernelSHAP.

python benchmarks/speed/explanations.py               several minutes; needs the shap library
python benchmarks/speed/explanations.py --rival 6     KernelSHAP on 6 of the patients, its time scaled to 84
"""

import argparse
import time

import numpy as np
import shap
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from radiomics_pipeline.explain import explain_model, summarise
from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.learners.combining import recalibrate, ridge_stack
from radiomics_pipeline.learn.learners.learner import Training, fit_learner
from radiomics_pipeline.predictor import Coding, Model
from radiomics_pipeline.recipe.learner_registry import LEARNERS

MEMBERS = ("random-forest", "gbdt", "xgboost", "lightgbm", "adaboost", "catboost")
# The background's twelve groups are then equal, so that KernelSHAP needs no weights.
INPUTS, TRAINING, EXPLAINED = 13, 192, 84
NAMES = [f"x{k}" for k in range(INPUTS)]


def fit_stack(x, y):
    """The saved part, and the same stack's risks as the learners' own libraries compute them."""
    folds = stratified_folds(y, np.arange(len(y)), 3, 0)
    trained, members, corrected = {}, {}, []

    def fit(name, rows):
        return fit_learner(LEARNERS[name], Training(x[rows], y[rows], np.zeros(INPUTS, bool), 0), {})

    for name in MEMBERS:
        risks = np.empty(len(y))
        for fold in range(3):
            risks[folds == fold] = fit(name, folds != fold).score(x[folds == fold])
        trained[name] = fit(name, slice(None))
        members[name] = recalibrate(trained[name].checked_export(x), risks, y)
        corrected.append(members[name].corrected(risks))
    stack = ridge_stack(members, np.column_stack(corrected), y)

    def native(rows):
        risks = [members[name].corrected(trained[name].score(rows)) for name in MEMBERS]
        return expit(stack.score_from(risks))

    return stack, native


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def columns(x):
    return dict(zip(NAMES, x.T, strict=True))


def main(rival_patients):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(TRAINING + EXPLAINED, INPUTS))
    y = rng.binomial(1, expit(x[:, :5] @ [1.2, 0.8, -0.6, 0.5, 0.4] + x[:, 0] * x[:, 1])).astype(float)
    stack, native = fit_stack(x[:TRAINING], y[:TRAINING])
    model, patients = Model(codings=[Coding(input=name, fill=0) for name in NAMES], part=stack), x[TRAINING:]
    background = summarise([model], [], columns(x[:TRAINING]), np.arange(TRAINING))
    _, loading = timed(lambda: explain_model(model, background, columns(patients[:1]), 1))
    found, ours = timed(lambda: explain_model(model, background, columns(patients), EXPLAINED))
    print(f"Ours: {ours:.2f} s of CPU, exact: {found.exact}; the first call, with its kernels, {loading:.2f} s")

    rows = np.column_stack(list(background.values.values()))
    for title, risk in (("the learners' own libraries", native), ("the saved model", stack.risk)):
        explainer = shap.KernelExplainer(lambda rows, risk=risk: logit(risk(rows)), rows)
        values, seconds = timed(lambda e=explainer: e.shap_values(patients[:rival_patients], l1_reg=False, silent=True))
        theirs, error = seconds * EXPLAINED / rival_patients, np.abs(values - found.shapley[:rival_patients]).max()
        print(f"KernelSHAP through {title}: {theirs:.1f} s, {theirs / ours:.1f}x; largest error {error:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rival", type=int, default=EXPLAINED, help="patients that KernelSHAP explains")
    with threadpool_limits(1):
        main(parser.parse_args().rival)
