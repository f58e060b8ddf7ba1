"""The `predict` command."""

import pandas as pd

from radiomics_pipeline.batch.gathering import gather_for_model, join_patients
from radiomics_pipeline.commands.arguments import cache_folder, opened_model, read_tables
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.applying import PredictOptions
from radiomics_pipeline.commands.outputs.input_template import describe_inputs
from radiomics_pipeline.commands.outputs.risk_files import claim_risks, claim_sheets, write_risks
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.predict import score_patients


@command(PredictOptions, positional=("model_file", "tables", "output"))
def predict(options: PredictOptions, run: Run) -> pd.DataFrame:
    """Each patient's risk under a saved model: `ID`, `rad_score`, `risk`, `predicted`, `note` and `model`.

    `tables` are paths or DataFrames with the model's inputs. Scans (a folder, or `Image` and `Mask`) may take the place
    of its features, and are measured as the model's were. Without `tables`, the InputError lists the columns.
    A patient who cannot be scored has an empty risk, and the reason in `note`. `sheets` names a folder for one PDF
    page a patient.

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
        raise InputError(
            f"To predict {predictor.outcome.name} = {predictor.outcome.positive}, give a table with one row for each "
            f"patient and these columns:\n{describe_inputs(predictor, options.model)}",
            option="tables",
        )
    if output is not None:
        claim_risks(output, tables if isinstance(options.model_file, Predictor) else [options.model_file, *tables])
    run.begin("Reading tables")
    read = read_tables(
        tables,
        options.id,
        encoding=options.encoding,
        missing=options.missing,
        predictor=predictor,
        repeats=predictor.average_repeats,
    )
    if options.sheets is not None:
        claim_sheets(options.sheets, join_patients(read, options.id, repeats=predictor.average_repeats).ids)
    cache = cache_folder(options.cache, None if output is None else output.parent)
    gathered = gather_for_model(
        read, predictor, run=run, id_column=options.id, cache=cache, any_units=options.any_units
    )
    run.begin("Scoring")
    risks = score_patients(predictor, options.model, gathered, extrapolate=options.extrapolate)
    failed = risks[risks["risk"].isna()]
    run.emit_failures(dict(zip(failed["ID"], failed["note"], strict=True)))
    write_risks(risks, output, options.sheets, predictor, gathered, run)
    return risks
