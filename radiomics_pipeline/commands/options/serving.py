"""The options of `workbench`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options


class WorkbenchOptions(Options):
    """The options of `workbench`."""

    folder: Annotated[
        Path,
        fields.AS_PATH,
        Field(description="The study's folder, which is made if need be."),
        CommandLine("[FOLDER]", argument=True),
    ] = Path("radiomics-study")
    port: Annotated[
        int | None,
        Field(description="The port on this computer.", ge=0, le=65535),
        CommandLine("N", otherwise="a free one"),
    ] = None
    no_browser: Annotated[bool, Field(description="Print the address, and open no browser.")] = False
