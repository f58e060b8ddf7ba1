"""The `validate` command."""

from dataclasses import replace
from pathlib import Path

from radiomics_pipeline.batch.gathering import join_patients
from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.commands.arguments import cache_folder, excluded_patients, input_tables, opened_model
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.new_patients import measure_new_patients, read_new_patients
from radiomics_pipeline.commands.options.applying import ValidateOptions
from radiomics_pipeline.commands.outputs.record_file import find_record, remember
from radiomics_pipeline.commands.outputs.study_files import claim_validation, write_validation
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.apply.validate import check_request, validate_models
from radiomics_pipeline.study.results import Results


@command(ValidateOptions, positional=("model_file", "tables"))
def validate(options: ValidateOptions, run: Run) -> Results:
    """Judge a saved model, unchanged, on new patients: the set `external` of the results.

    `tables` are those that `predict` takes, with the outcome. With `output`, the report is written to that folder.
    The study's training patients are left out, and a set of its own test patients is named `held-out`.
    With `recalibrate`, the results' `recalibrated` is the model with a new slope and baseline.
    Survival is judged at the model's horizons, and `time` is by default the model's own column.

    >>> import numpy as np, pandas as pd
    >>> from radiomics_pipeline import train
    >>> rng = np.random.default_rng(0)
    >>> size = rng.integers(10, 70, 80)
    >>> patients = pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)})
    >>> model = train(patients, outcome="LN", split="none", jobs=1).predictor
    >>> others = pd.DataFrame({"ID": list("abcdefgh"), "Size": range(20, 60, 5), "LN": [0, 0, 0, 1, 0, 1, 1, 1]})
    >>> metrics = validate(model, others, outcome="LN").metrics
    >>> metrics.query("model == 'final' and metric == 'auc'")["value"].item()  # 15 of 16 pairs are in order
    0.9375
    """
    tables = input_tables(options)
    inputs = tables if isinstance(options.model_file, Predictor) else [options.model_file, *tables]
    predictor = opened_model(options.model_file)
    roles = ColumnOptions(
        options.outcome,
        options.positive,
        options.negative,
        patient=options.patient,
        time=options.time,
        horizon=options.horizon,
        ordered=options.ordered,
        follow_up=options.follow_up,
    )
    run.begin("Reading tables")
    patients = read_new_patients(options, predictor, repeats=options.patient is None)
    # A mistyped option or an unusable folder should not wait for the extraction.
    unmeasured = join_patients(patients.tables, options.id, repeats=predictor.average_repeats)
    check_request(predictor, unmeasured, roles, options.subgroup, recalibrate=options.recalibrate)
    excluded = excluded_patients(options, unmeasured)
    if options.output is not None:
        claim_validation(options.output, inputs)

    cache = cache_folder(options.cache, options.output)
    gathered = replace(measure_new_patients(patients, options, predictor, run, cache), excluded=excluded)
    run.emit_failures(gathered.problems)
    run.begin("Evaluating")
    record = find_record(predictor, None if isinstance(options.model_file, Predictor) else Path(options.model_file))
    results = validate_models(
        predictor,
        gathered,
        roles,
        options.subgroup,
        record=record,
        recalibrate=options.recalibrate,
        extrapolate=options.extrapolate,
    )
    if record is not None and results.recalibrated is not None:
        remember(results.recalibrated, replace(record, fingerprint=results.recalibrated.fingerprint))
    if options.output is not None:
        run.begin("Writing the report")
        # Starting workers would take longer than these few figures do.
        write_validation(results, options.output, inputs, run.branch(jobs=1))
    return results
