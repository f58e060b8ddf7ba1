"""The step, and what all of its pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from radiomics_pipeline.batch.correct import storage
from radiomics_pipeline.batch.correct.rows import Pairing
from radiomics_pipeline.workbench.scans.features import MANIFEST
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web import Step

STEP = Step("scans", "Scans", __package__)
# Later steps add what must follow a patient from one ID to another. Each is called under the study's lock.
ON_RENAME: list[Callable[[Study, str, str], None]] = []


def pairing_of(study: Study) -> Pairing:
    """The rows of the study's manifest, with those that were left out."""
    return storage.load(study.folder / MANIFEST)


@contextmanager
def editing(study: Study) -> Iterator[Pairing]:
    """The rows, which are saved when the block ends. The study's lock keeps two tabs from undoing each other."""
    with study.editing():
        pairing = pairing_of(study)
        yield pairing
        storage.save(pairing, study.folder / MANIFEST)
