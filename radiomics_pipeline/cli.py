"""Arguments in, one command, messages out."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import radiomics_pipeline
from radiomics_pipeline.runtime.console import respell_standard_streams
from radiomics_pipeline.runtime.errors import InputError

if TYPE_CHECKING:
    from radiomics_pipeline.study.results import Results

SOME_CASES_FAILED = 1
NOTHING_DONE = 2
_CASES_SHOWN = 10

app = typer.Typer(
    help="From CT scans, tumour masks and blood tests to a validated prediction model.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_TABLES_HELP = "Clinical values, features, manifests or folders of scans, joined on their IDs."
_OUTPUT_TABLE = Option("--output", "-o", metavar="FILE", help="The CSV file to write.")
Tables = Annotated[list[Path], Argument(metavar="TABLE...", help=_TABLES_HELP)]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
OutputTable = Annotated[Path, _OUTPUT_TABLE]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Local workers.  [default: every usable core]")]
Id = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="Identifies the rows.  [default: ID, PatientID or the like]")
]
Missing = Annotated[
    list[str] | None, Option(metavar="VALUE", help="A code that means unknown, such as 999 or Size=999; repeatable.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, in place of local workers.")]
Cache = Annotated[
    Path | None, Option(metavar="DIR", help="Finished cases.  [default: .radiomics-cache in the output's folder]")
]
AsStored = Annotated[
    bool, Option("--as-stored", help="Keep each file's own axes and number type, as PyRadiomics does.")
]
Engine = Annotated[str | None, Option(metavar="NAME", help="builtin or pyradiomics.  [default: builtin]")]
AnyUnits = Annotated[bool, Option("--any-units", help="Accept scans that are not in Hounsfield units.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of text tables, if they are misread: gbk, shift_jis...")]
RecipeName = Annotated[str, Option(metavar="NAME|FILE", help="The method.")]
Positive = Annotated[
    list[str] | None, Option(metavar="VALUE", help="The event, unless the outcome is 1/0, yes/no or the like.")
]
Negative = Annotated[
    list[str] | None, Option(metavar="VALUE", help="With over two outcome values, each that is no event.")
]
Radiomics = Annotated[
    list[str] | None, Option(metavar="GLOB", help="The rad-score's columns.  [default: the image features found]")
]
Predictors = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="The clinical predictors, and no others; repeatable, globs. Keeps what is left out."),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Not a predictor; repeatable, globs.")]
Split = Annotated[
    str | None, Option(metavar="COLUMN", help="Rows marked 'train' train, others test. 'none' trains on everyone.")
]
Patient = Annotated[str | None, Option(metavar="COLUMN", help="Keeps each patient's rows together.")]
Site = Annotated[
    str | None, Option(metavar="COLUMN", help="Each patient's hospital or scanner: results by site, and ComBat.")
]
_PARAMS_HELP = "An extraction preset, or a PyRadiomics parameter file."


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("radiomics-pipeline"))
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


@app.command()
def demo(output: OutputFolder = Path("radiomics-demo")) -> None:
    """Run the whole pipeline on a synthetic cohort."""
    _summarise(radiomics_pipeline.demo(output), output)


@app.command()
def extract(
    manifest: Annotated[
        Path,
        Argument(metavar="MANIFEST|FOLDER", help="A table with the columns ID, Image and Mask, or a folder of scans."),
    ],
    output: OutputTable,
    params: Annotated[str, Option(metavar="NAME|FILE", help=_PARAMS_HELP)] = "ct-1130",
    id: Id = None,
    label: Annotated[
        str | None, Option(metavar="NAME", help="The structure to measure, such as GTV or 1, where no Label says.")
    ] = None,
    as_stored: AsStored = False,
    engine: Engine = None,
    any_units: AnyUnits = False,
    rim: Annotated[float | None, Option(metavar="MM", help="Also measure a rim this wide around each mask.")] = None,
    rim_range: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="The HU that the rim keeps.  [default: -190 300]")
    ] = None,
    encoding: Encoding = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the radiomic features of every scan."""
    result = radiomics_pipeline.extract(
        manifest,
        output,
        params=params,
        id=id,
        label=label,
        as_stored=as_stored,
        engine=engine,
        any_units=any_units,
        rim=rim,
        rim_range=rim_range,
        encoding=encoding,
        cache=cache,
        jobs=jobs,
        scheduler=scheduler,
    )
    done = len(result.features)
    typer.echo(f"Measured {done} of {done + len(result.problems)} cases: {output}")
    for note in result.notes:
        typer.echo(note)
    if manifest.is_dir():
        typer.echo(f"Check the pairing, and that no ID is a patient's name: {output.with_suffix('.manifest.csv')}")
    typer.echo(f"Check the masks: {output.with_suffix('.qc.html')}")
    _report_problems(result.problems | result.second_reader_problems, any_done=done > 0)


@app.command()
def inspect(
    tables: Tables,
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    output: Annotated[Path | None, _OUTPUT_TABLE] = None,
    recipe: RecipeName = "default",
    id: Id = None,
    missing: Missing = None,
    positive: Positive = None,
    negative: Negative = None,
    radiomics: Radiomics = None,
    predictors: Predictors = None,
    ignore: Ignore = None,
    split: Split = None,
    patient: Patient = None,
    site: Site = None,
    encoding: Encoding = None,
    jobs: Annotated[int | None, Option(hidden=True)] = None,  # so that a call of train can be inspected as it stands
) -> None:
    """Show what train would do with each column, and with whom. Fits nothing."""
    columns = radiomics_pipeline.inspect(
        tables,
        outcome=outcome,
        output=output,
        recipe=recipe,
        id=id,
        missing=missing,
        positive=positive,
        negative=negative,
        radiomics=radiomics,
        predictors=predictors,
        ignore=ignore,
        split=split,
        patient=patient,
        site=site,
        encoding=encoding,
    )
    from radiomics_pipeline.cohort.terminal import column_lines

    typer.echo("\n".join([*column_lines(columns), "", *columns.attrs["notes"]]))
    for refusal in columns.attrs["refusals"]:
        typer.echo(f"train would stop: {refusal}", err=True)
    if columns.attrs["refusals"]:
        raise typer.Exit(SOME_CASES_FAILED)


@app.command()
def train(
    tables: Tables,
    outcome: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    output: OutputFolder,
    recipe: RecipeName = "default",
    params: Annotated[str | None, Option(metavar="NAME|FILE", help=f"{_PARAMS_HELP}  [default: ct-1130]")] = None,
    as_stored: AsStored = False,
    engine: Engine = None,
    any_units: AnyUnits = False,
    id: Id = None,
    missing: Missing = None,
    positive: Positive = None,
    negative: Negative = None,
    radiomics: Radiomics = None,
    predictors: Predictors = None,
    ignore: Ignore = None,
    split: Split = None,
    patient: Patient = None,
    site: Site = None,
    permutations: Annotated[
        int | None, Option(metavar="N", help="Repeat the recipe on N shuffles of the outcome, for a p value.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="In place of the recipe's seed.")] = None,
    thorough: Annotated[bool, Option("--thorough", help="Add the recipe's repeats, fine grids and variants.")] = False,
    keep_rows: Annotated[
        bool, Option("--keep-rows", help="Let model.zip hold training rows, as kNN, SVM and KNN imputation need.")
    ] = False,
    encoding: Encoding = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit, cross-validate and test models; write the report, the nomogram and model.zip."""
    results = radiomics_pipeline.train(
        tables,
        outcome=outcome,
        output=output,
        recipe=recipe,
        params=params,
        as_stored=as_stored,
        engine=engine,
        any_units=any_units,
        id=id,
        missing=missing,
        positive=positive,
        negative=negative,
        radiomics=radiomics,
        predictors=predictors,
        ignore=ignore,
        split=split,
        patient=patient,
        site=site,
        permutations=permutations,
        seed=seed,
        thorough=thorough,
        keep_rows=keep_rows,
        encoding=encoding,
        cache=cache,
        jobs=jobs,
        scheduler=scheduler,
        tell=typer.echo,
    )
    _summarise(results, output)


@app.command()
def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="The model.zip that train wrote.")],
    tables: Annotated[
        list[Path] | None, Argument(metavar="TABLE...", help=f"{_TABLES_HELP} With none, lists the columns needed.")
    ] = None,
    output: Annotated[Path | None, _OUTPUT_TABLE] = None,
    model: Annotated[str, Option(metavar="NAME", help="final or nomogram.")] = "final",
    sheets: Annotated[Path | None, Option(metavar="DIR", help="Also write a PDF page for each patient.")] = None,
    id: Id = None,
    missing: Missing = None,
    any_units: AnyUnits = False,
    encoding: Encoding = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Give new patients' risks, from tables or straight from scans."""
    if tables and output is None:
        raise InputError("Missing option '--output' / '-o'. Name the CSV file to write, such as risks.csv.")
    risks = radiomics_pipeline.predict(
        model_file,
        tables or None,
        output,
        model=model,
        sheets=sheets,
        id=id,
        missing=missing,
        any_units=any_units,
        encoding=encoding,
        cache=cache,
        jobs=jobs,
        scheduler=scheduler,
    )
    failed = risks[risks["risk"].isna()]
    done = len(risks) - len(failed)
    typer.echo(f"Scored {done} of {len(risks)} patients with the {risks['model'].iloc[0]} model: {output}")
    if risks["ID"].str.fullmatch(r"row-\d+").all():
        typer.echo("No column is headed ID, so the rows are named row-1, row-2 and so on. --id names them by a column.")
    noted = risks[risks["risk"].notna() & (risks["note"] != "")]
    _list_cases(dict(zip(noted["ID"], noted["note"], strict=True)), err=False)
    _report_problems(dict(zip(failed["ID"], failed["note"], strict=True)), any_done=done > 0)


@app.command()
def validate(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="The model.zip that train wrote.")],
    tables: Tables,
    outcome: Annotated[str, Option(metavar="COLUMN", help="The column of the true outcomes.")],
    output: OutputFolder,
    id: Id = None,
    missing: Missing = None,
    positive: Annotated[
        list[str] | None, Option(metavar="VALUE", help="The event.  [default: as in training, if that is clear]")
    ] = None,
    negative: Negative = None,
    patient: Annotated[str | None, Option(metavar="COLUMN", help="Marks the rows of one patient.")] = None,
    subgroup: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Results for each of its levels; repeatable.")
    ] = None,
    recalibrate: Annotated[
        bool, Option("--recalibrate", help="Also write the model with its intercept and slope fitted here.")
    ] = False,
    any_units: AnyUnits = False,
    encoding: Encoding = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Judge a saved model, unchanged, on a new cohort of tables or scans."""
    results = radiomics_pipeline.validate(
        model_file,
        tables,
        outcome=outcome,
        output=output,
        id=id,
        missing=missing,
        positive=positive,
        negative=negative,
        patient=patient,
        subgroup=subgroup,
        recalibrate=recalibrate,
        any_units=any_units,
        encoding=encoding,
        cache=cache,
        jobs=jobs,
        scheduler=scheduler,
    )
    from radiomics_pipeline.report.output.terminal import validation_summary

    typer.echo("\n".join(validation_summary(results, output)))
    _report_problems(results.problems, any_done=True)


@app.command()
def presets(name: Annotated[str | None, Argument(metavar="[NAME]", help="The one to print.")] = None) -> None:
    """List the extraction presets and the recipes, or print one to edit."""
    typer.echo(radiomics_pipeline.presets(name), nl=False)


def _summarise(results: "Results", output: Path) -> None:
    from radiomics_pipeline.report.output.terminal import training_summary

    typer.echo("\n".join(training_summary(results, output)))
    _report_problems(results.problems | results.second_reader_problems, any_done=True)


def _list_cases(findings: Mapping[str, str], *, err: bool) -> None:
    for case, finding in list(findings.items())[:_CASES_SHOWN]:
        typer.echo(f"{case}: {finding}", err=err)
    if len(findings) > _CASES_SHOWN:
        typer.echo(f"... and {len(findings) - _CASES_SHOWN} more.", err=err)


def _report_problems(problems: Mapping[str, str], *, any_done: bool) -> None:
    _list_cases(problems, err=True)
    if problems:
        raise typer.Exit(SOME_CASES_FAILED if any_done else NOTHING_DONE)


def main() -> None:
    respell_standard_streams()
    try:
        app(prog_name="radiomics-pipeline")
    except InputError as error:
        typer.echo(error, err=True)
        sys.exit(NOTHING_DONE)
    except OSError as error:
        typer.echo(f"{error}. Check the path, its permissions and the free space.", err=True)
        sys.exit(NOTHING_DONE)
