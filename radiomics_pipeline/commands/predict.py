"""The `predict` command."""

import pandas as pd

from radiomics_pipeline.batch.gathering import join_patients
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.commands.arguments import cache_folder, opened_model
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.new_patients import measure_new_patients, read_new_patients
from radiomics_pipeline.commands.options.applying import PredictOptions
from radiomics_pipeline.commands.outputs.input_template import describe_inputs
from radiomics_pipeline.commands.outputs.risk_files import (
    claim_quality_page,
    claim_risks,
    claim_sheets,
    quality_page,
    write_risks,
)
from radiomics_pipeline.outcomes.endpoint_words import column_legend
from radiomics_pipeline.predictor import FINAL, Predictor
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.predict import WITHHELD, score_patients, scores_taken, serving_model, stand_in_note
from radiomics_pipeline.study.apply.scan_scores import handover_note, holds_scans_alone, score_scans


@command(PredictOptions, positional=("model_file", "tables", "output"))
def predict(options: PredictOptions, run: Run) -> pd.DataFrame:
    """Each patient's risk under a saved model: `ID`, `rad_score`, `risk`, `predicted`, `note`, `model` and more.

    `tables` are paths or DataFrames with the model's inputs. Scans (a folder, or `Image` and `Mask`) may take the place
    of its features, and are measured as the model's were. Without `tables`, the InputError lists the columns.
    `risk_lower` and `risk_upper` are the 95% interval, where the model allows one. A patient who cannot be scored has
    an empty risk, the reason in `note`, and its kind in `withheld`. Scans without any clinical column give their
    scores alone. `sheets` names a folder for one PDF page a patient.

    Survival adds `score` and each horizon's risk of the event, such as `risk_36`; `predicted` is 1 for the high-risk
    group. Ordered levels add `score` and, for "N2 or more", `risk_N2`; `predicted` is the most probable level.
    `risk` and its interval are those of the first horizon, or of reaching the second level.

    >>> import numpy as np, pandas as pd
    >>> from radiomics_pipeline import train
    >>> rng = np.random.default_rng(0)
    >>> size = rng.integers(10, 70, 80)
    >>> patients = pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)})
    >>> model = train(patients, outcome="LN", split="none", jobs=1).predictor
    >>> risks = predict(model, pd.DataFrame({"ID": ["small", "large"], "Size": [15, 65]}))
    >>> risks[["ID", "predicted"]].to_numpy().tolist()
    [['small', 0], ['large', 1]]
    """
    predictor, tables, output = opened_model(options.model_file), options.tables, options.output
    with at_fault("model"):
        predictor.model(options.model)
    if tables is None:
        outcome = predictor.outcome
        raise InputError(
            f"To predict {outcome.name}{'' if outcome.levels else f' = {outcome.positive}'}, "
            "give a table with one row for each "
            f"patient and these columns:\n{describe_inputs(predictor, options.model)}",
            option="tables",
        )
    inputs = tables if isinstance(options.model_file, Predictor) else [options.model_file, *tables]
    if output is not None:
        claim_risks(output, inputs)
    run.begin("Reading tables")
    # An ID that stands twice must not hide the column of the IDs.
    patients = read_new_patients(options, predictor, repeats=True)
    if output is not None and predictor.extraction is not None and any(map(is_manifest, patients.tables)):
        claim_quality_page(output, inputs)
    if options.sheets is not None:
        claim_sheets(options.sheets, join_patients(patients.tables, options.id, repeats=predictor.average_repeats).ids)
    cache = cache_folder(options.cache, None if output is None else output.parent)
    gathered = measure_new_patients(patients, options, predictor, run, cache)
    run.begin("Scoring")
    name = serving_model(predictor, options.model, gathered.joined)
    if holds_scans_alone(predictor, name, gathered.joined):
        if options.sheets is not None:
            raise InputError(
                "A sheet shows a risk, and these tables have none of the model's clinical columns. "
                "Add those, or leave out --sheets to get the scores alone.",
                option="sheets",
            )
        risks = score_scans(predictor, name, gathered, extrapolate=options.extrapolate)
        risks.attrs.update(scores=scores_taken(predictor, name), remark=handover_note(predictor, name))
    else:
        risks = score_patients(predictor, options.model, gathered, extrapolate=options.extrapolate)
        if legend := column_legend(predictor, name):
            risks.attrs["legend"] = legend
        if options.model == FINAL and name != predictor.final:
            risks.attrs["remark"] = stand_in_note(predictor)
    failed = risks[risks[WITHHELD] != ""]
    run.emit_failures(dict(zip(failed["ID"], failed["note"], strict=True)))
    write_risks(risks, output, options.sheets, predictor, gathered, run)
    if output is not None and gathered.extractions:
        risks.attrs["quality_page"] = str(quality_page(output))
    return risks
