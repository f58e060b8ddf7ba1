import shutil

import numpy as np
import pandas as pd
import pytest
from batch.manifests import MEAN, QUICK, manifest
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import extract
from radiomics_pipeline.batch.gathering import gather_for_training
from radiomics_pipeline.batch.measure import cases
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table

TWO_READERS = "ID,Image,Mask,Mask2"


def test_regions_become_prefixed_columns_of_one_row(folder):
    rows = [
        "A,scans/a.nii.gz,scans/mask.nii.gz,arterial,",
        "lacks,scans/a.nii.gz,scans/mask.nii.gz,arterial,50",
        "fails,scans/a.nii.gz,scans/empty.nii.gz,arterial,70",
        "fails,scans/b.nii.gz,scans/mask.nii.gz,venous,70",
        "A,scans/b.nii.gz,scans/mask.nii.gz,Venous,61",
    ]
    result = extract(manifest(folder, *rows, header="ID,Image,Mask,Region,Age"), folder / "f.csv", **QUICK)
    [row] = result.features.to_dict("records")
    assert (row["ID"], row["Age"], len(row)) == ("A", "61", 2 + 2 * 107)
    assert row[f"venous_{MEAN}"] - row[f"arterial_{MEAN}"] == pytest.approx(100, abs=1)
    assert result.problems["lacks"].startswith('region "venous": the manifest has no row')
    assert result.problems["fails"].startswith('region "arterial": the mask empty.nii.gz')


def test_a_second_mask_shares_the_reading_and_moves_no_digit(folder, monkeypatch):
    scan = np.random.default_rng(0).normal(0, 80, (14, 110, 110)).astype(np.float32)
    first, second = np.zeros((2, *scan.shape), np.uint8)
    first[4:9, 8:16, 8:17], second[3:8, 90:99, 88:99] = 1, 1
    for name, array in {"a": scan, "one": first, "two": second}.items():
        save(array, folder / f"scans/{name}.nii.gz")
    readings, real = [], cases.read_case
    monkeypatch.setattr(cases, "read_case", lambda *given, **how: readings.append(1) or real(*given, **how))
    both = extract(manifest(folder, "A,scans/a.nii.gz,scans/one.nii.gz,scans/two.nii.gz", header=TWO_READERS), **QUICK)
    assert len(readings) == 1
    for name, found in {"one": both.features, "two": both.second_reader}.items():
        alone = extract(manifest(folder, f"A,scans/a.nii.gz,scans/{name}.nii.gz"), **QUICK).features
        pd.testing.assert_frame_equal(found.filter(like="original"), alone.filter(like="original"), check_exact=True)


def test_a_failed_second_mask_does_not_cost_the_first(folder):
    rows = [
        "A,scans/a.nii.gz,scans/mask.nii.gz,scans/empty.nii.gz",
        "007,scans/b.nii.gz,scans/mask.nii.gz,scans/mask.nii.gz",
        "C,scans/b.nii.gz,scans/mask.nii.gz,",
    ]
    path = manifest(folder, *rows, header=TWO_READERS)
    result = extract(path, folder / "f.csv", **QUICK)
    assert list(result.features["ID"]) == ["A", "007", "C"] and not result.problems
    [(case, problem)] = pd.read_csv(folder / "f.problems.csv").itertuples(index=False)
    assert case == "A" and problem.startswith("Mask2: the mask empty.nii.gz")

    how = {"run": Run(1), "id_column": None, "cache": folder / ".radiomics-cache"}
    for table in map(read_table, (path, folder / "f.csv")):
        assert gather_for_training([table], ExtractionOptions("ct-107"), **how).second_reader is None
        second = gather_for_training([table], ExtractionOptions("ct-107"), **how, second_reader=True).second_reader
        pd.testing.assert_frame_equal(second, result.second_reader.set_index("ID"), check_exact=True)
    extract(manifest(folder), folder / "f.csv", **QUICK)
    assert not (folder / "f.reader2.csv").exists()


@pytest.mark.slow
def test_a_folder_leaves_a_manifest_that_works(folder):
    for name in ("images/P1.nii.gz", "images/P2.nii.gz", "masks/P1.nii.gz"):
        (folder / "-export" / name).parent.mkdir(parents=True, exist_ok=True)
        save(MASK if "masks" in name else IMAGE, folder / "-export" / name)
    for out in (folder / "out", folder):
        result = extract(folder / "-export", out / "f.csv", **QUICK)
        assert list(result.features["ID"]) == ["P1"] and "P2" in "".join(result.problems)
        assert list(pd.read_csv(out / "f.problems.csv")["ID"]) == list(result.problems)
        # A folder's table leaves out the paths, since exports often carry patients' names in them.
        again = extract(out / "f.manifest.csv", **QUICK).features
        pd.testing.assert_frame_equal(again.drop(columns=["Image", "Mask"]), result.features)
    shutil.rmtree(folder / "-export/masks")
    with pytest.raises(ValueError, match=r"No scan|no scan"):
        extract(folder / "-export", **QUICK)
