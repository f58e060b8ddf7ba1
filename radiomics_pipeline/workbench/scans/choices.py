"""What a person can choose from, for one row. Each list holds the row's present value, so that saving loses nothing."""

from contextlib import suppress
from pathlib import Path

from radiomics_pipeline.batch.correct.rows import Pairing, Row
from radiomics_pipeline.runtime.phrases import counted

_MOST_STRAYS = 100


def files_for(pairing: Pairing, row: Row, column: str) -> list[str]:
    """The patient's own scans or masks, and then those that were paired with nobody."""
    columns = ["Image"] if column == "Image" else ["Mask", "Mask2"]

    def files(one: Row) -> list[str]:
        listed = [cells.get(name, "") for cells in (one.cells, one.found or {}) for name in columns]
        return [*listed, *(one.scans if column == "Image" else one.masks)]

    own = [cell for one in [row, *pairing.patient(row)] for cell in files(one)]
    strays = [cell for one in pairing.rows if not (one["Image"] and one["Mask"]) for cell in files(one) if cell]
    return list(filter(None, dict.fromkeys([*own, *strays[:_MOST_STRAYS]])))


def series_of(row: Row, study: Path) -> dict[str, str]:
    """By its name in the manifest, each series of a DICOM scan."""
    from segmentation_io import ScanError, series_in

    titles = {}
    with suppress(ScanError, OSError, ValueError):
        for one in series_in(study / row["Image"]) if row["Image"] else []:
            facts = ", ".join(filter(None, [one.description, counted(one.slices, "slice")]))
            titles[one.name] = f"Series {one.name}: {facts}"
    return _with(row["Series"], titles)


def structures_of(row: Row, study: Path) -> dict[str, str]:
    """By its label in the manifest, each structure of the mask."""
    from segmentation_io import ScanError
    from segmentation_io.structures import structures_in

    titles = {}
    with suppress(ScanError, OSError, ValueError):
        titles = {one.label: one.title for one in structures_in(study / row["Mask"])} if row["Mask"] else {}
    return _with(row["Label"], titles)


def _with(chosen: str, titles: dict[str, str]) -> dict[str, str]:
    return titles if not chosen or chosen in titles else {chosen: f"{chosen} (as chosen before)", **titles}
