from pathlib import Path

import pytest

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.outlines import stated_phase


@pytest.mark.parametrize(
    ("image", "region", "description", "phase"),
    [
        ("N1_AP.nii.gz", "", None, "arterial"),
        ("N1/动脉期/ct.nii", "", None, "arterial"),
        ("new arterial scans/images/N1/ct.nii", "", None, "arterial"),
        ("PVP/images/N1.nii", "", None, "venous"),
        ("venous study/N1/arterial.nii", "venous", None, "arterial"),
        ("N1/venous", "", "3 Abdomen arterial", "arterial"),
        ("N1/ct.nii", "portal", None, "venous"),
        ("N1/dicom", "", "2 CT AP with contrast", "enhanced"),
        ("N1/CECT.nii", "", None, "enhanced"),
        ("N1/ct.nii", "tumour", None, ""),
        ("AP001/ct.nii", "", None, ""),
        ("N1/CT AP", "", "2 CT AP", ""),
        ("hospital portal export/N1/ct.nii", "", None, ""),
        ("venous/arterial and venous/N1/ct.nii", "", None, ""),
    ],
)
def test_the_phase_is_what_the_nearest_name_states(image, region, description, phase):
    entry = Entry("N1", Path("/data", image), Path("/data/mask.nii"), region=region)
    assert stated_phase(entry, description) == phase
