"""From a hospital's folder to risks, with no manifest written by hand. The scans are synthetic."""

import shutil

import numpy as np
import pandas as pd
import pytest
from batch.manifests import MEAN
from cohorts import FEW_FOLDS
from scans.exports import ct, outlines, rtstruct, seg, write, write_all
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, inspect, predict, train, validate
from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.commands.arguments import opened_model

PATIENTS = 40


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("hospital"), np.random.default_rng(0)
    clinical = pd.DataFrame({"ID": [f"P{n:02}" for n in range(PATIENTS)], "LN": np.arange(PATIENTS) % 2})
    for number, (case, event) in enumerate(clinical.to_numpy()):
        (own := folder / "scans" / case).mkdir(parents=True)
        for phase in ("AP", "门脉期"):
            save(IMAGE + np.int16(random.normal(40 * event, 25)), own / "scan.nii").rename(own / f"{phase}.nii")
            save(MASK, own / "mask.nii").rename(own / f"{phase}_mask.nii")
            if number < 20:
                save(np.roll(MASK, 1, 2), own / "mask.nii").rename(own / f"{phase}_mask_R2.nii")
    (folder / "params.yaml").write_text("featureClass: {firstorder: [Mean, Median, Maximum]}")
    extracted = extract(folder / "scans", folder / "features.csv", params=folder / "params.yaml", jobs=1)
    results = train([folder / "features.csv", clinical], outcome="LN", recipe=FEW_FOLDS, jobs=1)
    return folder, clinical, extracted, results.predictor


def test_two_phases_and_two_readers_from_extract_to_predict(hospital):
    folder, clinical, extracted, model = hospital
    assert list(extracted.features["ID"]) == list(clinical["ID"]) and len(extracted.second_reader) == 20
    assert {f"arterial_{MEAN}", f"venous_{MEAN}"} <= set(extracted.features)
    risks = predict(model, folder / "scans", jobs=1)
    assert risks["risk"].nunique() > 2
    pd.testing.assert_frame_equal(risks, predict(model, folder / "features.csv", jobs=1))


def test_other_phases_are_passed_over_and_unpaired_patients_fail(hospital, tmp_path):
    folder, clinical, _, model = hospital
    new = shutil.copytree(folder / "scans", tmp_path / "new")
    for own in sorted(new.iterdir())[1:]:
        shutil.copy(own / "AP.nii", own / "delayed.nii")
        shutil.copy(own / "AP_mask.nii", own / "delayed_mask.nii")
    (new / "P30/AP_mask.nii").unlink()
    risks = predict(model, new, jobs=1).set_index("ID")
    assert list(risks.index[risks["risk"].isna()]) == ["P30"] and "no arterial scan" in risks["note"]["P30"]
    tables = [new, clinical.rename(columns={"ID": "Fall"})]
    # A model that is opened first has no record of the study's patients, and so can be applied to them.
    assert list(validate(opened_model(model).model_copy(), tables, outcome="LN", id="Fall", jobs=1).problems) == ["P30"]
    assert "LN" in list(inspect(tables, outcome="LN", id="Fall")["column"])


def test_a_model_of_one_phase_takes_one_and_refuses_several(hospital, tmp_path):
    folder, clinical, *_ = hospital
    venous = shutil.copytree(folder / "scans", tmp_path / "venous", ignore=shutil.ignore_patterns("AP*"))
    model = train([venous, clinical], outcome="LN", params=folder / "params.yaml", recipe=FEW_FOLDS, jobs=1).predictor
    assert not model.extraction.regions and predict(model, venous, jobs=1)["risk"].notna().all()
    with pytest.raises(InputError, match=r"phases arterial and venous.*only the phase that it was trained on"):
        predict(model, folder / "scans", jobs=1)


@pytest.mark.parametrize("subfolders", [False, True])
@pytest.mark.parametrize("kind", ["seg", "rtstruct", "nifti"])
@pytest.mark.slow
def test_a_dicom_study_with_a_mask_for_each_series(tmp_path, kind, subfolders):
    for case in ("P1", "P2"):
        own = tmp_path / "scans" / case
        for number, (description, phase) in enumerate([("Abd 平扫", ""), ("Late Arterial 5mm", "AP"), ("PVP", "VP")]):
            slices = ct(IMAGE + 50 * number, SeriesNumber=number + 2, SeriesDescription=description, PatientID=case)
            if subfolders:
                write_all(slices, own / f"study/SE{number}")
            else:
                for index, one in enumerate(slices):
                    write(one, own / f"study/{number}-{index}.dcm")
            if phase and kind == "nifti":
                save(MASK, own / f"{phase}_mask.nii")
            elif phase and kind == "seg":
                seg(slices, {"GTV": MASK}).save_as(own / f"study/{9 - number}.dcm")
            elif phase:
                drawn = rtstruct({"GTV": outlines(MASK)}, series=slices[0].SeriesInstanceUID, PatientID=case)
                write(drawn, own / f"RS{9 - number}.dcm")
    (params := tmp_path / "mean.yaml").write_text("featureClass: {firstorder: [Mean]}")
    for _ in range(2):  # the second run replaces the manifest that the first inferred
        result = extract(tmp_path / "scans", tmp_path / "f.csv", params=params, jobs=1)
    assert list(result.features["ID"]) == ["P1", "P2"] and not result.problems
    means = result.features[[f"arterial_{MEAN}", f"venous_{MEAN}"]]
    assert np.allclose(means, IMAGE[MASK > 0].mean() + np.array([50, 100]))


def test_a_folder_whose_series_is_another_phase_fails_its_patient(tmp_path):
    described = {"P1": ("Arterial", "Venous"), "P2": ("Venous", "Arterial"), "P3": ("Abdomen", "CT AP")}
    for case, descriptions in described.items():
        for phase, description in zip(("arterial", "venous"), descriptions, strict=True):
            write_all(ct(IMAGE, SeriesDescription=description, PatientID=case), tmp_path / case / phase)
            save(MASK, tmp_path / case / f"{phase}_mask.nii")
    unpaired = discover(tmp_path).unpaired
    assert list(unpaired) == ["P2"] and "the arterial folder holds a series described as venous" in unpaired["P2"]


@pytest.mark.parametrize(
    ("descriptions", "regions"),
    [
        (["CT AP non contrast", "CT AP venous"], ["plain", "venous"]),
        (["CT AP", "CT PVP"], ["arterial", "venous"]),
        (["PRE CONTRAST", "POST CONTRAST"], ["plain", "enhanced"]),
    ],
)
def test_phases_from_descriptions(tmp_path, descriptions, regions):
    for number, description in enumerate(descriptions):
        slices = ct(IMAGE, SeriesNumber=number + 2, SeriesDescription=description)
        write_all(slices, tmp_path / f"P1/SE{number}")
        seg(slices, {"GTV": MASK}).save_as(tmp_path / f"P1/seg{number + 5}.dcm")
    found = discover(tmp_path).manifest
    assert list(found["Region"]) == regions and list(found["Image"]) == ["P1/SE0", "P1/SE1"]
