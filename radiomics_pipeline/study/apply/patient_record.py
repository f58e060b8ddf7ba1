"""A record of a study's patients, by which `validate` knows them again. It holds digests, and no value or ID.

A number is digested at several precisions, so that a rounded copy still agrees with it at one of them.
"""

import hashlib
import re
import zlib
from dataclasses import dataclass
from math import log10
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radiomics_pipeline.cohort.repeats.labels import IMAGE_HASH
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.join.joined import Joined

if TYPE_CHECKING:  # `predict` reads records, and should not wait for the libraries that fit.
    from radiomics_pipeline.study.cohort import Cohort

Digests = NDArray[np.uint16]
EMPTY = 0  # the digest of an empty cell

_MOST_OF_A_KIND = 40  # of clinical columns, and of features
_PRECISIONS = 4
_HASH = re.compile(r"[0-9a-f]{16,}")
_FEWEST_VALUES_OF_A_MEASUREMENT = 10


@dataclass(frozen=True)
class RecordedColumn:
    """How one column was digested."""

    name: str
    unit: str | None
    text: bool  # its cells are categories
    radiomic: bool
    coarse: bool  # it has few different values
    decimals: list[int]  # the precisions, from the coarsest to the finest


@dataclass(frozen=True, eq=False)
class PatientRecord:
    """The digests of a study's rows."""

    fingerprint: str  # of the model that it belongs to
    columns: list[RecordedColumn]
    digests: list[Digests]  # for each column, of shape [precisions, rows]
    ids: Digests
    outcomes: Digests
    patients: Rows  # rows of one patient share a number
    trained: NDArray[np.bool_]  # otherwise held out
    scans: NDArray[np.uint64]  # [columns of image hashes, rows]


def record_patients(cohort: Cohort, train: Rows, predictor: Predictor) -> PatientRecord:
    """Digest the cohort's rows, of which `train` trained the predictor."""
    joined = cohort.gathered.joined
    position = {case: row for row, case in enumerate(joined.ids)}
    # The order of the record says nothing of the order of the table.
    ids = id_digests(cohort.labels["ID"].tolist())
    order = np.argsort(ids, kind="stable")
    rows = np.array([position[case] for case in cohort.ids])[order]
    columns, digests = [], []
    for item in _chosen(cohort, predictor):
        values = read_column(joined, predictor, item.name, item.unit, text=bool(item.levels))
        if values is None or len(distinct := np.unique(values[rows][np.isfinite(values[rows])])) < 2:
            continue
        decimals = [0] if item.levels else _precisions(distinct)
        coarse = bool(item.levels) or len(distinct) < _FEWEST_VALUES_OF_A_MEASUREMENT
        columns.append(RecordedColumn(item.name, item.unit, bool(item.levels), item.radiomic, coarse, decimals))
        digests.append(np.array([digest(values[rows], places, item.name) for places in decimals]))
    outcomes = outcome_digests(cohort.sample.outcome.strata())[order]
    patients = pd.factorize(cohort.sample.groups[order])[0]
    trained, scans = np.isin(order, train), scan_digests(joined)[:, rows]
    return PatientRecord(predictor.fingerprint, columns, digests, ids[order], outcomes, patients, trained, scans)


def read_column(joined: Joined, predictor: Predictor, name: str, unit: str | None, *, text: bool) -> Floats | None:
    """Return a number for each patient's cell, or None if the tables lack the column or it cannot be read."""
    try:
        if (column := joined.find(name)) is None:
            return None
        if text and name not in predictor.by_name:
            return _numbered([level_key(cell) if cell else "" for cell in joined.text(column)])
        return joined.read(column, predictor.by_name.get(name) or Input(name=name, unit=unit)).values
    except InputError:
        return None


def digest(values: Floats, decimals: int, name: str) -> Digests:
    """Round the values and scramble each to 16 bits, which many different values share."""
    # Adding zero makes a negative zero positive.
    bits = (np.rint(values * 10.0**decimals) + 0.0).view(np.uint64) ^ np.uint64(zlib.crc32(name.encode()))
    for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        bits = (bits ^ (bits >> np.uint64(33))) * np.uint64(multiplier)
    return np.where(np.isfinite(values), (bits >> np.uint64(32)) % np.uint64(65535) + 1, EMPTY).astype(np.uint16)


def id_digests(ids: list[str]) -> Digests:
    """Digest the patients' IDs."""
    return digest(_numbered(ids), 0, "ID")


def outcome_digests(strata: Rows) -> Digests:
    """Digest the patients' outcomes: the event, the level or the status, and never a time."""
    return digest(np.asarray(strata, dtype=float), 0, "outcome")


def scan_digests(joined: Joined) -> NDArray[np.uint64]:
    """Digest the columns in which PyRadiomics gives a hash of each image, as [columns, rows]."""
    columns = [joined.cells[name] for name in joined.columns if IMAGE_HASH.search(name)]
    found = np.full((len(columns), len(joined.ids)), EMPTY, dtype=np.uint64)
    for digests, holders in zip(found, columns, strict=True):
        for holder in holders:
            for row, cell in zip(holder.patients, holder.table.text(holder.column), strict=True):
                if _HASH.fullmatch(cell):
                    digests[row] = int.from_bytes(hashlib.blake2b(cell.encode(), digest_size=8).digest(), "big")
    return found


def is_rounded(values: Floats, decimals: int) -> NDArray[np.bool_]:
    """Tell which values have no digits beyond these decimals."""
    scaled = values * 10.0**decimals
    return np.abs(scaled - np.rint(scaled)) <= 1e-9 * np.abs(scaled)


def _numbered(cells: list[str]) -> Floats:
    return np.array([zlib.crc32(cell.encode()) if cell else np.nan for cell in cells], dtype=float)


def _chosen(cohort: Cohort, predictor: Predictor) -> list[Input]:
    """The model's own inputs come first, since every later table has them."""
    sample = cohort.sample
    skipped = {column.name for column in sample.derived} | {sample.site}
    sparse = {name for score in predictor.rad_scores if not score.knots for name in score.features}
    final = {item.name for item in predictor.sources(predictor.models[predictor.final].input_names)}

    def priority(item: Input) -> tuple[bool, bool, bool, int]:
        # Features of one filter resemble one another, so the rest are taken in a scrambled order.
        name = item.name
        return name not in final, name not in sparse, name not in predictor.by_name, zlib.crc32(name.encode())

    inputs = sorted((item for item in sample.inputs if item.name not in skipped), key=priority)
    kinds = {kind: [i for i in inputs if i.radiomic == kind] for kind in (False, True)}
    return [item for items in kinds.values() for item in items[:_MOST_OF_A_KIND]]


def _precisions(distinct: Floats) -> list[int]:
    """From about the column's spread to a thousandth of it, but no finer than its values were written."""
    lower, upper = np.quantile(distinct, [0.25, 0.75])
    first = int(np.clip(np.ceil(-log10(max(upper - lower, 1e-300))), -290, 290))
    decimals = list(range(first, first + _PRECISIONS))
    enough = next((at for at, places in enumerate(decimals) if is_rounded(distinct, places).all()), _PRECISIONS)
    return decimals[: enough + 1]
