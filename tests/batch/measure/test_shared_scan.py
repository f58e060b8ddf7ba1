import os

import numpy as np
import pytest
from batch.manifests import QUICK, manifest
from scans import exports
from scans.phantom import IMAGE, MASK, placed, save

from radiomics_pipeline import extract
from radiomics_pipeline.batch.measure import running
from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.sharing import measure_together
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.features.sources.registry import sources_of
from segmentation_io import together
from segmentation_io.dicom import series
from segmentation_io.formats.stored import VoxelFile

PROTOCOL = ExtractionOptions("ct-107").protocol()
HEADER = "ID,Region,Image,Mask"


def assert_as_alone(entries):
    sources = sources_of(PROTOCOL)
    shared = measure_together(entries, measure_entry, PROTOCOL, sources)
    for entry, outcomes in zip(entries, shared, strict=True):
        for found, alone in zip(outcomes, measure_entry(entry, PROTOCOL, sources), strict=True):
            if isinstance(alone, str):
                assert found == alone
            else:
                assert np.array_equal(found.values, alone.values) and found.preview == alone.preview
    return [[not isinstance(outcome, str) for outcome in outcomes] for outcomes in shared]


@pytest.mark.parametrize("room", [2**24, 60_000, 0])
def test_each_row_gives_what_it_gives_alone_and_fails_alone(tmp_path, monkeypatch, room):
    monkeypatch.setattr(together, "MOST_WAITING_VOXELS", room)
    image = np.tile(IMAGE, (1, 1, 16)).astype(np.float32)
    image[5, 10, -20] = np.nan
    labels = np.zeros(image.shape, np.uint8)
    labels[..., :30], labels[..., 200:230], labels[..., -30:] = MASK, 2 * MASK[::-1], 3 * MASK
    scan, mask = (
        save(placed(array, direction=np.diag([-1.0, -1, 1])), tmp_path / name)
        for array, name in [(image, "ct.nii.gz"), (labels, "labels.nii.gz")]
    )
    entries = [Entry("A", scan, mask, label) for label in "4123"]
    entries += [Entry("A", scan, mask, "1", mask2=tmp_path / "absent.nii"), Entry("A", scan, None)]
    assert assert_as_alone(entries) == [[False], [True], [True], [False], [True, False], [False]]


def test_a_damaged_scan_fails_each_row_with_its_own_words(folder):
    scan = folder / "scans/a.nii.gz"
    scan.write_bytes(scan.read_bytes()[:-2000])
    assert (
        assert_as_alone([Entry("A", scan, folder / "scans/mask.nii.gz", region=one) for one in "xy"]) == [[False]] * 2
    )


def test_a_scan_is_passed_through_once_and_each_row_is_cached(folder, monkeypatch):
    passes, slabs = [], VoxelFile.slabs
    monkeypatch.setattr(VoxelFile, "slabs", lambda self, *box: passes.append(self.path.name) or slabs(self, *box))
    save(MASK[::-1].copy(), folder / "scans/other.nii.gz")
    rows = ["A,x,scans/a.nii.gz,scans/mask.nii.gz", "A,y,scans/a.nii.gz,scans/other.nii.gz"]
    both = extract(manifest(folder, *rows, header=HEADER), folder / "f.csv", **QUICK).features
    second = extract(manifest(folder, rows[1], header=HEADER), folder / "g.csv", **QUICK).features
    assert passes.count("a.nii.gz") == 1
    assert both.filter(like="y_original").equals(second.filter(like="y_original"))


def test_a_series_headers_are_read_once(folder, monkeypatch):
    exports.write_all(exports.ct(), folder / "dicom")
    searches, find = [], series.find_slices
    monkeypatch.setattr(series, "find_slices", lambda paths: searches.append(1) or find(paths))
    entries = [Entry("A", folder / "dicom", folder / "scans/mask.nii.gz", region=one) for one in "xy"]
    assert assert_as_alone(entries) == [[True]] * 2
    assert len(searches) == 1 + len(entries)  # once together, and once for each row alone


@pytest.mark.slow
def test_a_crash_costs_no_other_row_of_the_scan(folder, monkeypatch):
    def crashes(entry, **how):
        from radiomics_pipeline.batch.measure.cases import measure_entry

        return os._exit(1) if (entry.id, entry.region) == ("a", "y") else measure_entry(entry, **how)

    monkeypatch.setattr(running, "measure_entry", crashes)
    rows = [f"{name},{region},scans/{name}.nii.gz,scans/mask.nii.gz" for name in "ab" for region in "xy"]
    result = extract(manifest(folder, *rows, header=HEADER), **QUICK)
    assert list(result.features["ID"]) == ["b"]
    assert result.problems["a"].startswith('region "y"') and 'region "x"' not in result.problems["a"]
