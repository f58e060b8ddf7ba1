"""Reading and measuring the new patients of `predict` and `validate`."""

from dataclasses import dataclass, replace
from pathlib import Path

from radiomics_pipeline.batch.gathering import JoinedTables, gather_for_model
from radiomics_pipeline.batch.repeated_ids import without_repeated_ids
from radiomics_pipeline.commands.arguments import read_tables
from radiomics_pipeline.commands.options.applying import PredictOptions, ValidateOptions
from radiomics_pipeline.features.sources.deep.source import supply_network
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import Table


@dataclass(frozen=True)
class NewPatients:
    """The tables as read, with nothing measured yet."""

    tables: list[Table]
    repeated: list[dict[str, str]]  # For each table, by ID, where an ID stood twice. Only its first row is left.


def read_new_patients(options: PredictOptions | ValidateOptions, predictor: Predictor, *, repeats: bool) -> NewPatients:
    """Read the tables. With `repeats`, a column in which patients recur may be found to hold their IDs."""
    tables = read_tables(
        options.tables or [],
        options.id,
        encoding=options.encoding,
        missing=options.missing,
        predictor=predictor,
        repeats=repeats,
        # Nobody could tell whose risk stands beside a code.
        by_name=isinstance(options, PredictOptions),
    )
    distinct = [without_repeated_ids(table, options.id, repeats=predictor.average_repeats) for table in tables]
    return NewPatients([table for table, _ in distinct], [reasons for _, reasons in distinct])


def measure_new_patients(
    patients: NewPatients, options: PredictOptions | ValidateOptions, predictor: Predictor, run: Run, cache: Path | None
) -> JoinedTables:
    """Join the tables, and measure any scans as the model's were, or in the structure that --label names."""
    if options.deep is not None:
        supply_network(options.deep, predictor.extraction)
    if options.label is not None and predictor.extraction is not None:
        protocol = predictor.extraction.model_copy(update={"label": options.label})
        predictor = predictor.model_copy(update={"extraction": protocol})
    gathered = gather_for_model(
        patients.tables, predictor, run=run, id_column=options.id, cache=cache, any_units=options.any_units
    )
    renamed = zip(gathered.joined.renamed, patients.repeated, strict=True)
    return replace(gathered, repeated={names[case]: why for names, own in renamed for case, why in own.items()})
