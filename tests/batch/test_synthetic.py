import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from radiomics_pipeline.batch.synthetic import write_synthetic_cohort


@pytest.mark.slow
def test_the_cohort_is_labelled_synthetic_and_its_scans_carry_signal(tmp_path):
    manifest, clinical = map(pd.read_csv, write_synthetic_cohort(tmp_path))
    assert list(manifest["ID"]) == list(clinical["ID"]) and manifest["ID"].str.startswith("SYNTHETIC-").all()
    assert 0 < clinical.isna().sum().sum() < 20 and set(clinical["LN"]) == {0, 1}
    measures = []
    for image_file, mask_file in zip(manifest["Image"], manifest["Mask"], strict=True):
        image, mask = nib.load(tmp_path / image_file), nib.load(tmp_path / mask_file)
        assert b"SYNTHETIC" in image.header["descrip"].item()
        tumour = image.get_fdata()[mask.get_fdata() > 0]
        spread = np.percentile(tumour, 95) - np.median(tumour)
        measures.append([spread, tumour.size * np.prod(image.header.get_zooms()) / 1000])
    risk = cross_val_predict(LogisticRegression(), measures, clinical["LN"], method="predict_proba")[:, 1]
    assert 0.7 < roc_auc_score(clinical["LN"], risk) < 0.9
