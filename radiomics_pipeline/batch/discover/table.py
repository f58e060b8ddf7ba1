"""A folder of scans as the table that the commands work on."""

import os
from collections.abc import Sequence
from pathlib import Path

from radiomics_pipeline.batch.discover.patients import discover
from radiomics_pipeline.batch.manifest import PATH_COLUMNS, InferredManifest
from radiomics_pipeline.tables import read_table


def read_folder(
    folder: Path, base: Path = Path(), regions: Sequence[str] = (), *, by_name: bool = False
) -> InferredManifest:
    """The folder's manifest, with paths relative to `base`. `regions` are those of a model that is to be applied."""
    found = discover(folder, regions, by_name=by_name)
    frame = found.manifest.copy()
    for column in frame.columns.intersection(PATH_COLUMNS):
        frame[column] = [_path_from(base, folder.resolve() / cell) if cell else "" for cell in frame[column]]
    table = read_table(frame)
    name = folder.resolve().name
    return InferredManifest(name, table.cells, table.row_numbers, base, notes=found.notes, unpaired=found.unpaired)


def _path_from(base: Path, path: Path) -> str:
    if path.drive != base.resolve().drive:
        return path.as_posix()
    relative = Path(os.path.relpath(path, base.resolve())).as_posix()
    # A first character such as - or ~ would be read as a formula or a home folder.
    return relative if relative[0].isalnum() or relative[0] == "." else f"./{relative}"
