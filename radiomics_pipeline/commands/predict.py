"""The `predict` command."""

from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.gathering import gather_for_model, join_patients
from radiomics_pipeline.commands.arguments import (
    Names,
    PathLike,
    Tables,
    cache_folder,
    listed_names,
    listed_tables,
    opened_model,
    read_tables,
)
from radiomics_pipeline.commands.outputs.input_template import describe_inputs
from radiomics_pipeline.commands.outputs.risk_files import claim_risks, claim_sheets, write_risks
from radiomics_pipeline.predictor import FINAL, Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.predict import score_patients


def predict(
    model_file: PathLike | Predictor,
    tables: Tables | None = None,
    output: PathLike | None = None,
    *,
    model: str = FINAL,
    sheets: PathLike | None = None,
    id: str | None = None,
    missing: Names = None,
    encoding: str | None = None,
    any_units: bool = False,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Each patient's risk under a saved model: `ID`, `rad_score`, `risk`, `predicted`, `note` and `model`.

    `tables` are paths or DataFrames with the model's inputs. Scans (a folder, or `Image` and `Mask`) may take the place
    of its features, and are measured as the model's were. Without `tables`, the InputError lists the columns.
    A patient who cannot be scored has an empty risk, and the reason in `note`. `sheets` names a folder for one PDF
    page a patient.
    """
    predictor = opened_model(model_file)
    if tables is None:
        raise InputError(
            f"To predict {predictor.outcome.name} = {predictor.outcome.positive}, give a table with one row for each "
            f"patient and these columns:\n{describe_inputs(predictor, model)}"
        )
    sources = listed_tables(tables)
    if output is not None:
        claim_risks(Path(output), sources if isinstance(model_file, Predictor) else [model_file, *sources])
    predictor.model(model)
    read = read_tables(
        sources,
        id,
        encoding=encoding,
        missing=listed_names(missing),
        predictor=predictor,
        repeats=predictor.average_repeats,
    )
    if sheets is not None:
        claim_sheets(Path(sheets), join_patients(read, id, repeats=predictor.average_repeats).ids)
    folder = cache_folder(cache, None if output is None else Path(output).parent)
    with Run(jobs, scheduler) as run:
        gathered = gather_for_model(read, predictor, run=run, id_column=id, cache=folder, any_units=any_units)
        risks = score_patients(predictor, model, gathered)
        write_risks(risks, output, sheets, predictor, gathered, run)
    return risks
