"""Tables of features without a record of their parameters, checked by their values."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.parameters.contradictions import Floats, contradictions
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.cells.numbers import plain_numbers
from radiomics_pipeline.tables.headers.names import header_key, is_feature


def refuse_contradictions(tables: Sequence[Table], protocol: Protocol, whose: str) -> None:
    """Refuse features that the protocol's parameters cannot have given. `whose` names its owner, as "the model"."""
    for table in tables:
        if table.beside("params.yaml") or not any(map(is_feature, table.columns)):
            continue
        parameters = Parameters.from_mapping(protocol.parameters)
        for prefix in protocol.prefixes:
            for found in contradictions(parameters, partial(_feature, table, prefix)):
                raise InputError(
                    f"{table.where(found.row)}: the features were extracted with another {found.setting} than "
                    f"{whose} has, since they show {found.finding}. Give the manifest instead, or extract again with "
                    "the same parameters."
                )


def _feature(table: Table, prefix: str, name: str) -> Floats:
    columns = table.alike(prefix + name, header_key)
    values = plain_numbers(table, columns[0]) if len(columns) == 1 else None
    return np.full(len(table), np.nan) if values is None else values
