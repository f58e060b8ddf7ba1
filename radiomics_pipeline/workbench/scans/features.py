"""Where a study's manifest and features are, for the steps that follow."""

from pathlib import Path
from typing import NamedTuple

from radiomics_pipeline.workbench.store import Study

MANIFEST, FEATURES, RESULT = "manifest.csv", "features.csv", "features"
MAPS = "maps"  # the folder of voxel maps


class StudyFeatures(NamedTuple):
    """The files of the step Scans. One that does not exist yet is None."""

    manifest: Path | None
    table: Path | None
    out_of_date: bool  # whether the manifest or a scan has changed since the table was measured


def current_maps(study: Study) -> Path | None:
    """The folder of voxel maps, if the last measuring wrote any. Those of an earlier outline or scan would mislead."""
    result = study.result(RESULT)
    if not (result and result.options.get("maps")) or result.out_of_date:
        return None
    return study.folder / MAPS


def study_features(study: Study) -> StudyFeatures:
    """The study's manifest and table of features. It is quick, and imports no table library."""
    manifest, table = (path if path.is_file() else None for path in (study.folder / MANIFEST, study.folder / FEATURES))
    if not (manifest and table):
        return StudyFeatures(manifest, table, False)
    if result := study.result(RESULT):
        return StudyFeatures(manifest, table, result.out_of_date)
    # The command line leaves no record of its inputs, so the files' times must tell.
    return StudyFeatures(manifest, table, manifest.stat().st_mtime_ns > table.stat().st_mtime_ns)
