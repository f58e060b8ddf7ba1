import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from batch.manifests import MEAN, QUICK, manifest
from scans.exports import ct, write_all
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import features
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.commands.extract import extract
from radiomics_pipeline.files import read_settings
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table


def test_outputs(folder):
    rows = ["007,scans/b.nii.gz,scans/mask.nii.gz,Li Wei,=1+1", r"003,scans\a.nii.gz,scans\mask.nii.gz,Ann Roe,North"]
    result = extract(manifest(folder, *rows, header="id,image,MASK,Patient name,Site"), folder / "out/f.csv", **QUICK)
    written = pd.read_csv(folder / "out/f.csv", dtype=str)
    assert list(written.columns[:4]) == ["ID", "image", "MASK", "Site"] and written.shape == (2, 4 + 107)
    assert list(written["ID"]) == ["007", "003"] and list(written["Site"]) == ["'=1+1", "North"]
    pd.testing.assert_frame_equal(written.iloc[:, 4:].map(float), result.features.iloc[:, 4:], check_exact=True)
    assert float(written[MEAN][0]) - float(written[MEAN][1]) == pytest.approx(100, abs=1)
    assert sorted(path.name for path in (folder / "out").iterdir()) == [
        ".radiomics-cache",
        "f.csv",
        "f.doubts.csv",
        "f.outlines.csv",
        "f.params.yaml",
        "f.qc.html",
    ]
    saved, preset = (read_settings(name, "params") for name in (folder / "out/f.params.yaml", "ct-107"))
    assert features.Parameters.from_mapping(saved) == features.Parameters.from_mapping(preset)


def test_bad_cases_stop_no_other_and_a_clean_rerun_removes_their_list(folder):
    rows = [
        "gone,scans/none.nii.gz,scans/mask.nii.gz",
        "good,scans/a.nii.gz,scans/mask.nii.gz",
        "blank,scans/a.nii.gz,",
        "empty,scans/a.nii.gz,scans/empty.nii.gz",
        "twice,scans/mask.nii.gz,scans/mask.nii.gz",
    ]
    result = extract(manifest(folder, *rows), folder / "f.csv", **QUICK)
    assert list(result.features["ID"]) == ["good"]
    problems = pd.read_csv(folder / "f.problems.csv").set_index("ID")["problem"].to_dict()
    assert problems == result.problems and list(problems) == ["gone", "blank", "empty", "twice"]
    assert str((folder / "scans/none.nii.gz").resolve()) in problems["gone"]
    assert "Mask cell is empty" in problems["blank"] and "not in Hounsfield units" in problems["twice"]
    extract(manifest(folder), folder / "f.csv", **QUICK)
    assert not (folder / "f.problems.csv").exists()


@pytest.mark.parametrize(("error", "message"), [(ZeroDivisionError("odd"), "odd"), (MemoryError(), "enough memory")])
def test_any_exception_becomes_a_problem(folder, monkeypatch, error, message):
    real = features.extract_features

    def fails_on_b(volume, region, parameters):
        if volume.voxels.max() > IMAGE.max():
            raise error
        return real(volume, region, parameters)

    monkeypatch.setattr("radiomics_pipeline.features.extraction.extract_features", fails_on_b)
    with pytest.raises(InputError, match=f"could be measured. b: .*{message}"):
        extract(manifest(folder, "b,scans/b.nii.gz,scans/mask.nii.gz"), **QUICK)


def test_when_every_case_fails_an_earlier_table_survives(folder):
    (folder / "f.csv").write_text("earlier")
    with pytest.raises(InputError, match=r"No case of manifest.csv could be measured. A: the mask .* is empty"):
        extract(manifest(folder, "A,scans/a.nii.gz,scans/empty.nii.gz"), folder / "f.csv", **QUICK)
    assert (folder / "f.csv").read_text() == "earlier" and (folder / "f.problems.csv").exists()


def test_a_dataframe_gives_the_same_with_any_number_of_workers(folder, monkeypatch):
    monkeypatch.chdir(folder)
    frame = pd.DataFrame(
        {"Image": ["scans/a.nii.gz", "scans/b.nii.gz"], "Mask": "scans/mask.nii.gz", "Label": [255, np.nan]}
    )
    one, two = (extract(frame, params="ct-107", jobs=jobs).features for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert list(one["ID"]) == ["row-1", "row-2"]


def test_labels_and_a_parameter_file_that_is_also_the_output(folder):
    labels = MASK * 2
    labels[9:11, 2:6, 2:6] = 1
    save(labels, folder / "scans/labels.nii.gz")
    params = folder / "f.params.yaml"
    text = "# mine\n" + yaml.safe_dump({"imageType": {"Original": {}}})
    params.write_text(text)
    rows = ["A,scans/a.nii.gz,scans/labels.nii.gz,2", "B,scans/a.nii.gz,scans/labels.nii.gz,1"]
    result = extract(manifest(folder, *rows, header="ID,Image,Mask,Label"), folder / "f.csv", params=params, jobs=1)
    assert list(result.features[MEAN]) == pytest.approx([IMAGE[labels == label].mean() for label in (2, 1)])
    assert params.read_text() == text


def test_the_parameters_label_serves_where_the_manifest_has_none(folder):
    labels = MASK * 2
    labels[9:11, 2:6, 2:6] = 1
    save(labels, folder / "scans/mask.nii.gz")
    (folder / "own.yaml").write_text("setting: {label: 2}")
    rows = ["A,scans/a.nii.gz,scans/mask.nii.gz,", "B,scans/a.nii.gz,scans/mask.nii.gz,1"]
    result = extract(manifest(folder, *rows, header="ID,Image,Mask,Label"), params=folder / "own.yaml", jobs=1)
    assert list(result.features[MEAN]) == pytest.approx([IMAGE[labels == label].mean() for label in (2, 1)])


def test_any_units(folder):
    save((IMAGE % 256).astype(np.uint8), folder / "scans/a.nii.gz")
    with pytest.raises(InputError, match="8-bit"):
        extract(manifest(folder), **QUICK)
    assert len(extract(manifest(folder), any_units=True, **QUICK).features) == 1


def test_a_feature_table_is_no_manifest_but_can_be_measured_afresh(folder):
    first = extract(manifest(folder), folder / "f.csv", **QUICK).features
    assert is_manifest(read_table(folder / "manifest.csv")) and not is_manifest(read_table(folder / "f.csv"))
    pd.testing.assert_frame_equal(extract(folder / "f.csv", **QUICK).features, first)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("scans/../manifest.csv", "would overwrite an input"),
        ("manifest.csv/f.csv", "cannot be written"),
        ("taken.csv", "cannot be written"),
        ("features.xlsx", "does not end in .csv"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(folder, output, message, capsys):
    (folder / "taken.csv").mkdir()
    with pytest.raises(InputError, match=message):
        extract(manifest(folder), folder / output, **QUICK)
    assert "Extracting" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("ID,Image,Masks", ["A,a,m"], 'no column "Mask"'),
        ("ID,Image,Mask,Region", ["A,a,m,core", "A,a,m,Core"], 'A has the region "core" in .*row 2 too'),
        ("ID,Image,Mask,Region", ["A,a,m,core", "B,a,m,"], "row 3, column Region is empty"),
        ("ID,Image,Mask,Region", ["A,a,m,diagnostics"], "Rename the region"),
        ("ID,Image,Mask,Region,LN", ["A,a,m,core,1", "A,a,m,rim,0"], "A: .*column LN differs from .*row 3"),
        ("ID,Image,Mask", ["A,a,m", "A,b,m"], 'the ID "A" is also in'),
    ],
)
def test_bad_manifests(folder, header, rows, message):
    with pytest.raises(InputError, match=message):
        extract(manifest(folder, *rows, header=header), **QUICK)


def test_workers_do_not_load_pandas():
    code = "import sys, radiomics_pipeline.batch.measure.cases; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_awkward_exports_give_the_same_features_or_are_refused(shared, tmp_path):
    pytest.importorskip("highdicom")
    subprocess.run([sys.executable, shared / "tools/awkward_scans.py", tmp_path], check=True)
    result = extract(tmp_path / "manifest.csv", jobs=1)
    values = result.features.set_index("ID").select_dtypes("number")
    for case, expect, _ in pd.read_csv(tmp_path / "expected.csv").itertuples(index=False):
        if expect == "same":
            np.testing.assert_allclose(values.loc[case], values.loc["plain"], rtol=1e-6, err_msg=case)
        else:
            assert "unexpectedly" not in result.problems[case]


@pytest.mark.slow
def test_the_first_run_announces_the_compile_and_gives_the_numbers_of_later_runs(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "compiled"))
    code = f"""
import numpy as np, radiomics_pipeline as r
from radiomics_pipeline.features import Parameters, extract_features
from segmentation_io.volume import Region, Volume
r.extract({str(manifest(folder))!r}, params='ct-107')
for voxels in np.random.default_rng(0).normal(40, 200, (10, 9, 9, 9)):
    case = Volume(voxels, (0, 0, 0), voxels.shape, (1.0, 1.0, 1.0)), Region(voxels > -200, (0, 0, 0))
    print(extract_features(*case, Parameters.from_mapping({{}})))
"""
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True, check=True) for _ in range(2)]
    assert [run.stderr.count(b"Compiling the feature engine") for run in runs] == [1, 0]
    assert b"glcm_MCC" in runs[0].stdout
    assert runs[0].stdout == runs[1].stdout


def test_the_series_column_chooses_within_a_dicom_folder(folder):
    write_all(ct() + ct(IMAGE + 60, SeriesNumber=2, SeriesDescription="Arterial"), folder / "ct")
    rows = [f"{case},ct,scans/mask.nii.gz,{series}" for case, series in [("a", 3), ("b", "arterial"), ("c", "")]]
    result = extract(manifest(folder, *rows, header="ID,Image,Mask,Series"), **QUICK)
    assert result.features[MEAN].diff()[1] == pytest.approx(60, abs=1)
    assert "2 series or phases" in result.problems["c"]
