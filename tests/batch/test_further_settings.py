"""What a parameter file cannot hold is recorded beside it, and is never lost without a word."""

import json
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, extract, inspect, train
from radiomics_pipeline.batch.protocols import read_protocol, write_protocol
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Rim

FIRST_RELEASE = Path(__file__).parent / "first-release"


@pytest.fixture
def scans(tmp_path):
    mask = np.zeros((20, 20, 20), np.uint8)
    mask[7:13, 7:13, 7:13], mask[1:3, 1:3, 1:3] = 2, 1
    for name, voxels in {"mask": mask, "scan": (np.arange(8000).reshape(mask.shape) % 97).astype(np.int16)}.items():
        nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / f"{name}.nii")
    paths = {"Image": tmp_path / "scan.nii", "Mask": tmp_path / "mask.nii"}
    return pd.DataFrame({"ID": "SYNTHETIC-1", "Region": ["arterial", "venous"], **paths})


@pytest.fixture
def written(scans, tmp_path):
    extract(scans, tmp_path / "out/f.csv", params=FIRST_RELEASE / "features.params.yaml")
    return tmp_path / "out"


def test_the_first_releases_files_give_its_settings_and_its_values(written):
    protocol = read_protocol(FIRST_RELEASE / "features.params.yaml")
    assert (protocol.as_stored, protocol.any_units, protocol.label) == (True, True, "2")
    assert (protocol.regions, protocol.rim) == (("arterial", "venous"), Rim(width=3, hu_range=(-190, 250)))
    pd.testing.assert_frame_equal(pd.read_csv(written / "f.csv"), pd.read_csv(FIRST_RELEASE / "features.csv"))
    assert read_protocol(written / "f.params.yaml") == protocol
    assert json.loads((written / "f.extraction.json").read_text())["radiomics-pipeline"]["rim"]["width"] == 3


def test_pyradiomics_loads_the_parameter_file(written, pyradiomics):
    extractor = pyradiomics.featureextractor.RadiomicsFeatureExtractor(str(written / "f.params.yaml"))
    assert extractor.enabledFeatures == {"shape": ["VoxelVolume"], "firstorder": ["Mean"]}


def test_a_copy_without_the_further_settings_is_refused(written, scans, tmp_path):
    table = pd.concat([pd.read_csv(written / "f.csv")] * 2).assign(ID=["A", "B"], LN=[0, 1])
    table.to_csv(tmp_path / "f.csv", index=False)
    shutil.copy(written / "f.params.yaml", tmp_path)
    for command in (
        lambda: train(tmp_path / "f.csv", outcome="LN"),
        lambda: inspect(tmp_path / "f.csv"),
        lambda: extract(scans, params=tmp_path / "f.params.yaml"),
    ):
        with pytest.raises(InputError, match=r"f.extraction.json, which is missing. Copy the one"):
            command()


def test_another_runs_settings_are_refused_but_a_renamed_or_resaved_file_is_not(written):
    expected, settings = read_protocol(written / "f.params.yaml"), written / "f.extraction.json"
    for path in (settings, written / "f.params.yaml"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_protocol(shutil.copy(written / "f.params.yaml", written / "mine.yaml")) == expected
    for content in (settings.read_bytes().replace(b"250", b"300"), b"", b"[]"):
        settings.write_bytes(content)
        with pytest.raises(InputError, match="was changed, or is from another run"):
            read_protocol(written / "f.params.yaml")


def test_with_nothing_more_to_record_there_is_no_further_file(written, scans):
    (written / "own.yaml").write_text("featureClass: {firstorder: [Mean]}")
    extract(scans[:1].drop(columns="Region").assign(Label=2), written / "f.csv", params=written / "own.yaml")
    assert not (written / "f.extraction.json").exists() and "#" not in (written / "f.params.yaml").read_text()


def test_a_users_file_of_that_name_is_not_overwritten(scans, tmp_path):
    (tmp_path / "f.extraction.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match=r"f.extraction.json"):
        extract(scans, tmp_path / "f.csv", params=FIRST_RELEASE / "features.params.yaml")
    assert (tmp_path / "f.extraction.json").read_text() == '{"mine": 1}'


def test_names_stay_text_and_a_default_rim_is_stated_in_full(tmp_path):
    protocol = Protocol(parameters=read_protocol("ct-107").parameters, label="09", regions=("静脉期",), rim=Rim())
    write_protocol(protocol, tmp_path / "f.params.yaml")
    assert read_protocol(tmp_path / "f.params.yaml") == protocol
    assert '"rim":{"width":3.0,"hu_range":[-190.0,300.0]}' in protocol.model_dump_json(exclude_defaults=True)
