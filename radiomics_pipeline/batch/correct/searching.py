"""A folder or a manifest to the rows that a person then checks."""

from pathlib import Path

from radiomics_pipeline.batch.correct.rows import FILE_COLUMNS, Pairing, Row, cell_for
from radiomics_pipeline.batch.correct.storage import load, read_cells, save
from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from segmentation_io import ScanError
from segmentation_io.structures import structures_in


def search_into(manifest: Path, source: Path, run: Run) -> None:
    """Write the manifest of a folder, or a copy of another manifest, with the corrections that were made before."""
    study = manifest.parent
    run.begin("Pairing scans and masks")
    pairing = _of_folder(source, study) if source.is_dir() else _of_manifest(source, study)
    masks = list(dict.fromkeys(row[column] for row in pairing.rows for column in ("Mask", "Mask2") if row[column]))
    with run.counting("Reading the structures' names", len(masks)) as advance:
        for mask in masks:
            run.check_cancelled()
            note_structures(pairing, mask, study)
            advance()
    # The earlier rows are read last, so that a correction made during a long search is kept too.
    earlier = load(manifest)
    pairing.keep_corrections(earlier)
    chosen = {row[column] for row in pairing.rows for column in ("Mask", "Mask2")}.difference(masks, [""])
    for mask in chosen:
        note_structures(pairing, mask, study)
    save(pairing, manifest)


def note_structures(pairing: Pairing, mask: str, study: Path) -> None:
    """Remember the structures that a mask names."""
    try:
        named = structures_in(study / mask, unnamed=False)
    except ScanError, OSError, ValueError:
        named = []  # measuring will meet the same fault, and explain it
    pairing.structures.pop(mask, None)
    if named:
        pairing.structures[mask] = {one.label: one.title for one in named}


def _of_folder(folder: Path, study: Path) -> Pairing:
    found, rows = discover(folder, to_correct=True), []
    for record in found.manifest.to_dict("records"):
        cells = {str(column): str(cell) for column, cell in record.items()}
        cells |= {name: cell_for(folder / cells[name], study) for name in FILE_COLUMNS if cells.get(name)}
        case = cells["ID"]
        row = Row(cells, dict(cells), unpaired=found.unpaired.get(case, ""), doubt=found.doubtful.get(case, ""))
        for item in dict.fromkeys(found.files[case]):
            (row.scans if item.role == "scan" else row.masks).append(cell_for(folder / item.path, study))
        rows.append(row)
    return Pairing(rows, str(folder), list(found.notes))


def _of_manifest(manifest: Path, study: Path) -> Pairing:
    rows = [Row(cells, dict(cells)) for cells in read_cells(manifest, study)]
    if not rows:
        raise InputError(f"{manifest.name} lists no patient. Choose another manifest, or a folder of scans.")
    return Pairing(rows, str(manifest))
