"""What each command prints, and its exit status. A function's docstring here is the command's line in the help."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import radiomics_pipeline
from radiomics_pipeline.cli.starting import fork_study_workers
from radiomics_pipeline.runtime.errors import InputError

if TYPE_CHECKING:
    from radiomics_pipeline.commands.options.applying import PredictOptions, ValidateOptions
    from radiomics_pipeline.commands.options.examples import DemoOptions, PresetsOptions
    from radiomics_pipeline.commands.options.extracting import ExtractOptions
    from radiomics_pipeline.commands.options.serving import WorkbenchOptions
    from radiomics_pipeline.commands.options.training import CompareOptions, InspectOptions, TrainOptions
    from radiomics_pipeline.study.results import Results

SOME_CASES_FAILED = 1
NOTHING_DONE = 2
_CASES_SHOWN = 10


def demo(options: DemoOptions) -> None:
    """Run the whole pipeline on a synthetic cohort."""
    fork_study_workers("demo", None)
    _summarise(radiomics_pipeline.demo(**dict(options)), options.output)


def extract(options: ExtractOptions) -> None:
    """Measure the radiomic features of every scan."""
    output = _output_of(options)
    result = radiomics_pipeline.extract(**dict(options))
    done = len(result.features)
    typer.echo(f"Measured {done} of {done + len(result.problems)} cases: {output}")
    for note in result.notes:
        typer.echo(note)
    if options.manifest.is_dir():
        typer.echo(f"Check the pairing, and that no ID is a patient's name: {output.with_suffix('.manifest.csv')}")
    typer.echo(f"Check the masks: {output.with_suffix('.qc.html')}")
    _list_cases(result.map_problems, err=True)
    _report_problems(result.problems | result.second_reader_problems, any_done=done > 0)
    if result.map_problems:
        raise typer.Exit(SOME_CASES_FAILED)


def inspect(options: InspectOptions) -> None:
    """Show what train would do with each column, and with whom. Fits nothing."""
    from radiomics_pipeline.cohort.terminal import column_lines

    columns = radiomics_pipeline.inspect(**dict(options))
    typer.echo("\n".join([*column_lines(columns), "", *columns.attrs["notes"]]))
    for refusal in columns.attrs["refusals"]:
        typer.echo(f"train would stop: {refusal}", err=True)
    if columns.attrs["refusals"]:
        raise typer.Exit(SOME_CASES_FAILED)


def train(options: TrainOptions) -> None:
    """Fit, cross-validate and test models; write the report, the nomogram and model.zip."""
    from radiomics_pipeline.commands.progress import ConsoleProgress
    from radiomics_pipeline.runtime.run import Run

    fork_study_workers("train", options.jobs, options.scheduler)
    with ConsoleProgress(on_summary=typer.echo) as progress:
        results = radiomics_pipeline.train(**dict(options), run=Run(listener=progress))
    _summarise(results, _output_of(options))


def compare(options: CompareOptions) -> None:
    """Test several recipes against each other, on the same patients and folds."""
    fork_study_workers("compare", options.jobs, options.scheduler)
    comparison = radiomics_pipeline.compare(**dict(options))
    typer.echo(f"{comparison}\nReport: {_output_of(options) / 'report.html'}")
    _report_problems(comparison.problems, any_done=True)


def predict(options: PredictOptions) -> None:
    """Give new patients' risks, from tables or straight from scans."""
    output = options.output
    if options.tables and output is None:
        raise InputError(
            "Missing option '--output' / '-o'. Name the CSV file to write, such as risks.csv.", option="output"
        )
    risks = radiomics_pipeline.predict(**dict(options))
    from radiomics_pipeline.study.apply.predict import UNLIKE_TRAINING, WITHHELD

    failed, scored = risks[risks[WITHHELD] != ""], risks[risks[WITHHELD] == ""]
    counts, remark = f"{len(scored)} of {len(risks)} patients", risks.attrs.get("remark", "")
    if scores := risks.attrs.get("scores"):
        typer.echo(f"Scored the scans of {counts}: {output}")
        shown = [", ".join(f"{name} {row[name]:.3f}" for name in scores) for _, row in scored.iterrows()]
        _list_cases(dict(zip(scored["ID"], shown, strict=True)), err=False)
    else:
        typer.echo(f"Scored {counts} with the {risks['model'].iloc[0]} model: {output}")
        for line in risks.attrs.get("legend", ()):
            typer.echo(f"  {line}")
    if remark and len(scored):
        typer.echo(f"{remark[0].upper()}{remark[1:]}.")
    if page := risks.attrs.get("quality_page"):
        typer.echo(f"Check the masks: {page}")
    if risks["ID"].str.fullmatch(r"row-\d+").all():
        typer.echo("No column is headed ID, so the rows are named row-1, row-2 and so on. --id names them by a column.")
    # What holds for every patient has been said once.
    notes = scored["note"].str.removesuffix(remark).str.removesuffix("; ") if remark else scored["note"]
    _list_cases({case: note for case, note in zip(scored["ID"], notes, strict=True) if note}, err=False)
    # To find a patient unlike the training set is a result, even if there is no other patient.
    done = len(scored) > 0 or bool((failed[WITHHELD] == UNLIKE_TRAINING).any())
    _report_problems(dict(zip(failed["ID"], failed["note"], strict=True)), any_done=done)


def validate(options: ValidateOptions) -> None:
    """Judge a saved model, unchanged, on a new cohort of tables or scans."""
    results = radiomics_pipeline.validate(**dict(options))
    from radiomics_pipeline.report.output.terminal import validation_summary

    typer.echo("\n".join(validation_summary(results, _output_of(options))))
    _report_problems(results.problems, any_done=True)


def presets(options: PresetsOptions) -> None:
    """List the extraction presets and the recipes, or print one to edit."""
    typer.echo(radiomics_pipeline.presets(options.name), nl=False)


def workbench(options: WorkbenchOptions) -> None:
    """Do the whole study by pointing and clicking, in your browser."""
    from radiomics_pipeline.workbench.server import workbench

    workbench(**dict(options))


ACTIONS: dict[str, Callable[[Any], None]] = {
    action.__name__: action
    for action in (demo, extract, inspect, train, compare, predict, validate, presets, workbench)
}


def _output_of(options: CompareOptions | ExtractOptions | TrainOptions | ValidateOptions) -> Path:
    assert options.output is not None, "The parser requires -o of these commands."
    return options.output


def _summarise(results: Results, output: Path) -> None:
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
