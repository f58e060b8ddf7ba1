"""The notes that the study made as it ran."""

from collections.abc import Iterator

from radiomics_pipeline.report.blocks import Prose
from radiomics_pipeline.report.section import Concern, Section
from radiomics_pipeline.study.results import Results


def _notes(results: Results) -> Iterator[Prose]:
    yield Prose(list(results.notes), "bullets", main=True)


def _caution(results: Results) -> Iterator[str]:
    if results.notes:
        yield "The notes on this run, below, may also bear on these figures."


SECTION = Section("notes", "Notes on this run", blocks=[_notes], cautions={Concern.OTHER: _caution})
