"""The command line: arguments in, one command, messages out."""

from radiomics_pipeline.cli.program import app, main

__all__ = ["app", "main"]
