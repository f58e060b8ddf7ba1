"""What a study keeps in memory, so that any of its models can score patients afterwards."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.study.cohort import Cohort, head_count


@dataclass(frozen=True)
class FittedStudy:
    """Every compared model, and the patients. Nothing here is written to a file."""

    fit: Fit
    predictor: Predictor  # unlike the saved one, it holds every model and every input
    sample: Sample  # every patient
    ids: list[str]
    train: Rows
    tests: Mapping[str, Rows]


def whole_predictor(fit: Fit, cohort: Cohort, train: Rows, final: str, cutoffs: Mapping[str, float]) -> Predictor:
    """Return a predictor of all the fit's models. It is not validated for saving, which some learners do not allow."""
    sample = cohort.sample
    # Where a declared code is an ordinary value of a column, the range says so, as it did when the cohort was read.
    inputs = [item if item.radiomic else item.ranging_over(sample.values[item.name]) for item in sample.inputs]
    places = {column: place for place, column in enumerate(cohort.gathered.joined.columns)}
    inputs.sort(key=lambda item: places.get(item.name, len(places)))
    patients, events = head_count(sample.outcome.take(train), sample.groups[train])
    return Predictor.model_construct(
        outcome=sample.outcome.labels,
        inputs=(*inputs, *(Input(name=score.name, radiomic=True) for score in fit.rad_scores)),
        missing=cohort.missing,
        limits=fit.limits,
        imputer=fit.imputer,
        harmoniser=fit.harmoniser,
        derived=sample.derived,
        rad_scores=tuple(fit.rad_scores),
        models={
            name: model.model_copy(update={"cutoff": cutoffs[name]}) if name in cutoffs else model
            for name, model in fit.models.items()
        },
        final=final,
        patients=patients,
        events=events,
        trained=datetime.date.today(),
    )
