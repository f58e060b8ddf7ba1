"""What someone new to the program tries first."""

from importlib.metadata import version

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from cohorts import signal_cohort
from typer.testing import CliRunner

from radiomics_pipeline import InputError, extract, predict, train
from radiomics_pipeline.cli import app
from radiomics_pipeline.predictor import load, save

CHANGES = {"design": {"folds": 3}, "final": "nomogram"}


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(patients=120, features=5)


@pytest.fixture(scope="module")
def results(cohort):
    return train(cohort, outcome="LN", recipe=CHANGES, params="ct-107", jobs=1)


@pytest.fixture
def exports(tmp_path):
    mask = np.zeros((12, 12, 12), np.uint8)
    mask[1:4, 1:4, 1:4], mask[5:10, 5:10, 5:10] = 1, 2
    image = np.random.default_rng(0).integers(-200, 200, mask.shape).astype(np.int16)
    (tmp_path / "exports/P1").mkdir(parents=True)
    for name, voxels in [("Jane Doe.nii", image), ("Jane Doe_mask.nii", mask)]:
        nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / "exports/P1" / name)
    return tmp_path / "exports"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_one_label_serves_a_whole_folder_whose_paths_stay_out_of_the_table(exports, tmp_path):
    with pytest.raises(InputError, match="--label NAME chooses for every case"):
        extract(exports, params="ct-107", jobs=1)
    features = extract(exports, tmp_path / "f.csv", params="ct-107", label=2, jobs=1).features
    assert features["original_shape_VoxelVolume"].tolist() == [5**3]
    assert not {"Image", "Mask"} & set(pd.read_csv(tmp_path / "f.csv"))
    assert pd.read_csv(tmp_path / "f.manifest.csv")["Label"].tolist() == [2]


def test_a_model_measures_the_label_that_its_features_came_from(exports, cohort, tmp_path):
    extract(exports, tmp_path / "f.csv", params="ct-107", label=2, jobs=1)
    table = cohort.filter(regex="^(ID|LN)$").assign(original_shape_VoxelVolume=np.arange(120) + 60 * cohort["LN"])
    table.to_csv(tmp_path / "big.csv", index=False)
    (tmp_path / "f.params.yaml").rename(tmp_path / "big.params.yaml")
    model = train(tmp_path / "big.csv", outcome="LN", recipe=CHANGES, jobs=1).predictor
    scan = pd.read_csv(tmp_path / "f.manifest.csv").drop(columns="Label")
    scan.to_csv(tmp_path / "new.csv", index=False)
    expected = predict(model, pd.DataFrame({"ID": ["P1"], "original_shape_VoxelVolume": [5**3]}))["risk"]
    assert predict(model, tmp_path / "new.csv", jobs=1)["risk"].tolist() == expected.tolist()
    extract(exports, tmp_path / "other.csv", params="ct-107", label=1, jobs=1)
    with pytest.raises(InputError, match="--label 1, and the model's features with 2"):
        predict(model, tmp_path / "other.csv")


def test_features_without_their_record_are_said_to_be_unchecked(exports, cohort):
    table = cohort[["ID", "LN"]].assign(rim_original_shape_VoxelVolume=np.arange(120) + 60 * cohort["LN"])
    trained = train(table, outcome="LN", recipe=CHANGES, params="ct-107", jobs=1)
    assert "was not checked" in " ".join(trained.notes)
    scan = pd.DataFrame({"Image": [str(exports / "P1/Jane Doe.nii")], "Mask": [str(exports / "P1/Jane Doe_mask.nii")]})
    with pytest.raises(InputError, match="needs rim_original_shape_VoxelVolume, which the parameters stored"):
        predict(trained.predictor, scan)


def test_a_label_column_that_overrules_the_parameters_is_recorded(exports, tmp_path):
    (tmp_path / "own.yaml").write_text("setting: {label: 1}\nfeatureClass: {shape: []}\n")
    paths = {"Image": [str(exports / "P1/Jane Doe.nii")], "Mask": [str(exports / "P1/Jane Doe_mask.nii")]}
    extract(pd.DataFrame(paths | {"Label": 2}), tmp_path / "f.csv", params=tmp_path / "own.yaml", jobs=1)
    again = extract(pd.DataFrame(paths), params=tmp_path / "f.params.yaml", jobs=1).features
    assert again["original_shape_VoxelVolume"].tolist() == [5**3]


def test_a_manifests_own_label_wins(exports):
    paths = {"Image": str(exports / "P1/Jane Doe.nii"), "Mask": str(exports / "P1/Jane Doe_mask.nii")}
    manifest = pd.DataFrame({"ID": ["a", "b"], "label": [1, None], **paths})
    features = extract(manifest, params="ct-107", label="2", jobs=1).features
    assert features["original_shape_VoxelVolume"].tolist() == [3**3, 5**3]


def test_a_recipe_may_be_a_dict_or_that_of_earlier_results(cohort, results, tmp_path):
    (tmp_path / "mine.yaml").write_text("design: {folds: 3}\nfinal: nomogram\n")
    for recipe in (tmp_path / "mine.yaml", results.recipe):
        again = train(cohort, outcome="LN", recipe=recipe, params="ct-107", jobs=1)
        assert again.predictor.fingerprint == results.predictor.fingerprint
    with pytest.raises(InputError, match="recipe: desing is not a setting"):
        train(cohort, outcome="LN", recipe={"desing": {}})


def test_results_show_themselves_briefly(results):
    auc = results.metrics.query("metric == 'auc' and model == 'final' and set == 'test'")["value"].item()
    assert f"{auc:.3f}" in repr(results) and len(repr(results).splitlines()) < 15


def test_arguments_of_the_wrong_kind_are_explained(cohort, results, tmp_path):
    for call, message in [
        (lambda: predict(results, cohort), r"given as Results\. Give the path of model\.zip, or results\.predictor"),
        (lambda: predict(results.predictor, cohort.iloc[0]), "not a Series"),
        (lambda: predict(results.predictor, {"Age": 61}), "not a dict"),
        (lambda: predict(results.predictor, tmp_path), "It holds no NIfTI"),
        (lambda: predict(results.predictor, cohort, tmp_path / "risks.xlsx"), "written as CSV"),
        (lambda: train(cohort, outcome=cohort["LN"]), "name its column"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_model_file_alone_tells_its_columns(results, tmp_path):
    save(results.predictor, str(tmp_path / "model.zip"))
    assert load(tmp_path / "model.zip").fingerprint == results.predictor.fingerprint
    listing = str(run("predict", tmp_path / "model.zip").exception)
    assert "one of: T1, T2, T3, T4" in listing and "Mask" in listing and "original_" not in listing


def test_missing_clinical_columns_are_named_before_features(results):
    with pytest.raises(InputError, match=r'has no column "Age", '):
        predict(results.predictor, pd.DataFrame({"ID": ["a"], "Ward": [3]}))


def test_predict_prints_its_cautions(cohort, results, tmp_path):
    save(results.predictor, tmp_path / "model.zip")
    cohort[:1].assign(Age=104).to_csv(tmp_path / "new.csv", index=False)
    done = run("predict", tmp_path / "model.zip", tmp_path / "new.csv", "-o", tmp_path / "risks.csv")
    assert done.exit_code == 0 and "P000: outside the training range: Age" in done.output


@pytest.mark.slow
def test_train_prints_its_predictors_and_the_number_left_out(cohort, tmp_path):
    cohort.assign(LN=cohort["LN"][7:]).to_csv(tmp_path / "a.csv", index=False)
    output = run("train", tmp_path / "a.csv", "--outcome", "LN", "-o", tmp_path / "study", "--jobs", 1).output
    assert "Left out 7: " in output and "Clinical predictors: Age, Sex, cT, CEA (ng/mL)." in output


def test_version():
    assert run("--version").output.strip() == version("radiomics-pipeline")
