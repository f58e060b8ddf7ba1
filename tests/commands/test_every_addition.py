"""One synthetic study with every further way to measure, from the scans to a new patient's risk."""

import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS, risks
from features.tiny_network import save_tiny_network
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, predict, train
from radiomics_pipeline.commands.outputs.input_template import inputs_template
from radiomics_pipeline.predictor import save as save_model
from radiomics_pipeline.report.patient_form import form_with_scans
from radiomics_pipeline.report.sections.methods import methods

pytestmark = pytest.mark.slow

PATIENTS, TRAINED = 44, 36
RECIPE = {
    "rad_score": FEW_FOLDS["rad_score"] | {"screen_p": 0.001},
    "design": {"folds": 2},
    "blend": {"folds": 2},
    "evaluation": {"bootstraps": 100},
    "final": "blend",
}
PARAMETERS = "{featureClass: {shape: [VoxelVolume], firstorder: [Mean, Variance, Skewness]}}"


def write_scan(folder, number, region, seed):
    """Every sixth tumour is too small for all of its habitats. Those with the outcome are brighter."""
    rng, mask = np.random.default_rng([seed, number, len(region)]), MASK.copy()
    mask[:, :, rng.integers(14, 21) :] = 0
    mask[rng.uniform(size=mask.shape) < rng.uniform(0, 0.1)] = 0
    if number % 6 == 0 and region != "muscle":
        mask[:, 11:] = mask[7:] = 0
    voxels = rng.normal(40 + 15 * (number % 2) + rng.normal(0, 15), rng.uniform(20, 30), IMAGE.shape).astype("i2")
    return [save(array, folder / f"{seed}-{number}-{region}-{at}.nii") for at, array in enumerate((voxels, mask))]


def manifest(folder, test_seed):
    rows = [
        (f"P{number:02}", region, *write_scan(folder, number, region, test_seed if number >= TRAINED else 0))
        for number in range(PATIENTS)
        for region in ("pre", "post", "muscle")
    ]
    return pd.DataFrame(rows, columns=["ID", "Region", "Image", "Mask"])


def study_of(tables, **options):
    return train(tables, outcome="LN", split="set", recipe=RECIPE, jobs=1, **options)


@pytest.fixture(scope="module")
def study(timm, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("additions"), np.random.default_rng(0)
    (folder / "few.yaml").write_text(PARAMETERS)
    scans, numbers = manifest(folder, 0), np.arange(PATIENTS)
    others = pd.DataFrame(rng.normal(size=(PATIENTS, 12))).add_prefix("emb_")
    others = others.assign(ID=scans["ID"].unique(), LN=numbers % 2, set=np.where(numbers < TRAINED, "train", "test"))
    additions = {"rim": [2, -1], "largest_slice": True, "habitats": 3, "change": [("pre", "post")]}
    additions |= {"body_composition": ["muscle"], "deep": save_tiny_network(folder / "network")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        extract(scans, folder / "f.csv", params=folder / "few.yaml", jobs=1, **additions)
        results = study_of([folder / "f.csv", others])
        save_model(results.predictor, folder / "model.zip")
        yield folder, scans, others, results


def test_predict_repeats_the_test_patients_risks_from_their_scans(study):
    folder, scans, others, results = study
    sources = {item.source for item in results.predictor.inputs}
    assert sources >= {"radiomics", "slice", "habitats", "deep", "change", "emb"}
    assert {item.region for item in results.predictor.inputs} >= {"pre_rim2mm", "post_inner1mm"}
    assert "muscle_area_cm2" in results.predictor.by_name
    assert {"Image", "Mask", "Region", "emb_11"} <= set(inputs_template(results.predictor))
    found = predict(folder / "model.zip", [scans[3 * TRAINED :], others[TRAINED:]], extrapolate=True, jobs=1)
    assert list(found["risk"]) == pytest.approx(list(risks(results)[found["ID"]]), abs=1e-9)
    assert found["note"].str.contains("too small to measure").any()


def test_scans_cannot_stand_for_an_embedding_from_elsewhere(study):
    folder, _, others, results = study
    assert form_with_scans(results.predictor) is None
    with pytest.raises(InputError, match=r'no column "emb_0".* Add what is missing'):
        predict(folder / "model.zip", [folder / "f.csv", others[["ID", "LN"]]])


def test_the_test_patients_scans_and_outcomes_change_nothing_fitted(study):
    folder, _, others, results = study
    flipped = others.assign(LN=np.where(others["set"] == "test", 1 - others["LN"], others["LN"]))
    flipped.iloc[TRAINED:, :12] += 1
    changed = study_of(
        [manifest(folder, 1), flipped], params=folder / "f.params.yaml", cache=folder / ".radiomics-cache"
    )
    one, other = (found.predictor.model_dump_json(exclude={"performance"}) for found in (results, changed))
    assert one == other and not risks(results).equals(risks(changed))
    assert results.tables["added-value"].query("set == 'cv'").equals(changed.tables["added-value"].query("set == 'cv'"))


def test_the_methods_name_each_addition(study):
    results = study[3]
    text = " ".join(next(methods(results)).lines)
    weights = results.predictor.extraction.added_sources["deep"]["weights_sha256"]
    for words in ("rim of 2 mm", "outermost 1 mm", "largest axial", "3 habitats", "post less", "muscle", weights):
        assert words in text
    assert "supplied as a table (“emb”)" in text


def test_an_earlier_runs_additions_are_not_copied(study):
    folder, scans, _, _ = study
    earlier = pd.read_csv(folder / "f.csv")[:1].assign(Image=scans["Image"][0], Mask=scans["Mask"][0], Age=60)
    found = extract(earlier, params=folder / "few.yaml", jobs=1).features
    assert [column for column in found if not column.startswith("original_")] == ["ID", "Age"]


def test_only_a_model_of_the_slice_scores_an_outline_on_one_slice(tmp_path):
    (tmp_path / "few.yaml").write_text(PARAMETERS)
    rows = [(f"P{n}", *write_scan(tmp_path, n, "", 0), n % 2) for n in range(1, 60) if n % 6]
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "LN"])
    extract(scans, tmp_path / "f.csv", params=tmp_path / "few.yaml", largest_slice=True, jobs=1)
    flat = scans[:1].assign(Mask=save(MASK * (np.arange(len(MASK)) == 5)[:, None, None], tmp_path / "flat.nii"))
    for features, withheld in [("slice_*", ""), ("*original_*", "unlike-training")]:
        results = train(tmp_path / "f.csv", outcome="LN", radiomics=features, recipe=RECIPE, jobs=1)
        save_model(results.predictor, tmp_path / "model.zip")
        assert predict(tmp_path / "model.zip", flat.assign(ID="new"), jobs=1)["withheld"].item() == withheld
