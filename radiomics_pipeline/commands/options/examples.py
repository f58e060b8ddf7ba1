"""The options of `demo` and `presets`, which give what ships with the product."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from radiomics_pipeline.commands.options import fields
from radiomics_pipeline.commands.options.base import CommandLine, Options


class DemoOptions(Options):
    """The options of `demo`."""

    output: Annotated[
        Path, fields.AS_PATH, Field(description="The folder for the results."), CommandLine("DIR", short="-o")
    ] = Path("radiomics-demo")
    survival: Annotated[bool, Field(description="Predict survival, in place of cancer in the lymph nodes.")] = False


class PresetsOptions(Options):
    """The options of `presets`."""

    name: Annotated[str | None, Field(description="The one to print."), CommandLine("[NAME]", argument=True)] = None
