"""Recognising a laboratory test under any of its usual names."""

import re
from functools import cache
from importlib import resources

import yaml

from radiomics_pipeline.tables.headers.names import header_key, quantity_key, split_header
from radiomics_pipeline.tables.headers.units import counts_cells, same_unit
from radiomics_pipeline.tables.headers.vocabulary import phrases

_STAGE = "pT"  # not the prothrombin time


@cache
def _vocabulary() -> dict[str, str]:
    entries = yaml.safe_load(resources.files(__package__).joinpath("analytes.yaml").read_bytes())
    return {header_key(name): analyte for analyte, others in entries.items() for name in (analyte, *others)}


def analyte_of(column: str) -> str | None:
    """Return the laboratory test that a header names, or None if it is unknown or ambiguous."""
    quantity, unit = split_header(column)
    if quantity == _STAGE:
        return None
    known, bare = _vocabulary(), header_key(quantity)
    if unit and bare == "rdw" and same_unit(unit, "fL"):  # RDW-SD, not RDW-CV
        return None
    if unit and counts_cells(unit) and f"{bare}#" in known:
        return known[f"{bare}#"]
    if found := known.get(quantity_key(column)) or (f"{bare}%" not in known and known.get(bare)):
        return found
    # A name with its abbreviation in brackets.
    meanings = {known.get(header_key(part)) for part in re.split(r"[()]", quantity) if part.strip()}
    return meanings.pop() if len(meanings) == 1 else None


def is_age(column: str) -> bool:
    """Tell whether the header names an age, as "Age at diagnosis" does and "Stage" does not."""
    return bool(re.search(r"(?<![a-z])age(?![a-z])|年龄", column, re.IGNORECASE))


def is_tumour_marker(column: str) -> bool:
    """Tell whether the header names a tumour marker, whose true values span several powers of ten."""
    markers = {analyte_of(name) or name for name in phrases("tumour marker")}
    return (analyte_of(column) or split_header(column)[0]) in markers


def is_stage_for(column: str, wanted: str) -> bool:
    """Tell whether the column is the tumour's stage, where a laboratory test is wanted."""
    return split_header(column)[0] == _STAGE and analyte_of(wanted) is not None


def could_be(column: str, analyte: str) -> bool:
    """Tell whether the name, as a bare NEU does, leaves open if it is this count or a percentage."""
    return analyte_of(column) is None and _vocabulary().get(f"{quantity_key(column)}#") == analyte
