"""Which rows of a new table are a study's own patients. Every match is judged against chance.

Rich rows are known one by one, by Fellegi and Sunter's record linkage. Coarse rows are equal by chance, so they are
known only together: when far more are equal than two samples of one population would have.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor import Predictor, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.study.apply import patient_record
from radiomics_pipeline.study.apply.equal_rows import NOBODY, match_equal_rows
from radiomics_pipeline.study.apply.patient_record import EMPTY, Digests, PatientRecord, RecordedColumn
from radiomics_pipeline.tables.join.joined import Joined

_ODDS = 100  # that a match is true, at the least
_CORRECTED = 0.1  # the share of a patient's cells that may have changed
_STRANGERS_SAMPLED, _PAIRS_AT_ONCE = 300, 2_000_000


@dataclass(frozen=True)
class OwnPatients:
    """Of each row of a new table, whether it is one of the study's."""

    trained: Mask
    held_out: Mask
    by_count: bool = False  # some were known only as one of several equal rows
    coarse: bool = False  # the rows are too coarse for a few shared patients to show


@dataclass(frozen=True)
class _Column:
    """A column that the record and the new table share. Each new cell is compared at its own precision."""

    recorded: RecordedColumn
    study: Digests  # [precisions, the study's rows]
    new: Digests  # [precisions, new rows]
    precision: Rows  # [new rows]


def find_own_patients(
    record: PatientRecord, predictor: Predictor, joined: Joined, given: Values, outcome: Outcome, rows: Rows
) -> OwnPatients:
    """Look for the study's patients among these `rows`. `given` and `outcome` hold every row."""
    # The search sees the rows in the order of their IDs, so that the order of a table's rows changes nothing.
    rows = np.array(sorted(rows, key=joined.ids.__getitem__))
    columns = list(_shared_columns(record, predictor, joined, given, rows))
    blocks = [[c for c in columns if c.recorded.radiomic == kind] for kind in (False, True)]
    # New outlines change every feature, and leave the clinical values; another clinical table does the reverse.
    searches = [_best_matches(block, record.patients) for block in ([columns, *blocks] if all(blocks) else [columns])]
    twins = _same_scans(record, patient_record.scan_digests(joined)[:, rows])
    _accept(twins, searches, len(record.ids))
    finest = [(c.study[c.precision.max()], c.new[c.precision.max()]) for c in columns]
    finest.append((record.outcomes, patient_record.outcome_digests(outcome.take(rows).strata())))
    ids = patient_record.id_digests(joined.labels["ID"].iloc[rows].tolist())
    by_count = match_equal_rows(twins, finest, (record.ids, ids), record.trained)
    _accept(twins, searches, len(record.ids))
    trained, held_out = np.zeros((2, len(joined.ids)), dtype=bool)
    found = twins != NOBODY
    trained[rows[found]], held_out[rows[found]] = record.trained[twins[found]], ~record.trained[twins[found]]
    attainable = max(np.median(search.attainable) for search in searches)
    return OwnPatients(trained, held_out, by_count, bool(attainable < log(_ODDS * len(record.ids) * len(rows))))


def _same_scans(record: PatientRecord, scans: NDArray[np.uint64]) -> Rows:
    """One image is one patient, however it was outlined. An image that several patients share says nothing."""
    having = defaultdict(list)
    for (_, row), scan in np.ndenumerate(record.scans):
        having[scan].append(row)
    twins = np.full(scans.shape[1], NOBODY)
    for (_, row), scan in np.ndenumerate(scans):
        if scan != EMPTY and len(set(record.patients[having[scan]])) == 1:
            twins[row] = having[scan][0]
    return twins


def _shared_columns(
    record: PatientRecord, predictor: Predictor, joined: Joined, given: Values, rows: Rows
) -> Iterator[_Column]:
    for column, study in zip(record.columns, record.digests, strict=True):
        values = given.get(column.name)
        if values is None:
            values = patient_record.read_column(joined, predictor, column.name, column.unit, text=column.text)
        if values is None or not (known := np.isfinite(values := values[rows])).any():
            continue
        if not column.coarse and patient_record.is_rounded(values[known], column.decimals[0] - 1).all():
            continue  # Rounding has left nothing to compare.
        whole = np.array([patient_record.is_rounded(values, places) | ~known for places in column.decimals])
        whole[-1] = True
        new = np.array([patient_record.digest(values, places, column.name) for places in column.decimals])
        yield _Column(column, study, new, whole.argmax(axis=0))


@dataclass(frozen=True)
class _Search:
    """Each new row's likeliest twin in the study. Evidence is a log likelihood ratio."""

    twins: Rows
    evidence: Floats
    attainable: Floats  # if every cell had agreed
    of_strangers: float  # what the study's different patients reach with one another


def _best_matches(columns: list[_Column], patients: Rows) -> _Search:
    """Columns depend on one another, which overstates the evidence. The study's own strangers show by how much."""
    if not columns:
        return _Search(np.zeros(1, dtype=np.intp), np.zeros(1), np.zeros(1), 0.0)
    count, rates = len(columns[0].precision), [_chance_rates(column.study) for column in columns]
    parts = []
    for rows in np.array_split(np.arange(count), min(count, 1 + count * len(patients) // _PAIRS_AT_ONCE)):
        cells = [(c.precision[rows], c.new[c.precision[rows], rows]) for c in columns]
        evidence, attainable = _evidence(columns, rates, cells, len(patients))
        parts.append((evidence.argmax(axis=1), evidence.max(axis=1), attainable))
    sampled = np.arange(min(len(patients), _STRANGERS_SAMPLED))
    usual = [np.full(len(sampled), int(np.median(column.precision))) for column in columns]
    cells = [(at, column.study[at, sampled]) for at, column in zip(usual, columns, strict=True)]
    among, _ = _evidence(columns, rates, cells, len(patients), itself=1)
    strangers = np.where(patients[sampled, None] == patients, 0, among).max(axis=1)
    twins, best, attainable = map(np.concatenate, zip(*parts, strict=True))
    return _Search(twins, best, attainable, float(np.quantile(strangers, 0.98)))


def _chance_rates(study: Digests) -> Floats:
    """At each precision, the chance that two of the study's rows agree."""
    counts = [np.unique(digests[digests != EMPTY], return_counts=True)[1] for digests in study]
    return np.array([((n * (n - 1)).sum() + 2) / (n.sum() * (n.sum() - 1) + 2) for n in counts])


def _evidence(
    columns: list[_Column], rates: list[Floats], cells: list[tuple[Rows, Digests]], size: int, itself: int = 0
) -> tuple[NDArray[np.float32], Floats]:
    """The evidence for each pair of a row and a study's row, and the most that each row could have."""
    count = len(cells[0][0])
    evidence, attainable = np.zeros((2, count, size), dtype=np.float32), np.zeros((2, count))
    for column, rate, (precision, digests) in zip(columns, rates, cells, strict=True):
        filled, known = digests != EMPTY, column.study[0] != EMPTY
        agree = (column.study[precision] == digests[:, None]) & filled[:, None]
        share = np.maximum((agree.sum(axis=1) - 1 - itself) / known.sum(), rate[precision])
        weight = np.log(_CORRECTED + (1 - _CORRECTED) / share) * filled
        kind = int(column.recorded.coarse)
        evidence[kind] += agree * (weight - log(_CORRECTED)).astype(np.float32)[:, None]
        evidence[kind] += (filled[:, None] & known) * np.float32(log(_CORRECTED))
        attainable[kind] += weight
    # Categories go together, as T, N and stage do, and no set of them can be shown to be rarer than one in the study.
    most = log(size)
    return evidence[0] + np.minimum(evidence[1], most), attainable[0] + np.minimum(attainable[1], most)


def _accept(twins: Rows, searches: list[_Search], size: int) -> None:
    """Enter the matches that are beyond chance. The more rows are the study's, the less evidence the next one needs."""
    found = int((twins != NOBODY).sum())
    least = log(_ODDS * size * (len(twins) - found + 1) / (found + 1))
    for search in searches:
        beyond_strangers = search.evidence >= search.of_strangers + log(sqrt(_ODDS))
        # Similar lesions agree in some features, but one lesion agrees in most.
        sure = beyond_strangers & (search.evidence >= np.maximum(least, search.attainable / 2)) & (twins == NOBODY)
        if found:
            sure &= ~np.isin(search.twins, twins)
        twins[:] = np.where(sure, search.twins, twins)
