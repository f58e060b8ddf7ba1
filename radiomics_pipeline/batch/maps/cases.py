"""The maps of one row of a manifest, as a worker makes them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radiomics_pipeline.batch.maps.folder import require_replaceable
from radiomics_pipeline.batch.maps.nifti import encode, header_for
from radiomics_pipeline.batch.maps.reading import SUFFIX
from radiomics_pipeline.batch.measure.cases import explain, read_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.windows import margin_for
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.maps.settings import MapSettings
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.outputs.single import replacing
from segmentation_io.geometry.placement import carried


@dataclass(frozen=True)
class MapJob:
    """The maps that one row still lacks."""

    entry: Entry
    settings: MapSettings
    folder: Path
    key: str


def write_maps(job: MapJob, protocol: Protocol) -> str | None:
    """Write each map whole or not at all. Return why that failed, if it did."""
    from radiomics_pipeline.runtime.compiler import announcing

    try:
        with announcing("the feature maps"), np.errstate(invalid="ignore", over="ignore"):
            _write(job, protocol)
    except OSError as error:
        return f"{job.folder} cannot be written ({error.strerror}). Check the folder and the free space."
    except Exception as error:  # whatever one case raises, the others go on
        return explain(error)
    return None


def _write(job: MapJob, protocol: Protocol) -> None:
    from radiomics_pipeline.features.maps.mapping import RegionMaps, reaching

    parameters, fill = Parameters.from_mapping(protocol.parameters), job.settings.background
    engine = BuiltinEngine(reaching(parameters, job.settings).to_mapping())
    case = read_entry(job.entry, protocol, lambda spacing: margin_for([engine], spacing))
    assert case.placement is not None and job.entry.image is not None
    region, measured, stored = case.regions[0], case.placement.measured, case.placement.stored
    maps = RegionMaps(case.volume, region, parameters, job.settings)
    origins, start = carried(maps.origins(), region.start, measured, stored, -1)
    header = header_for(job.entry.image, stored)
    for feature, values in maps:
        path = job.folder / f"{feature}{SUFFIX}"
        box = np.append(values, np.float32(fill))[origins]  # an origin of -1 finds the background
        content = encode(header, box, start, stored.shape, fill=fill, key=job.key, name=path.name)
        require_replaceable(path)
        with replacing(path) as scratch:
            scratch.write_bytes(content)
