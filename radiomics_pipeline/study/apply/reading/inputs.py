"""All the inputs of a saved model, read from new patients' tables."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from radiomics_pipeline.batch.needed import given_by_scans
from radiomics_pipeline.predictor import Input, Model, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.study.apply.reading.cells import CellReader, Findings, is_whole_column, quoted
from radiomics_pipeline.study.apply.reading.new_inputs import NewCode, new_codes, read_new_input
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.join.joined import Disagreement, Joined
from radiomics_pipeline.tables.join.matching import SOURCE

T = TypeVar("T")
_LISTING = "`radiomics-pipeline predict MODEL`, with no table, lists the columns."


@dataclass(frozen=True)
class Reading:
    """New patients' values, in which each bad cell is missing, and what was found on the way."""

    given: dict[str, Floats]
    findings: Findings
    codes: list[NewCode]
    spoilt: dict[str, list[int]]  # By input, the patients whose cell is bad.


def ready_scores(predictor: Predictor, table: Joined) -> list[str]:
    """Return the scores that come from a column of their own, because the table lacks their features."""
    return [s.name for s in predictor.rad_scores if table.find(s.name) and not all(map(table.find, s.features))]


def needed_columns(predictor: Predictor, model: Model, table: Joined) -> list[str]:
    """Return the inputs that this table must hold for the model, with a ready score in place of its features."""
    ready = ready_scores(predictor, table)
    sources = predictor.sources(name for name in model.input_names if name not in ready)
    return [*(item.name for item in sources), *(name for name in model.input_names if name in ready)]


def read_patients(predictor: Predictor, needed: list[str], table: Joined) -> Reading:
    """Read the needed inputs, and whatever gives the file's other scores. A fault in the latter costs no risk."""
    site = predictor.harmoniser.site if predictor.harmoniser else None
    _refuse_absent(predictor, [name for name in needed if name != site], table)
    features = (name for s in predictor.rad_scores if all(map(table.find, s.features)) for name in s.features)
    names = dict.fromkeys([*needed, *ready_scores(predictor, table), *features])
    columns = {name: table.require(name, "") for name in names if name != site}
    _refuse_shared_columns(columns, table)
    reader, reading, wanted = CellReader(table), Reading({}, Findings(), [], {}), set(needed)
    edges = {edge for column in predictor.derived for edge in column.edges}
    for name, column in columns.items():
        findings = Findings()
        try:
            values, codes = _read_column(predictor, predictor.by_name[name], reader, table, column, edges, findings)
        except InputError:
            if name in wanted:
                raise
            values, codes = np.full(len(table.ids), np.nan), []
            findings.faults = {patient: [] for patient in range(len(table.ids))}
        reading.given[name] = values
        reading.codes.extend(codes)
        reading.spoilt[name] = list(findings.faults)
        if name in wanted:
            reading.findings.extend(findings)
    reading.given.update(_read_sites(predictor, reading, table, needed=site in wanted))
    return reading


def _read_column(
    predictor: Predictor,
    item: Input,
    reader: CellReader,
    table: Joined,
    column: str,
    edges: Collection[float],
    findings: Findings,
) -> tuple[Floats, list[NewCode]]:
    # A code among categories is no level, and must be known before the cells are judged.
    codes = new_codes(item, table, column) if item.levels else []
    cleaned = reader.cleaned(column, _with_codes(item, codes), findings)
    codes = codes if item.levels else new_codes(item, cleaned, column)
    item = _with_codes(item, codes)
    values = _agreeing(cleaned, column, findings, lambda own: read_new_input(predictor, item, own, column, edges))
    return values, codes


def _with_codes(item: Input, codes: list[NewCode]) -> Input:
    return item.model_copy(update={"codes": (*item.codes, *(found.code.value for found in codes))}) if codes else item


def _agreeing[T](table: Joined, column: str, findings: Findings, read: Callable[[Joined], T]) -> T:
    """Read a column without the patients whose own cells contradict each other."""
    count = 0
    while True:
        try:
            return read(table)
        except Disagreement as error:
            if is_whole_column(count := count + 1, len(table.ids)):
                raise
            findings.fault(error.patient, f"column {column}: this patient's rows or tables differ. Correct one.")
            kept = [(source, np.flatnonzero(source.patients != error.patient)) for source in table.cells[column]]
            sources = [replace(one, table=one.table.take(rows), patients=one.patients[rows]) for one, rows in kept]
            table = replace(table, cells={column: sources})


def _refuse_absent(predictor: Predictor, names: Iterable[str], table: Joined) -> None:
    if absent := [name for name in names if not table.find(name)]:
        absent.sort(key=lambda name: predictor.by_name[name].radiomic)  # a thousand features would hide the rest
        listed = abridged((f'"{name}"' for name in absent), 5)
        scans, _ = given_by_scans(predictor, predictor.sources(absent))
        remedy = "Add Image and Mask columns, or the features" if scans else "Add what is missing"
        raise InputError(f"{table.name} has no column {listed}, which the model needs. {remedy}. {_LISTING}")


def _refuse_shared_columns(columns: dict[str, str], table: Joined) -> None:
    """Loose spelling must not let one column stand in for two inputs, as PT could for pT."""
    owners = {column: name for name, column in columns.items() if name == column}
    for name, column in columns.items():
        if owners.setdefault(column, name) != name:
            raise InputError(f'{table.name} has no column "{name}" apart from "{column}". The model needs both.')


def _read_sites(predictor: Predictor, reading: Reading, table: Joined, *, needed: bool) -> dict[str, Floats]:
    """Sites that the model lacks are numbered after its own. ComBat is tried here, where they still have names."""
    harmoniser, given = predictor.harmoniser, reading.given
    if harmoniser is None or not (features := [name for name in harmoniser.features if name in given]):
        return {}
    site, findings = harmoniser.site, reading.findings if needed else Findings()
    if site == SOURCE and not table.find(SOURCE):  # one file, of a model that was trained on several
        cells = [table.cells[table.require(features[0], "")][0].table.stem] * len(table.ids)
    elif needed or table.find(site):
        column = table.require(site, "The model harmonises features by site: add that column.")
        cells = _agreeing(table, column, findings, lambda own: own.text(column))
    else:
        cells = [""] * len(table.ids)
    if needed and is_whole_column(cells.count(""), len(cells)):
        case = table.ids[cells.index("")]
        raise InputError(f"{case} has no site. The model harmonises features by it: fill the column {site}.")
    levels = {level_key(level): level for level in harmoniser.levels}
    for cell in filter(None, cells):
        levels.setdefault(level_key(cell), cell)
    codes = {key: float(code) for code, key in enumerate(levels)}
    sites = np.array([codes[level_key(cell)] if cell else np.nan for cell in cells])
    for patient in np.flatnonzero(np.isnan(sites)).tolist():
        findings.fault(patient, f"column {site}: there is no site. The model harmonises features by it: fill the cell.")
    named = harmoniser.model_copy(update={"levels": tuple(levels.values())})
    known, refused = ", ".join(harmoniser.levels[at] for at in harmoniser.fitted), 0
    for code in set(sites[~np.isnan(sites)].tolist()) - set(harmoniser.fitted):
        try:
            named.adjust({**given, site: np.where(sites == code, code, np.nan)})
        except InputError:
            patients = np.flatnonzero(sites == code).tolist()
            if needed and (is_whole_column(refused := refused + len(patients), len(cells)) or site == SOURCE):
                raise
            sites[patients] = np.nan
            together = harmoniser.new_site_patients
            remedy = f"Correct it, or give {together} of its patients together." if together else "Correct it."
            for patient in patients:
                finding = f"{quoted(cells[patient])} is a site that ComBat does not know; it knows {known}."
                findings.fault(patient, f"column {site}: {finding} {remedy}")
    return {site: sites}
