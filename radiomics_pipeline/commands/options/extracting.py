"""The options of `extract`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options


def _listed_widths(widths: object) -> object:
    """One width may be given without a list."""
    return widths if isinstance(widths, Iterable) and not isinstance(widths, str) else [widths]


def _listed_pairs(pairs: object) -> object:
    """One pair may be given without a list."""
    alone = isinstance(pairs, list | tuple) and pairs and not isinstance(pairs[0], list | tuple)
    return [pairs] if alone else pairs


class ExtractOptions(Options):
    """The options of `extract`."""

    manifest: Annotated[
        Any,
        fields.AS_TABLE,
        Field(description="A table with the columns ID, Image and Mask, or a folder of scans."),
        CommandLine("MANIFEST|FOLDER", Path, argument=True),
    ]
    output: fields.OutputTable = None
    params: Annotated[str, fields.AS_PATH, Field(description=fields.PARAMS_HELP), CommandLine("NAME|FILE")] = "ct-1130"
    id: fields.Id = None
    label: fields.Label = None
    as_stored: fields.AsStored = False
    engine: fields.Engine = None
    any_units: fields.AnyUnits = False
    rim: Annotated[
        list[float],
        BeforeValidator(_listed_widths),
        Field(description="Also measure a rim this wide around each mask, or inside it if negative; repeatable."),
        CommandLine("MM"),
    ] = Field(default=[])
    rim_range: Annotated[
        tuple[float, float] | None,
        Field(description="The HU that a rim around the mask keeps."),
        CommandLine("LOW HIGH", otherwise="-190 300"),
    ] = None
    largest_slice: Annotated[bool, Field(description="Also measure the largest axial section, in 2D.")] = False
    habitats: Annotated[
        int | None, Field(description="Also divide each tumour into this many subregions."), CommandLine("N")
    ] = None
    change: Annotated[
        list[tuple[str, str]],
        BeforeValidator(_listed_pairs),
        Field(description="Also give each feature's change from region A to region B; repeatable."),
        CommandLine("A B", list[Any], pairs=True),
    ] = Field(default=[])
    body_composition: Annotated[
        fields.Names,
        Field(description="A Region of fat or muscle, which gives only its area, volume and mean HU; repeatable."),
        CommandLine("REGION"),
    ] = Field(default=[])
    deep: Annotated[
        str | None,
        fields.AS_PATH,
        Field(description="Also give the embeddings of a pretrained timm network: its name, or its folder."),
        CommandLine("NETWORK"),
    ] = None
    maps: Annotated[
        Path | None, fields.AS_PATH, Field(description="Also write each feature's voxel map here."), CommandLine("DIR")
    ] = None
    no_paths: Annotated[bool, Field(description="Copy no path from the manifest to the table.")] = False
    encoding: fields.Encoding = None
    cache: fields.Cache = None
    jobs: fields.Jobs = None
    scheduler: fields.Scheduler = None
