"""Correcting one row of the manifest, or everyone's structure."""

from functools import partial
from pathlib import Path

from starlette.responses import Response
from xxhash import xxh3_64_hexdigest

from radiomics_pipeline.batch.correct.doubts import doubts
from radiomics_pipeline.batch.correct.rows import FILE_COLUMNS, Pairing, Row, cell_for
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.scans.choices import files_for, series_of, structures_of
from radiomics_pipeline.workbench.scans.listing import lines_of, short_path
from radiomics_pipeline.workbench.scans.step import ON_RENAME, STEP, editing, pairing_of
from radiomics_pipeline.workbench.web import Visit

_NEW = "new"


@STEP.get("/row/{key}")
def row_page(visit: Visit) -> Response:
    """One row, with what its files offer to choose from."""
    study = visit.study.folder
    pairing = pairing_of(visit.study)
    try:
        row = _row(pairing, visit.path["key"])
    except InputError:
        return visit.redirect(STEP.url, "That row is not in the list any more.")
    short = partial(short_path, source=pairing.source)
    return visit.render(
        "scans/row.html",
        row=row,
        version=_version(row),
        is_new=row.key == _NEW,
        line=next((line for line in lines_of(pairing, study) if line.row is row), None),
        others=[other for other in pairing.patient(row) if other is not row],
        phases=list(dict.fromkeys([*filter(None, (one["Region"] for one in pairing.rows)), "arterial", "venous"])),
        files={column: {cell: short(cell) for cell in files_for(pairing, row, column)} for column in FILE_COLUMNS},
        series=series_of(row, study),
        structures=structures_of(row, study),
    )


@STEP.post("/row/{key}")
def correct_row(visit: Visit) -> Response:
    """Save a row's corrections. The page stays if there is more to choose."""
    from radiomics_pipeline.batch.correct.searching import note_structures

    study, case = visit.study.folder, visit.text("ID")
    if not case:
        raise InputError("Give the patient an ID: the one that your spreadsheet uses.", option="ID")
    others = {column: _other_file(visit, column) for column in FILE_COLUMNS}
    with editing(visit.study) as pairing:
        row = _row(pairing, visit.path["key"])
        visit.require_version(_version(row), "This row has changed since that page was shown. Here it is as it stands.")
        cells = {column: visit.text(column) for column in ("Region", "Series", "Label")}
        for column, other in others.items():
            cells[column] = cell_for(other, study) if other else visit.text(column)
            if not other and cells[column] not in ("", *files_for(pairing, row, column)):
                raise InputError("The list has changed since this page was opened. Choose again.", option=column)
        replaced = [column for column in FILE_COLUMNS if cells[column] != row[column]]
        if "Image" in replaced:
            cells["Series"] = ""  # it named a series of the scan before
        if row.key == _NEW:
            pairing.rows.append(row := Row({"ID": case}))
        earlier = row["ID"]
        pairing.rename(row, case)
        row.correct(cells)
        row.checked = True
        for mask in filter(None, [row["Mask"], row["Mask2"]]):
            note_structures(pairing, mask, study)
        doubt = doubts(pairing, study).get(row.key)
        # Two patients under one ID would be measured as one, if their phases differ, or not at all.
        if doubt and doubt.column == "ID":
            raise InputError(
                "Another row has this ID in the same phase. Give another, or leave that row out.", option="ID"
            )
        if all(other["ID"] != earlier for other in pairing.rows):
            for follow in ON_RENAME:
                follow(visit.study, earlier, case)
    if {"Image", "Mask"}.intersection(replaced):
        return visit.redirect(f"{STEP.url}row/{row.key}", "Saved. Check the series and structure of the new files.")
    if doubt and doubt.column != "Region":
        return visit.redirect(f"{STEP.url}row/{row.key}", "Saved.")
    return visit.redirect(STEP.url, f"{case} is saved.")


@STEP.post("/row/{key}/leave")
def leave_out(visit: Visit) -> Response:
    """Take a row, or all of its patient's, out of the manifest, or bring them back."""
    what = visit.text("what")
    with editing(visit.study) as pairing:
        row = _row(pairing, visit.path["key"])
        for one in pairing.patient(row) if what == "patient" else [row]:
            one.left_out = what != "back"
    return visit.redirect(STEP.url, f"{row['ID']} is {'back in the list' if what == 'back' else 'left out'}.")


@STEP.post("/structure")
def choose_structure(visit: Visit) -> Response:
    """Measure one structure in everyone."""
    if not (label := visit.text("label")):
        raise InputError("Give the structure's name, or its number in the masks.", option="label")
    with editing(visit.study) as pairing:
        pairing.choose_structure(label)
    return visit.redirect(STEP.url, f"The structure {label} is chosen for everyone.")


def _row(pairing: Pairing, key: str) -> Row:
    if key == _NEW:
        return Row({"Label": pairing.structure}, key=_NEW)
    for row in pairing.rows:
        if row.key == key:
            return row
    raise InputError("That row is not in the list any more.")


def _version(row: Row) -> str:
    return xxh3_64_hexdigest(ascii([row[name] for name in ("ID", "Region", "Series", "Label", *FILE_COLUMNS)]).encode())


def _other_file(visit: Visit, column: str) -> Path | None:
    from segmentation_io import identify

    field = f"other_{column}"
    path = visit.chosen(field, required=False)
    if path and path.is_file() and not identify(path):
        raise InputError("That is not a DICOM, NIfTI, NRRD or MetaImage file. Choose another.", option=field)
    return path
