"""The risks that a validation judges, which are those of `predict`."""

from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.outcomes.outcome import Mask
from radiomics_pipeline.predictor import NOMOGRAM, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.apply.predict import UNLIKE_TRAINING, WITHHELD, prepared, read_inputs, score_patients


@dataclass(frozen=True)
class CohortScores:
    """Every row's risks, whether or not it is within the range that the model knows."""

    risks: dict[str, Floats]  # by model, its prediction
    given: dict[str, Floats]  # by input
    featureless: Mask
    unusable: dict[int, str]  # by row, why it has no risk
    outside: dict[int, str]  # by row, why it is far outside the final model's known range
    notes: list[str]


def score_cohort(predictor: Predictor, gathered: JoinedTables, *, need_both: bool) -> CohortScores:
    """Score the final model, and the nomogram if the tables have its inputs. `need_both` refuses tables without."""
    joined, final = gathered.joined, predictor.final
    names, given, notes = [final], read_inputs(predictor, predictor.models[final], joined), []
    try:
        given |= read_inputs(predictor, predictor.models[NOMOGRAM], joined)
        names = list(dict.fromkeys([NOMOGRAM, final]))
    except InputError as error:
        if need_both:
            raise InputError(f"--recalibrate updates the nomogram too, and so needs its inputs. {error}") from None
        notes.append(f"Only the final model was judged, since the nomogram could not be computed: {error}")
    tables = {name: score_patients(predictor, name, gathered, withhold=False, extrapolate=True) for name in names}
    columns = (
        "risk" if predictor.outcome.kind == "binary" else ["score", *(f"risk{s}" for s in predictor.outcome.suffixes)]
    )
    risks = {name: table[columns].to_numpy(float) for name, table in tables.items()}
    unusable = {
        row: table["note"].iloc[row]
        for table in tables.values()
        for row in np.flatnonzero(table["risk"].isna()).tolist()
    }
    values = prepared(predictor, given)
    measured = [n for name in names for n in predictor.models[name].input_names if predictor.by_name[n].radiomic]
    featureless = np.isnan([np.zeros(len(joined.ids)), *(values[name] for name in measured)]).any(axis=0)
    guarded = score_patients(predictor, final, gathered, withhold=False)
    outside = {row: guarded["note"].iloc[row] for row in np.flatnonzero(guarded[WITHHELD] == UNLIKE_TRAINING).tolist()}
    return CohortScores(risks, given, np.asarray(featureless), unusable, outside, notes)
