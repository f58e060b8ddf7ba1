"""Each pair of source and region gives one score."""

import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS

from radiomics_pipeline import train
from radiomics_pipeline.learn.scores.regions import by_origin
from radiomics_pipeline.learn.scores.volume import tumour_volume
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.origins import guess_origins

TUMOUR = ["original_glcm_Id", "log-sigma-1-0-mm-3D_glcm_Id"]
RIM = ["rim_wavelet-LLH_glcm_Id"]
DEEP = [f"deep_{number}" for number in range(10)]


def inputs(names, **how):
    return [Input(name=name, radiomic=True, **own._asdict()) for name, own in guess_origins(names, **how).items()]


def scores(names, **how):
    return {group.name: group.features for group in by_origin(inputs(names, **how))}


@pytest.mark.parametrize(
    "expected",
    [
        {"rad_score": TUMOUR, "rad_score_rim": RIM, "rad_score_a_b_rim": ["a_b_rim_original_shape_X"]},
        {"rad_score": TUMOUR, "rad_score_rim": RIM, "rad_score_feature": ["feature 7"]},
        {"rad_score": TUMOUR, "rad_score_rim": RIM, "rad_score_other": ["Fractal", "V2"]},
        {"rad_score": TUMOUR, "rad_score_rim": RIM, "rad_score_rim_features": ["rim_1", "rim_2"]},
        {"rad_score": TUMOUR, "rad_score_deep": DEEP},
        {"rad_score_deep": DEEP, "rad_score": ["CT_original_glcm_Id"]},
        {"rad_score": DEEP},
        {"rad_score": RIM},
        {"rad_score": [*TUMOUR, "Fractal", "logit_0", "logit_1"]},
        {"rad_score": [*TUMOUR, "wavelet.LLH_glcm_Id", "wavelet.HHH_glcm_Id", "log.sigma.1.0.mm.3D_glcm_Id"]},
    ],
)
def test_scores_of_a_table_without_a_record(expected):
    assert scores([name for names in expected.values() for name in names]) == expected


def test_a_stray_that_is_known_to_be_separate_gets_its_own_score():
    assert scores([*TUMOUR, "deep_1"], separate=True) == {"rad_score": TUMOUR, "rad_score_deep": ["deep_1"]}


def test_the_real_tables_keep_their_scores(data):
    for path in sorted((data / "tables/radmlbench").glob("*.csv.gz")):
        names = list(pd.read_csv(path, nrows=0).columns.drop(["ID", "Target"]))
        regions = ["Portal_vein", "Abdominal_aorta", "Mass", "Liver"] if path.name.startswith("HCC") else []
        assert set(scores(names)) == ({f"rad_score_{region}" for region in regions} or {"rad_score"}), path.name


def test_the_comparator_is_the_volume_of_a_mask_and_not_of_its_rim():
    names = ["rim_original_shape_VoxelVolume", "original_shape_MeshVolume", "original_shape_VoxelVolume", *TUMOUR]
    assert [tumour_volume(inputs(chosen)) for chosen in (names, names[:2], TUMOUR)] == [names[2], names[1], None]


def test_two_globs_give_a_score_each():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    table = pd.DataFrame({name: rng.normal(size=120) + y for name in (*TUMOUR[:1], *DEEP[:2])}).assign(LN=y)
    recipe = FEW_FOLDS | {"final": "nomogram"}
    results = train(table, outcome="LN", radiomics=["deep_*", "original_*"], recipe=recipe, jobs=1)
    assert {score.name: set(score.features) for score in results.predictor.rad_scores} == {
        "rad_score": {"original_glcm_Id"},
        "rad_score_deep": set(DEEP[:2]),
    }
