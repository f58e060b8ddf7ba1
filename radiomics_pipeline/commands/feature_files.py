"""The files that `extract` writes."""

import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.protocols import write_protocol
from radiomics_pipeline.batch.quality import write_quality_page
from radiomics_pipeline.errors import InputError
from radiomics_pipeline.predictor.protocol import Protocol
from radiomics_pipeline.tables import write_csv


@dataclass(frozen=True)
class FeatureFiles:
    features: Path
    params: Path
    problems: Path
    second_reader: Path
    quality: Path


def claim_features(output: Path, inputs: list[Path]) -> FeatureFiles:
    """Find out now, and not after an hour's work, whether the results can be written."""
    if output.suffix.lower() != ".csv":
        raise InputError(f"The output {output} does not end in .csv. Name a file such as features.csv.")
    outputs = FeatureFiles(
        output, *map(output.with_suffix, (".params.yaml", ".problems.csv", ".reader2.csv", ".qc.html"))
    )
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.parent).close()
        for path in filter(Path.exists, astuple(outputs)):
            if any(_same_file(path, source) for source in inputs):
                raise InputError(f"Writing {path} would overwrite an input. Choose another name for the output.")
            path.open("r+b").close()
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}: {error.filename}). "
            "Choose another place, or close the file if a spreadsheet has it open."
        ) from None
    return outputs


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


def write_manifest(output: Path, manifest: pd.DataFrame) -> None:
    claim_features(output, [])
    write_csv(manifest, output.with_suffix(".manifest.csv"))


def write_problems(outputs: FeatureFiles, problems: list[tuple[str, str]]) -> None:
    _write_or_remove(pd.DataFrame(problems, columns=["ID", "problem"]), outputs.problems)


def write_features(
    outputs: FeatureFiles, features: pd.DataFrame, found: Extraction, protocol: Protocol, params: Path
) -> None:
    second = None if found.second_reader is None else found.second_reader.reset_index()
    # The table goes first and comes last, so that a kill in between cannot leave it beside another run's record.
    outputs.features.unlink(missing_ok=True)
    write_protocol(protocol, outputs.params, keep_text=_same_file(outputs.params, params))
    _write_or_remove(second, outputs.second_reader)
    write_csv(features, outputs.features)
    write_quality_page(found, list(found.problems), outputs.quality)


def _write_or_remove(frame: pd.DataFrame | None, path: Path) -> None:
    if frame is None or frame.empty:
        path.unlink(missing_ok=True)
    else:
        write_csv(frame, path)
