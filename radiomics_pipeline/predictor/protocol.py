"""How features were measured. It travels with a feature table and inside a model."""

from typing import Any, Literal

from radiomics_pipeline.predictor.record import Record

Engine = Literal["builtin", "pyradiomics"]


class Protocol(Record):
    parameters: dict[str, Any]  # as in a PyRadiomics parameter file
    as_stored: bool = False
    engine: Engine = "builtin"
    any_units: bool = False
    regions: tuple[str, ...] = ()  # the prefixes of the features' names; none if a patient has one region
