"""Finding a case's maps, and reading one to lay it over the scan."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.maps.nifti import mark_of
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.names import safe_names, with_digest
from segmentation_io import Case

SUFFIX = ".nii.gz"


def list_maps(folder: Path, case_id: str, region: str = "") -> dict[str, Path]:
    """By feature, the maps that `extract --maps folder` wrote for a case. `region` is as the protocol spells it."""
    for own in (with_digest(case_id), *safe_names([case_id])):
        paths = sorted(folder.joinpath(own, *safe_names([region])).glob(f"*{SUFFIX}"))
        if found := {path.name.removesuffix(SUFFIX): path for path in paths if (mark := mark_of(path)) and mark.whole}:
            return found
    return {}


def read_map(path: Path, case: Case) -> NDArray[np.float32]:
    """A map's values [z, y, x] on the box of `case.regions[0]`, along the case's own axes. Outside it they are NaN."""
    import nibabel as nib

    assert case.placement is not None
    region, measured, stored = case.regions[0], case.placement.measured, case.placement.stored
    places = np.rint(measured.indices_in(stored, np.argwhere(region.inside) + region.start)).astype(int)
    places = np.clip(places, 0, np.subtract(stored.shape, 1))
    low, high = places.min(axis=0), places.max(axis=0) + 1
    try:
        image = nib.Nifti1Image.from_filename(path)
        if image.shape != stored.shape[::-1]:
            raise InputError(f"The map {path.name} was made from another scan. Extract again with --maps.")
        box = np.asarray(image.dataobj[tuple(map(slice, low[::-1], high[::-1], strict=True))]).T
    except OSError, EOFError, zlib.error, nib.filebasedimages.ImageFileError:
        raise InputError(f"The map {path.name} cannot be read. Delete it, and extract again with --maps.") from None
    values = np.full(region.inside.shape, np.nan, np.float32)
    values[region.inside] = box[*(places - low).T]
    return values
