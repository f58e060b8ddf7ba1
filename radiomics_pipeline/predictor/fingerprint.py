"""The short name by which a printed page is matched to its model file."""

import hashlib

from radiomics_pipeline.predictor.record import Record


def short_hash(content: bytes) -> str:
    """Return twelve hexadecimal digits that stand for the content."""
    return hashlib.sha256(content).hexdigest()[:12]


class FormerFingerprint(Record):
    """The fingerprint of a migrated model, which pages printed by an earlier release bear."""

    printed: str
    content: str  # The model's hash just after migration. A model that is changed later gets a new fingerprint.
