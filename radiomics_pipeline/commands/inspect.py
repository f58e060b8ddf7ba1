"""The `inspect` command."""

from dataclasses import replace

import pandas as pd

from radiomics_pipeline.batch.gathering import join_patients
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.batch.resolve_protocol import recorded_origins
from radiomics_pipeline.commands.arguments import (
    column_options,
    excluded_patients,
    input_tables,
    loaded_recipe,
    protect_inputs,
    read_study_tables,
)
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.training import InspectOptions
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.inspection import Inspection, inspect_tables
from radiomics_pipeline.tables import write_csv
from radiomics_pipeline.tables.join.identifiers import unnamed_rows_note


@command(InspectOptions, positional=("tables",))
def inspect(options: InspectOptions, run: Run) -> pd.DataFrame:
    """What `train` would do with each column, and with whom. It measures no scan and fits nothing.

    The arguments are `train`'s. The result has a row for each column: `column`, `role`, `read_as`, `reason`, `values`,
    `unit`, `missing` and `at_limit`. Its `attrs` hold two lists of sentences: `notes` on the patients and the values,
    and `refusals`, which say why `train` would stop.

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> size = rng.integers(10, 70, 80)
    >>> patients = pd.DataFrame({"ID": range(80), "Size": size, "LN": rng.binomial(1, size / 80)})
    >>> inspect(patients, outcome="LN").set_index("column")["role"].to_dict()
    {'ID': 'id', 'Size': 'clinical', 'LN': 'outcome'}
    """
    if (output := options.output) is not None:
        with at_fault("output"):
            if output.suffix.lower() != ".csv":
                raise InputError(f"The output {output} does not end in .csv. Name a file such as columns.csv.")
            protect_inputs([output], input_tables(options))
    found = inspection(options, run)
    columns = found.columns[["column", "role", "read_as", "reason", "values", "unit", "missing", "at_limit"]]
    if output is not None:
        write_csv(columns, output)
    notes = [*found.headcount, *found.notes, *found.cautions]
    columns.attrs = {"notes": notes, "refusals": [one.message for one in found.refusals]}
    return columns


def inspection(options: InspectOptions, run: Run) -> Inspection:
    """Return all that `inspect` finds, which is more than its table holds."""
    recipe, roles = loaded_recipe(options.recipe), column_options(options)
    run.begin("Reading tables")
    read = read_study_tables(options, recipe)
    id_columns = list(dict.fromkeys(filter(None, (table.id_column(options.id) for table in read))))
    with at_fault("tables"):
        joined = join_patients(read, options.id, repeats=recipe.tables.repeated == "average")
    run.begin("Checking the cohort")
    scans, excluded = any(map(is_manifest, read)), excluded_patients(options, joined)
    found = inspect_tables(joined, id_columns, roles, recipe, recorded_origins(read), scans=scans, excluded=excluded)
    run.check_cancelled()
    return replace(found, notes=[*found.notes, *unnamed_rows_note(read[0], options.id)])
