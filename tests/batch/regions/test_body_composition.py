"""Body composition, against arithmetic on the voxels, and from `extract` to `predict`."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from batch.regions.trunk import SPACING, params, rows, save, trunk
from scipy.spatial.transform import Rotation

from radiomics_pipeline import InputError, extract, inspect, predict, train, validate
from radiomics_pipeline.commands.outputs.input_template import describe_inputs, inputs_template
from radiomics_pipeline.predictor import FINAL, load
from radiomics_pipeline.predictor import save as save_model
from radiomics_pipeline.recipe.regions import Tissue
from radiomics_pipeline.report.patient_form import form_with_scans, form_without_scans

REGIONS = {"tumour": 1, "muscle": "2+3", "fat": 4}
BODY = ["muscle", "fat"]


def columns(region):
    return [f"{region}_area_cm2", f"{region}_volume_ml", f"{region}_mean_hu"]


def by_hand(scan, mask, low, high, spacing=SPACING):
    counted = mask & (scan >= low) & (scan <= high)
    areas = [counted[..., z].sum() * spacing[0] * spacing[1] / 100 for z in np.unique(np.nonzero(mask)[2])]
    return [np.mean(areas), counted.sum() * np.prod(spacing) / 1000, scan[counted].mean()]


@pytest.fixture
def patient(tmp_path):
    scan, labels = trunk(np.random.default_rng(0))
    return scan, labels, rows("P1", tmp_path, scan, labels, REGIONS)


def test_a_region_gives_three_values_and_leaves_the_tumour_alone(patient, tmp_path):
    scan, labels, manifest = patient
    options = {"params": params(tmp_path), "rim": 3}
    found = extract(manifest, tmp_path / "f.csv", body_composition=["Muscle", "fat"], **options).features
    alone = extract(manifest[:1], **options).features
    assert list(found) == [*alone, *columns("muscle"), *columns("fat")]
    pd.testing.assert_frame_equal(found[alone.columns], alone)
    assert found.loc[0, columns("muscle")].tolist() == pytest.approx(by_hand(scan, np.isin(labels, [2, 3]), -29, 150))
    assert found.loc[0, columns("fat")].tolist() == pytest.approx(by_hand(scan, labels == 4, -190, -30))
    assert pd.read_csv(tmp_path / "f.outlines.csv")["region"].tolist() == ["tumour"]
    for table in (tmp_path / "f.csv", found):
        roles = inspect(table).set_index("column")["role"][columns("muscle") + columns("fat")]
        assert list(roles) == ["clinical"] * 4 + ["left out", "clinical"]  # The fat is a thin slab.


@pytest.mark.parametrize(
    ("depths_cm", "named", "role"),
    [([0.5, 0.125], [], "left out"), ([0.5, 0.125], ["fat_volume_ml"], "clinical"), ([5, 6], [], "clinical")],
)
def test_the_volume_of_a_single_slice_is_no_predictor_unless_it_is_named(depths_cm, named, role):
    area = np.linspace(80.5, 170.5, 20)
    table = pd.DataFrame(dict(zip(columns("fat"), [area, area * (depths_cm * 10), -area], strict=True)))
    assert inspect(table, predictors=named).set_index("column")["role"]["fat_volume_ml"] == role


def test_a_stated_range_is_followed_and_keys_the_cache(patient, tmp_path):
    scan, labels, manifest = patient
    for stated, limits in {"fat": (-190, -30), "fat=-150:-50": (-150, -50), "fat=all": (-np.inf, np.inf)}.items():
        found = extract(manifest[2:], body_composition=stated, cache=tmp_path / "cache").features
        assert found.loc[0, columns("fat")].tolist() == pytest.approx(by_hand(scan, labels == 4, *limits))


@pytest.mark.parametrize(
    ("names", "limits"),
    [
        (["muscle", "L3_SM", "Psoas left", "骨骼肌"], (-29, 150)),
        (["fat", "VAT", "sat_L3", "VisceralFat", "intermuscular fat", "内脏脂肪"], (-190, -30)),
        (["liver", "small bowel", "satellite"], None),
    ],
)
def test_the_name_tells_the_tissue(names, limits):
    assert {Tissue.named(name).hu_range for name in names} == {limits}


@pytest.mark.parametrize("as_stored", [False, True])
def test_the_order_of_the_axes_changes_nothing(patient, tmp_path, as_stored):
    scan, labels, manifest = patient
    affine = np.diag([*SPACING, 1])[:, [2, 0, 1, 3]] * [-1, 1, 1, 1]
    turned = [part.transpose(2, 0, 1)[::-1] for part in (scan.astype("f4"), labels)]
    both = pd.concat([manifest[1:], rows("P2", tmp_path, *turned, REGIONS, affine)[1:]])
    found = extract(both, body_composition=BODY, as_stored=as_stored, jobs=1).features
    first, second = found[columns("muscle") + columns("fat")].to_numpy()
    np.testing.assert_allclose(first, second, rtol=1e-12)


@pytest.mark.parametrize("sheared", [False, True])
def test_a_cylinder_has_its_axial_area_on_tilted_slices(tmp_path, sheared):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("x", 25, degrees=True).as_matrix() * [0.5, 0.5, 3]
    if sheared:  # A tilted gantry moves the table straight on.
        affine[:3, 2] = 0, 0, 3
    indices = np.moveaxis(np.indices((110, 110, 5)), 0, -1)
    offsets = nib.affines.apply_affine(affine, indices) - nib.affines.apply_affine(affine, (55, 55, 2))
    mask = (np.hypot(offsets[..., 0], offsets[..., 1]) < 15) & (abs(indices[..., 2] - 2) <= 1)
    scan = np.random.default_rng(0).normal(50, 10, mask.shape).astype("i2")
    manifest = rows("P1", tmp_path, scan, mask.astype("u1"), {"psoas": 1}, affine)
    found = extract(manifest, body_composition="psoas").features
    assert found["psoas_area_cm2"][0] == pytest.approx(np.pi * 1.5**2, rel=0.01)


def test_the_tumours_label_chooses_no_tissue(patient, tmp_path):
    scan, labels, manifest = patient
    manifest = manifest[:2].assign(Label="")
    with pytest.raises(InputError, match=r'"muscle".*Choose one in the manifest'):
        extract(manifest, params=params(tmp_path), label="2", body_composition="muscle")
    manifest.loc[1, "Mask"] = save((labels == 3).astype("u1"), tmp_path / "muscle.nii")
    found = extract(manifest, params=params(tmp_path), label="2", body_composition="muscle").features
    assert found.loc[0, columns("muscle")].tolist() == pytest.approx(by_hand(scan, labels == 3, -29, 150))


def test_what_is_no_such_tissue_is_refused(patient, tmp_path):
    scan, labels, manifest = patient
    with pytest.raises(InputError, match=r"averages -\d+ HU.*-29 to 150 HU"):
        extract(manifest[1:2].assign(Label="4"), body_composition="muscle")
    with pytest.raises(InputError, match="The regions are: tumour, muscle, fat"):
        extract(manifest, body_composition="psoas")
    with pytest.raises(InputError, match="cannot understand"):
        extract(manifest, body_composition="fat=-30:-190")
    with pytest.raises(InputError, match="Hounsfield"):
        extract(rows("P2", tmp_path, scan + 1024, labels, {"fat": 4}), body_composition="fat", any_units=True)
    labels[:, np.arange(30) != 18] = 0
    with pytest.raises(InputError, match="no axial area"):
        extract(rows("P3", tmp_path, scan, labels, {"muscle": 3}), body_composition="muscle")


def test_named_labels_of_totalsegmentator(data):
    folder = data / "scans" / "totalsegmentator-abdomen"
    image, mask = folder / "example_ct_sm.nii.gz", folder / "example_seg.nii.gz"
    label = "autochthon_left + autochthon_right"
    manifest = pd.DataFrame({"ID": ["P1"], "Region": "muscle", "Image": image, "Mask": mask, "Label": label})
    found = extract(manifest, body_composition="muscle").features
    scan = nib.load(image)
    expected = by_hand(scan.get_fdata(), np.isin(nib.load(mask).dataobj, [86, 87]), -29, 150, scan.header.get_zooms())
    assert found.loc[0, columns("muscle")].tolist() == pytest.approx(expected, rel=1e-6)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The tumour's brightness and the muscle's size both tell the outcome. The fat is left out."""
    folder, rng, parts = tmp_path_factory.mktemp("body"), np.random.default_rng(0), []
    for number in range(60):
        event = number % 2
        sizes = {"tumour_width": rng.integers(5, 9), "muscle_width": rng.integers(4, 13) + 5 * (1 - event)}
        scan, labels = trunk(rng, tumour_hu=rng.normal(60 + 20 * event, 12), **sizes)
        parts.append(rows(f"P{number}", folder, scan, labels, REGIONS).assign(LN=event, age=rng.integers(40, 80)))
    scans = pd.concat(parts, ignore_index=True)
    extract(scans, folder / "f.csv", params=params(folder), body_composition=BODY, jobs=1)
    recipe = {"final": "nomogram", "learners": {}, "selection": {"force": ["muscle_area_cm2", "age"]}}
    results = train(folder / "f.csv", outcome="LN", recipe=recipe, ignore="fat_*", jobs=1)
    save_model(results.predictor, folder / "model.zip")
    return folder, scans[scans["Region"] != "fat"], results


@pytest.mark.slow
def test_the_study_has_one_tumour_and_plain_inputs(study):
    predictor = load(study[0] / "model.zip")
    assert [score.name for score in predictor.rad_scores] == ["rad_score"]
    assert list(predictor.known.outlines) == ["tumour"]
    assert not predictor.by_name["muscle_area_cm2"].radiomic
    assert list(inputs_template(predictor)) == ["ID", "age", "Image", "Mask", "Region"]
    assert "a row for each of: tumour, muscle\n" in describe_inputs(predictor, FINAL)
    form = form_with_scans(predictor)
    assert (form.regions, [field.name for field in form.fields]) == (("tumour", "muscle"), ["age"])
    assert ("muscle area", "cm²") in [(field.label, field.unit) for field in form_without_scans(predictor).fields]


@pytest.mark.slow
def test_scans_repeat_the_test_patients_risks(study):
    folder, scans, results = study
    model, expected = (
        folder / "model.zip",
        results.tables["predictions"].query("set == 'test' and model == 'nomogram'").set_index("ID"),
    )
    scans = scans[scans["ID"].isin(expected.index)]
    found = predict(model, scans, jobs=1).set_index("ID")
    np.testing.assert_allclose(found["risk"], expected["risk"][found.index], rtol=1e-9)
    validated = validate(model, scans, outcome="LN", jobs=1).tables["predictions"].query("model == 'nomogram'")
    np.testing.assert_allclose(validated["risk"], expected["risk"][validated["ID"]], rtol=1e-9)

    body = load(model).body_inputs
    typed = scans[scans["Region"] == "tumour"].join(found[body], on="ID")
    np.testing.assert_allclose(predict(model, typed, jobs=1)["risk"], found["risk"])
    handed = predict(model, scans.drop(columns="age"), jobs=1)[["ID", "rad_score", *body]]
    np.testing.assert_allclose(predict(model, handed.assign(age=typed["age"].to_numpy()))["risk"], found["risk"])
    with pytest.raises(InputError, match="has no Region muscle"):
        predict(model, typed.drop(columns=body))


@pytest.mark.slow
def test_a_table_that_counted_other_voxels_is_refused(study, tmp_path):
    folder, scans, _ = study
    extract(scans[:2], tmp_path / "all.csv", params=params(tmp_path), body_composition="muscle=all")
    with pytest.raises(InputError, match="--body-composition muscle=-29:150"):
        predict(folder / "model.zip", tmp_path / "all.csv")
    extract(scans[:2], tmp_path / "same.csv", params=folder / "few.yaml", body_composition="muscle")
    assert predict(folder / "model.zip", tmp_path / "same.csv")["risk"].notna().all()
