"""Which of a manifest's columns `extract` copies to the table of features."""

import re

import pandas as pd

from radiomics_pipeline.batch.manifest import holds_features
from radiomics_pipeline.batch.resolve_protocol import recorded_origins
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.origins import habitat_columns
from radiomics_pipeline.recipe.regions import measured_together
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.columns import kinds
from radiomics_pipeline.tables.headers.names import (
    MANIFEST_COLUMNS,
    header_key,
    is_diagnostic,
    is_extracted,
    is_feature,
    is_remark,
    numbers_patients,
    spelling_key,
)
from radiomics_pipeline.tables.headers.privacy import codes_hold_names, is_plain, looks_like_names, private_words
from radiomics_pipeline.tables.headers.vocabulary import mentions
from radiomics_pipeline.tables.join.identifiers import unnamed_rows_note
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import join

SAME_PATIENT = "Same patient as"
_PATHS = ("image", "mask", "mask2")
_NAMES_SHOWN, _MOST_WORDS = 12, 4
_DEEP_FEATURE = re.compile(r"(?:.+_)?deep_\d{4}")
# A count of cells is round, and a record's or a telephone's number is not.
_RECORD_NUMBER = re.compile(r"[^.,]*\d{5,}[1-9]\D*")


def columns_to_copy(manifest: Table, id_column: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the cells to copy, indexed by ID, and what to tell the user. `manifest` has one row for each patient.

    Measurements from an earlier run are not copied, so that none can pass for one of this run. An ID column that is
    not headed ID is copied under its own header, so that tables with that header join on it.
    """
    ids, own_id, joined = manifest.ids(id_column), manifest.id_column(id_column), join([manifest], id_column)
    measured = is_feature if holds_features(manifest) else is_extracted
    copied, private, added = {}, [], _added_columns(manifest)
    for column in manifest.columns:
        if header_key(column) == "id" or measured(column) or column in added or is_diagnostic(column):
            continue
        cells = manifest.text(column)
        if column in (own_id, SAME_PATIENT) or not _could_identify(joined, column, cells, ids):
            copied[column] = cells
            continue
        private.append(column)
        if numbers_patients(column) and (firsts := _first_ids(cells, ids)) != ids:
            copied[SAME_PATIENT] = firsts
    notes = unnamed_rows_note(manifest, id_column)
    if private:
        notes.append(
            f"Not copied from the manifest, since they could identify somebody: {abridged(private, _NAMES_SHOWN)}."
        )
    return pd.DataFrame(copied, index=ids), notes


def _added_columns(manifest: Table) -> set[str]:
    """What an earlier run measured besides PyRadiomics' features. Where its record is gone, the names tell."""
    if not holds_features(manifest):
        return set()
    if recorded := recorded_origins([manifest]):
        return set(recorded)
    columns = manifest.columns
    return {*habitat_columns(columns), *measured_together(columns), *filter(_DEEP_FEATURE.fullmatch, columns)}


def _first_ids(numbers: list[str], ids: list[str]) -> list[str]:
    """For each row, the first ID with its record number. That keeps a patient's rows together without the number."""
    first: dict[str, str] = {}
    return [first.setdefault(number, case) if number else case for number, case in zip(numbers, ids, strict=True)]


def _could_identify(joined: Joined, column: str, cells: list[str], ids: list[str]) -> bool:
    if spelling_key(column) in _PATHS:
        return any(private_words(cells, ids))
    if spelling_key(column) in MANIFEST_COLUMNS:
        return False
    try:
        holds = kinds.describe(joined, column)
    except InputError:  # `train` refuses such a column, and must get the chance to
        return False
    texts = list(dict.fromkeys(filter(None, cells)))
    # A short manifest shows no pattern, so the cells themselves are looked at.
    if isinstance(holds, Input) or holds == kinds.LABELS:
        long_numbers = 2 * sum(bool(_RECORD_NUMBER.fullmatch(text.removesuffix(".0"))) for text in texts) > len(texts)
        return long_numbers or (holds == kinds.LABELS and codes_hold_names(texts))
    if holds == kinds.TEXT and not is_remark(column):
        terms = mentions(column, "clinical") or all(map(is_plain, texts))
        short = all(len(text.split()) <= _MOST_WORDS and not _RECORD_NUMBER.fullmatch(text) for text in texts)
        return not (terms and short) or looks_like_names(column, texts)
    return holds != kinds.EMPTY
