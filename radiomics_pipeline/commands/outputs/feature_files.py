"""The files that `extract` writes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.further_settings import further_settings_file, is_further_settings
from radiomics_pipeline.batch.outlines import COLUMNS as OUTLINE_COLUMNS
from radiomics_pipeline.batch.outlines import outline_table
from radiomics_pipeline.batch.overlap import COLUMNS as DICE_COLUMNS
from radiomics_pipeline.batch.overlap import dice_table
from radiomics_pipeline.batch.protocols import is_written_protocol, read_protocol, write_protocol
from radiomics_pipeline.batch.quality.doubts import COLUMNS as DOUBT_COLUMNS
from radiomics_pipeline.batch.quality.doubts import doubt_table
from radiomics_pipeline.batch.quality.page import write_quality_page
from radiomics_pipeline.batch.quality.recognising import is_quality_page
from radiomics_pipeline.batch.scanners import COLUMNS as SCANNER_COLUMNS
from radiomics_pipeline.batch.scanners import scanner_table
from radiomics_pipeline.features.sources.registry import feature_origins
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.outputs import claiming, replacing_in
from radiomics_pipeline.runtime.outputs.keeping import differing, keep_copies
from radiomics_pipeline.runtime.outputs.single import opening_text
from radiomics_pipeline.tables import Table, read_table, write_csv
from radiomics_pipeline.tables.headers.names import is_diagnostic, is_feature

_SIDE_FILES = (
    ".params.yaml",
    ".problems.csv",
    ".reader2.csv",
    ".qc.html",
    ".manifest.csv",
    ".icc.csv",
    ".scanners.csv",
)


@dataclass(frozen=True)
class FeatureFiles:
    """The feature table, the files beside it, and what the run knew of them at its start."""

    features: Path
    params: Path
    problems: Path
    second_reader: Path
    quality: Path
    manifest: Path
    agreement: Path
    scanners: Path
    given_params: Path
    inferred: pd.DataFrame | None  # the manifest of a folder of scans

    @property
    def further_settings(self) -> Path:
        """The file of what a parameter file cannot hold. It is written only if there is any."""
        return further_settings_file(self.params)

    @property
    def outlines(self) -> Path:
        """The file of each outline's slices, their spacing and the phase."""
        return self.features.with_suffix(".outlines.csv")

    @property
    def dice(self) -> Path:
        """The file of the overlap between each patient's Mask and Mask2."""
        return self.features.with_suffix(".dice.csv")

    @property
    def doubts(self) -> Path:
        """The file of the quality page's order and reasons."""
        return self.features.with_suffix(".doubts.csv")

    @property
    def keeps_params(self) -> bool:
        """Whether `--params` names the very file that records the parameters. Its text then stays."""
        return _same_file(self.params, self.given_params)


@at_fault("output")
def claim_features(output: Path, inputs: list[Path], table: Table, params: Path, *, inferred: bool) -> FeatureFiles:
    """Find out now, and not after an hour's work, whether the results of the manifest `table` can be written.

    A manifest that was `inferred` from a folder is written at once, to be checked while the work runs, unless it would
    stand beside an earlier run's table.
    """
    if output.suffix.lower() != ".csv":
        raise InputError(f"The output {output} does not end in .csv. Name a file such as features.csv.")
    params_file, problems, second_reader, quality, manifest, agreement, scanners = map(output.with_suffix, _SIDE_FILES)
    frame = pd.DataFrame({column: table.text(column) for column in table.columns}) if inferred else None
    outputs = FeatureFiles(
        output, params_file, problems, second_reader, quality, manifest, agreement, scanners, params, frame
    )
    certain = [output, params_file, outputs.further_settings, quality, outputs.outlines, outputs.doubts]
    if table.find("Mask2"):
        certain += [second_reader, agreement, outputs.dice]
    if inferred:
        certain.append(manifest)
    with claiming(output.parent) as change:
        change.earlier = _earlier_files(outputs)
        for path in filter(Path.exists, {*certain, *(output.with_name(name) for name in change.earlier)}):
            if any(_same_file(path, source) for source in inputs):
                raise InputError(f"Writing {path} would overwrite an input. Choose another name for the output.")
        change.check(path.name for path in certain)
        for path in filter(Path.exists, certain):
            path.open("r+b").close()  # A file that was made read-only is to stay.
        if frame is not None and not output.exists():
            write_csv(frame, change.new / manifest.name)
            (change.new / manifest.name).replace(manifest)
    return outputs


def write_problems(outputs: FeatureFiles, problems: list[tuple[str, str]]) -> None:
    """List why no case could be measured. An earlier table stays as it was."""
    with replacing_in(outputs.features.parent) as (change,):
        change.earlier = _earlier_files(outputs) & {outputs.problems.name}
        write_csv(pd.DataFrame(problems, columns=["ID", "problem"]), change.new / outputs.problems.name)


def write_features(
    outputs: FeatureFiles,
    features: pd.DataFrame,
    found: Extraction,
    protocol: Protocol,
    problems: list[tuple[str, str]],
) -> None:
    """Replace the table and the files beside it. An earlier side file that this run has no use for is removed."""
    tables = {
        outputs.manifest: outputs.inferred,
        outputs.problems: pd.DataFrame(problems, columns=["ID", "problem"]),
        outputs.second_reader: None if found.second_reader is None else found.second_reader.reset_index(),
        outputs.agreement: _agreement(found),
        outputs.scanners: scanner_table(found.previews),
        outputs.outlines: outline_table(found.previews, found.phases),
        outputs.dice: dice_table(found.previews),
        outputs.doubts: doubt_table(found),
        outputs.features: features,
    }
    with replacing_in(outputs.features.parent) as (change,):
        for path, frame in tables.items():
            if frame is not None and not frame.empty:
                write_csv(frame, change.new / path.name)
        own_text = outputs.params.read_bytes() if outputs.keeps_params else None
        write_protocol(protocol, change.new / outputs.params.name, own_text)
        write_quality_page(found, problems, change.new / outputs.quality.name)
        change.earlier, change.main = _earlier_files(outputs), outputs.features.name
        keep_copies(change, differing(change, _saved_since(outputs, change.earlier)), "the files that you changed")


def _saved_since(outputs: FeatureFiles, names: set[str]) -> list[str]:
    """Those of the earlier files that are newer than their quality page, which a run writes last."""
    if outputs.quality.name not in names:
        return []
    paths = filter(Path.is_file, map(outputs.features.with_name, names - {outputs.manifest.name}))
    return [path.name for path in paths if path.stat().st_mtime_ns > outputs.quality.stat().st_mtime_ns]


def _agreement(found: Extraction) -> pd.DataFrame | None:
    """Each feature's ICC between the two readers."""
    if (second := found.second_reader) is None or len(second) < 2:
        return None
    from radiomics_pipeline.stats.screening.agreement import icc_summary

    readings = np.stack([found.features.loc[second.index].to_numpy(), second.to_numpy()], axis=1)
    return pd.DataFrame({"feature": second.columns, **icc_summary(readings)})


def _earlier_files(outputs: FeatureFiles) -> set[str]:
    """The table is replaced whoever wrote it, as the user named it. The others must be recognised as ours."""
    ours = {
        outputs.features: True,
        outputs.params: outputs.keeps_params or is_written_protocol(outputs.params),
        outputs.further_settings: is_further_settings(outputs.further_settings),
        outputs.problems: opening_text(outputs.problems).startswith("ID,problem\n"),
        outputs.agreement: opening_text(outputs.agreement).startswith("feature,icc,lower,upper,patients\n"),
        outputs.scanners: opening_text(outputs.scanners).startswith(",".join(SCANNER_COLUMNS) + "\n"),
        outputs.outlines: opening_text(outputs.outlines).startswith(",".join(OUTLINE_COLUMNS) + "\n"),
        outputs.dice: opening_text(outputs.dice).startswith(",".join(DICE_COLUMNS) + "\n"),
        outputs.doubts: opening_text(outputs.doubts).startswith(",".join(DOUBT_COLUMNS) + "\n"),
        outputs.quality: is_quality_page(outputs.quality),
    }
    ours[outputs.second_reader] = _is_second_reading(outputs.second_reader, outputs.params)
    if outputs.inferred is not None:
        finished = [path for path in (outputs.quality, outputs.problems) if ours[path]]
        ours[outputs.manifest] = _is_inferred_manifest(outputs.manifest, outputs.inferred, finished)
    return {path.name for path, recognised in ours.items() if recognised}


def _is_second_reading(path: Path, params: Path) -> bool:
    """It holds IDs and features alone, and has no parameters of its own, as a table that `-o` named would."""
    # The last name may have been cut short.
    first, *others = opening_text(path).partition("\n")[0].split(",")
    names = [name.strip('"') for name in others[:-1] or others]
    unfamiliar = {name for name in names if not (is_feature(name) or is_diagnostic(name))}
    if unfamiliar:
        with suppress(InputError):
            unfamiliar.difference_update(feature_origins(read_protocol(params)))
    return first == "ID" and bool(names) and not unfamiliar and not path.with_suffix(".params.yaml").exists()


def _is_inferred_manifest(path: Path, inferred: pd.DataFrame, finished: list[Path]) -> bool:
    """Users correct these by hand. One is ours if it is no newer than its run's end, or says nothing of its own."""
    if not re.match(r"ID,Image,Mask(,Mask2)?(,Series)?(,Region)?(,Label)?\n", opening_text(path)):
        return False
    if any(path.stat().st_mtime_ns <= last.stat().st_mtime_ns for last in finished):
        return True
    table = read_table(path)
    rows = set(inferred.reindex(columns=list(table.columns)).itertuples(index=False, name=None))
    return rows.issuperset(zip(*map(table.text, table.columns), strict=True))


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError, ValueError:
        return False
