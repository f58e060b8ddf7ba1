"""Any compared model's Shapley values, in the form that the shap library plots."""

from typing import TYPE_CHECKING

import numpy as np

from radiomics_pipeline.cohort.patients import TRAIN
from radiomics_pipeline.explain import explain_model, summarise
from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import FINAL, Predictor
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.estimators.fitted import FittedStudy

if TYPE_CHECKING:
    import shap


def background_of(name: str, fit: Fit, training: Sample, saved: Predictor | None = None) -> Background | None:
    """What a model's patients are compared with: the file's own summary, if it is saved. None if it has no inputs."""
    if not fit.models[name].codings:
        return None
    if saved and name in saved.models:
        return saved.background
    return summarise([fit.models[name]], training.inputs, fit.values(training), training.groups)


def shap_explanation(fitted: FittedStudy | None, saved: Predictor, name: str, within: str | None) -> shap.Explanation:
    """Explain every patient of one set, by default the first test set, against the run's own background."""
    import shap

    if fitted is None:
        raise InputError("A validation keeps no patients to explain. Ask the results of `train` for the explanation.")
    fit, sets = fitted.fit, {**fitted.tests, TRAIN: fitted.train}
    name, within = saved.final if name == FINAL else name, next(iter(sets)) if within is None else within
    if name not in fit.models:
        raise InputError(f'There is no model "{name}". Choose one of {", ".join([FINAL, *fit.models])}.')
    if within not in sets:
        raise InputError(f'There is no set "{within}". Choose one of {", ".join(sets)}.')
    if not (background := background_of(name, fit, fitted.sample.take(fitted.train), saved)):
        raise InputError(f'"{name}" kept no input or had too few patients, so there is nothing to explain.')
    rows = sets[within]
    found = explain_model(fit.models[name], background, fit.values(fitted.sample.take(rows)), len(rows))
    displayed = found.values.astype(object)
    for column, item in enumerate(map(fitted.predictor.by_name.__getitem__, found.inputs)):
        if item.levels:
            displayed[:, column] = [
                "missing" if np.isnan(at) else item.levels[int(at)] for at in found.values[:, column]
            ]
    return shap.Explanation(
        values=found.shapley,
        base_values=np.full(len(rows), found.base),
        data=found.values,
        display_data=displayed,
        feature_names=list(found.inputs),
        instance_names=[fitted.ids[row] for row in rows],
    )
