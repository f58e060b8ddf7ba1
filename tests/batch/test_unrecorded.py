"""Features that come without their parameters."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.batch.unrecorded import refuse_contradictions
from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.tables import read_table
from segmentation_io import Region, Volume

USUAL = {"binWidth": 25, "resampledPixelSpacing": [1, 1, 1]}


def mapping(**setting):
    classes = dict.fromkeys(["shape", "firstorder", "glcm", "gldm"])
    return {"imageType": {"Original": {}, "Wavelet": {}}, "featureClass": classes, "setting": USUAL | setting}


def measured(count=1, depth=5, **setting):
    rows, parameters = [], Parameters.from_mapping(mapping(**setting))
    for seed in range(count):
        rng = np.random.default_rng(seed)
        voxels = ndimage.gaussian_filter(rng.normal(40, rng.uniform(150, 400), (11, 22, 22)), 0.7).astype(np.int16)
        region = Region(np.ones((depth, 8 + seed % 3, 9), bool), (3, 6, 6))
        rows.append(extract_features(Volume(voxels, (0, 0, 0), voxels.shape, (2.5, 0.8, 0.8)), region, parameters))
    return pd.DataFrame(rows)


def check(table, **setting):
    protocol = Protocol(parameters=mapping(**setting), perturbations=None)
    refuse_contradictions([read_table(table)], protocol, "the model")


OTHERS = [
    ({"binWidth": 10}, "binWidth"),
    ({"binWidth": 50}, "binWidth"),
    ({"binCount": 64}, "binWidth"),
    ({"resampledPixelSpacing": None}, "resampledPixelSpacing"),
    ({"resampledPixelSpacing": [2, 2, 2]}, "resampledPixelSpacing"),
    ({"voxelArrayShift": 1000}, "voxelArrayShift"),
]


@pytest.mark.parametrize(("setting", "named"), OTHERS)
def test_one_patient_shows_other_parameters_and_passes_under_its_own(setting, named):
    table = measured(**setting)
    with pytest.raises(InputError, match=f"row 1: the features were extracted with another {named} than the model"):
        check(table)
    check(table, **setting)


def test_coarser_bins_show_without_the_dependence_matrix():
    check(measured(3).filter(regex="firstorder|glcm"))
    with pytest.raises(InputError, match="another binWidth"):
        check(measured(3, binWidth=100).filter(regex="firstorder|glcm"))


def test_values_beyond_the_models_range_of_intensities_are_refused():
    with pytest.raises(InputError, match="another resegmentRange"):
        check(measured(), resegmentRange=[-20, 100])
    check(measured(resegmentRange=[-20, 100]), resegmentRange=[-20, 100])


def test_rounded_standardised_partial_and_thin_features_pass():
    table = measured(12)
    check(table.map(lambda value: float(f"{value:.3g}")))
    check((table - table.mean()) / table.std())
    check(table.filter(like="Mean"))
    check(measured(depth=1))


def test_predict_refuses_them_and_takes_the_models_own(tmp_path):
    table = measured(40).assign(LN=np.arange(40) % 2)
    (tmp_path / "p.json").write_text(pd.Series(mapping()).to_json())
    model = train(table, outcome="LN", params=tmp_path / "p.json", jobs=1).predictor
    assert predict(model, table, jobs=1)["risk"].notna().all()
    with pytest.raises(InputError, match=r"row 41: .* another binWidth"):
        predict(model, pd.concat([table, measured(binWidth=10)]), jobs=1)
