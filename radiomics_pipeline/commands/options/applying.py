"""The options of `predict` and `validate`, which apply a saved model."""

# Pydantic gives each instance its own copy of a default list.
# ruff: noqa: RUF012

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options

Extrapolate = Annotated[bool, Field(description="Also score patients who are unlike any in training.")]
Deep = Annotated[
    str | None,
    fields.AS_PATH,
    Field(description="The folder of the network behind the model's deep features."),
    CommandLine("FOLDER", otherwise="where it was last found, or the hub"),
]


class PredictOptions(Options):
    """The options of `predict`."""

    model_file: fields.ModelFile
    tables: Annotated[
        list[Any] | None,
        fields.AS_TABLES,
        Field(description=f"{fields.TABLES_HELP} With none, lists the columns needed."),
        CommandLine("TABLE...", list[Path] | None, argument=True),
    ] = None
    output: fields.OutputTable = None
    model: Annotated[str, Field(description="final or nomogram."), CommandLine("NAME")] = "final"
    sheets: Annotated[
        Path | None, fields.AS_PATH, Field(description="Also write a PDF page for each patient."), CommandLine("DIR")
    ] = None
    id: fields.Id = None
    missing: fields.Missing = []
    extrapolate: Extrapolate = False
    label: fields.Label = None
    any_units: fields.AnyUnits = False
    deep: Deep = None
    encoding: fields.Encoding = None
    cache: fields.Cache = None
    jobs: fields.Jobs = None
    scheduler: fields.Scheduler = None


class ValidateOptions(Options):
    """The options of `validate`."""

    model_file: fields.ModelFile
    tables: fields.Tables
    outcome: Annotated[
        str, fields.AS_COLUMN_NAME, Field(description="The column of the true outcomes."), CommandLine("COLUMN")
    ]
    output: fields.OutputFolder = None
    id: fields.Id = None
    missing: fields.Missing = []
    exclude: fields.Exclude = None
    positive: Annotated[
        fields.Names,
        Field(description="The event."),
        CommandLine("VALUE", otherwise="as in training, if that is clear"),
    ] = []
    negative: fields.Negative = []
    time: Annotated[fields.Time, CommandLine("COLUMN", otherwise="as in training")] = []
    horizon: Annotated[fields.Horizons, CommandLine("N", otherwise="as in training")] = []
    ordered: fields.Ordered = False
    follow_up: fields.FollowUp = []
    patient: Annotated[str | None, Field(description="Marks the rows of one patient."), CommandLine("COLUMN")] = None
    subgroup: Annotated[
        fields.Names, Field(description="Results for each of its levels; repeatable."), CommandLine("COLUMN")
    ] = []
    recalibrate: Annotated[bool, Field(description="Also write the model with its slope and baseline fitted here.")] = (
        False
    )
    extrapolate: Extrapolate = False
    label: fields.Label = None
    any_units: fields.AnyUnits = False
    deep: Deep = None
    encoding: fields.Encoding = None
    cache: fields.Cache = None
    jobs: fields.Jobs = None
    scheduler: fields.Scheduler = None
