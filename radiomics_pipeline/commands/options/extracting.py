"""The options of `extract`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options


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
        float | None, Field(description="Also measure a rim this wide around each mask."), CommandLine("MM")
    ] = None
    rim_range: Annotated[
        tuple[float, float] | None,
        Field(description="The HU that the rim keeps."),
        CommandLine("LOW HIGH", otherwise="-190 300"),
    ] = None
    no_paths: Annotated[bool, Field(description="Copy no path from the manifest to the table.")] = False
    encoding: fields.Encoding = None
    cache: fields.Cache = None
    jobs: fields.Jobs = None
    scheduler: fields.Scheduler = None
