"""Tables of any kind to one joined table, extracting features from those that list scans."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from radiomics_pipeline import batch
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.files import read_settings
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.joining import Joined, join
from radiomics_pipeline.tables.names import is_feature
from radiomics_pipeline.workers import Workers

DEFAULT_PRESET = "ct-1130"


@dataclass(frozen=True)
class Gathered:
    joined: Joined
    problems: dict[str, str]  # by ID, why its scan gave no features
    extraction: dict[str, Any] | None  # the parameters behind the features, if known


def gather_for_training(
    tables: Sequence[Table], params: str | os.PathLike[str] | None, *, workers: Workers, id_column: str | None
) -> Gathered:
    recorded = _recorded_parameters(tables)
    if params is not None:
        parameters = _read_parameters(params)
    elif recorded:
        parameters = next(iter(recorded.values()))
    elif any(map(_needs_extraction, tables)):
        parameters = _read_parameters(DEFAULT_PRESET)
    else:
        return Gathered(join(tables, id_column), {}, None)
    _check_same_features(recorded, parameters, "this run")
    return _extract_and_join(tables, parameters, workers, id_column)


def gather_for_model(
    tables: Sequence[Table], predictor: Predictor, *, workers: Workers, id_column: str | None
) -> Gathered:
    features = [item.name for item in predictor.inputs if item.radiomic]
    if features and predictor.extraction is not None:
        parameters = Parameters.from_mapping(predictor.extraction)
        _check_same_features(_recorded_parameters(tables), parameters, "the model")
        return _extract_and_join(tables, parameters, workers, id_column)
    supplied = any(table.find(name) for table in tables for name in features)
    if features and not supplied and any(map(_needs_extraction, tables)):
        raise InputError(
            "The model was trained on features whose extraction parameters are unknown, so it cannot measure scans. "
            "Give a table of the features, or train again with --params."
        )
    return Gathered(join(tables, id_column), {}, None)


def _needs_extraction(table: Table) -> bool:
    return batch.is_manifest(table) and not any(map(is_feature, table.columns))


def _read_parameters(name_or_file: str | os.PathLike[str]) -> Parameters:
    return Parameters.from_mapping(read_settings(name_or_file, "params"))


def _recorded_parameters(tables: Sequence[Table]) -> dict[str, Parameters]:
    """By table, the parameters that `extract` left beside it."""
    paths = {table.name: table.beside("params.yaml") for table in tables}
    return {name: _read_parameters(path) for name, path in paths.items() if path}


def _check_same_features(recorded: Mapping[str, Parameters], wanted: Parameters, whose: str) -> None:
    """Features of one name differ with the settings behind them, and nothing in their values shows it."""
    ours = wanted.to_mapping()
    for name, parameters in recorded.items():
        theirs = parameters.to_mapping()
        one, other = theirs.get("setting", {}), ours.get("setting", {})
        differing = [key for key in {**one, **other} if one.get(key) != other.get(key)]
        differing += [key for key, value in theirs["imageType"].items() if ours["imageType"].get(key, value) != value]
        if differing:
            raise InputError(
                f"{name} was extracted with other parameters than those of {whose}: they differ in "
                f"{', '.join(differing)}. Give the manifest instead, or extract again with the same parameters."
            )


def _extract_and_join(
    tables: Sequence[Table], parameters: Parameters, workers: Workers, id_column: str | None
) -> Gathered:
    problems: dict[str, str] = {}
    filled = []
    for table in tables:
        if _needs_extraction(table):
            extraction = batch.extract_table(table, parameters, workers=workers, id_column=id_column)
            problems |= extraction.problems
            features = extraction.features.reindex(table.ids(id_column))
            columns = zip(features.columns, features.to_numpy(dtype=float).T, strict=True)
            table = table.with_columns({name: pa.array(values, from_pandas=True) for name, values in columns})
        filled.append(table)
    return Gathered(join(filled, id_column), problems, parameters.to_mapping())
