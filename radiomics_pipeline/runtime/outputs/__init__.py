"""Replacing a run's files all or not at all, and never a file that no run wrote."""

from radiomics_pipeline.runtime.outputs.record import RECORD, files_in, read_record, write_record
from radiomics_pipeline.runtime.outputs.replacement import Replacement, claiming, replacing_in

__all__ = ["RECORD", "Replacement", "claiming", "files_in", "read_record", "replacing_in", "write_record"]
