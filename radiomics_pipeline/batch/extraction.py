"""Every case of a manifest through the engine."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from radiomics_pipeline.batch.manifest import read_manifest
from radiomics_pipeline.workers import Workers

# Workers import this package too, and have no use for pandas; a study from tables has none for the engine.
if TYPE_CHECKING:
    import pandas as pd

    from radiomics_pipeline.features import Parameters
    from radiomics_pipeline.tables import Table


@dataclass(frozen=True)
class Extraction:
    features: "pd.DataFrame"  # the cases that worked, indexed by ID, in the manifest's order
    problems: dict[str, str]  # the others: why, by ID


def extract_table(
    table: "Table", parameters: "Parameters", *, workers: Workers, id_column: str | None = None, any_units: bool = False
) -> Extraction:
    import pandas as pd

    from radiomics_pipeline.batch.cases import measure_or_explain
    from radiomics_pipeline.batch.compiling import compile_engine
    from radiomics_pipeline.features import feature_names

    entries = read_manifest(table, id_column)
    compile_engine(parameters)
    job = partial(measure_or_explain, parameters=parameters, any_units=any_units)
    names = list(feature_names(parameters))
    values = np.empty((len(entries), len(names)))
    measured: list[str] = []
    problems = {}
    for entry, result in zip(entries, workers.map(job, entries, description="Extracting features"), strict=True):
        if isinstance(result, str):
            problems[entry.id] = result
        else:
            values[len(measured)] = result
            measured.append(entry.id)
    index = pd.Index(measured, name="ID", dtype="str")
    return Extraction(pd.DataFrame(values[: len(measured)], index, names, copy=False), problems)
