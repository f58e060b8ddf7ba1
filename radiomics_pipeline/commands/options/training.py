"""The options of `train` and `compare`, and of `inspect`, which takes those that concern the tables."""

# Pydantic gives each instance its own copy of a default list.
# ruff: noqa: RUF012

from typing import Annotated, Any

from pydantic import Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options

_OUTCOME = Field(description="The column to predict.")


class _Study(Options):
    tables: fields.Tables
    outcome: Annotated[str | None, fields.AS_COLUMN_NAME, _OUTCOME, CommandLine("COLUMN")] = None
    output: fields.OutputTable = None
    # In Python, the recipe may also be a dict or a Recipe.
    recipe: Annotated[Any, Field(description="The method."), CommandLine("NAME|FILE", str)] = "default"


class _Scans(Options):
    params: Annotated[
        str | None,
        fields.AS_PATH,
        Field(description=fields.PARAMS_HELP),
        CommandLine("NAME|FILE", otherwise="ct-1130"),
    ] = None
    as_stored: fields.AsStored = False
    engine: fields.Engine = None
    any_units: fields.AnyUnits = False


class _Columns(Options):
    id: fields.Id = None
    missing: fields.Missing = []
    exclude: fields.Exclude = None
    positive: Annotated[
        fields.Names,
        Field(description="The event, unless the outcome is 1/0, yes/no or the like."),
        CommandLine("VALUE"),
    ] = []
    negative: fields.Negative = []
    time: fields.Time = []
    horizon: Annotated[fields.Horizons, CommandLine("N", otherwise="1, 3 and 5 years, if follow-up allows")] = []
    ordered: fields.Ordered = False
    follow_up: fields.FollowUp = []
    radiomics: Annotated[
        fields.Names,
        Field(description="The rad-score's columns."),
        CommandLine("GLOB", otherwise="the image features found"),
    ] = []
    predictors: Annotated[
        fields.Names,
        Field(description="The clinical predictors, and no others; repeatable, globs. Keeps what is left out."),
        CommandLine("COLUMN"),
    ] = []
    ignore: Annotated[
        fields.Names, Field(description="Not a predictor; repeatable, globs."), CommandLine("COLUMN")
    ] = []
    split: Annotated[
        str | None,
        Field(description="Rows marked 'train' train, others test. 'none' trains on everyone."),
        CommandLine("COLUMN"),
    ] = None
    # In Python, the folds may also be a scikit-learn splitter, or pairs of row numbers.
    folds: Annotated[
        Any,
        fields.AS_FOLDS,
        Field(description="Each training patient's fold of cross-validation."),
        CommandLine("COLUMN", str, otherwise="drawn at random"),
    ] = None
    patient: Annotated[str | None, Field(description="Keeps each patient's rows together."), CommandLine("COLUMN")] = (
        None
    )
    site: Annotated[
        str | None,
        Field(description="Each patient's hospital or scanner: results by site, and ComBat."),
        CommandLine("COLUMN"),
    ] = None


# Pydantic lists the fields of the last base first, and the help follows its order.
class InspectOptions(_Columns, _Study):
    """The options of `inspect`."""

    encoding: fields.Encoding = None
    jobs: Annotated[
        int | None,
        Field(description="Has no effect. It lets a call of train be inspected as it stands."),
        CommandLine(hidden=True),
    ] = None


class FittingOptions(_Columns, _Scans, _Study):
    """The options that `train` and `compare` share."""

    outcome: Annotated[str, fields.AS_COLUMN_NAME, _OUTCOME, CommandLine("COLUMN")] = Field()
    output: fields.OutputFolder = None
    final: Annotated[
        str | None,
        Field(description="The model to save for the clinic, such as nomogram."),
        CommandLine("MODEL", otherwise="the recipe's"),
    ] = None
    seed: Annotated[
        int | None, Field(description="In place of the recipe's seed.", ge=0, lt=2**31), CommandLine("N")
    ] = None
    thorough: Annotated[bool, Field(description="Add the recipe's repeats, fine grids and variants.")] = False
    keep_rows: Annotated[
        bool, Field(description="Let model.zip hold training rows, as kNN, SVM and KNN imputation need.")
    ] = False
    encoding: fields.Encoding = None
    cache: fields.Cache = None
    jobs: fields.Jobs = None
    scheduler: fields.Scheduler = None


class TrainOptions(FittingOptions):
    """The options of `train`."""

    permutations: Annotated[
        int | None,
        Field(description="Repeat the recipe on N shuffles of the outcome, for a p value."),
        CommandLine("N"),
    ] = None


class CompareOptions(FittingOptions):
    """The options of `compare`."""

    # In Python, the recipes may also be dicts or Recipes, and may come in a dict by name.
    recipe: Annotated[
        Any,
        fields.AS_RECIPES,
        Field(description="A method to compare; give two or more. The first settles the split and the folds."),
        CommandLine("NAME|FILE", list[str]),
    ] = Field()
    final: Annotated[
        str | None,
        Field(description="The model by which every recipe is judged, such as nomogram."),
        CommandLine("MODEL", otherwise="each recipe's own"),
    ] = None
    keep_rows: Annotated[
        bool, Field(description="Let models hold training rows, as KNN imputation needs, and as train would.")
    ] = False
