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
        ("Delayed gastric emptying/N1.nii", "", None, ""),
        ("venous_invasion/images/N1.nii", "", None, ""),
        ("PortalHypertension/N1.nii", "", None, ""),
        ("portal vein thrombosis/N1.nii", "", None, ""),
        ("静脉侵犯/N1.nii", "", None, ""),
        ("arterial/venous invasion/N1.nii", "", None, "arterial"),
        ("venous invasion/N1_venous.nii", "", None, "venous"),
        ("N1/ct.nii", "left gastric artery", None, ""),
        ("hepatic artery phase/N1.nii", "", None, "arterial"),
        ("胃动脉期/N1.nii", "", None, "arterial"),
        ("hospital portal export/N1.nii", "", None, ""),
        ("portal export/N1.nii", "", None, "venous"),
    ],
)
def test_the_phase_is_what_the_nearest_name_states(image, region, description, phase):
    entry = Entry("N1", Path("/data", image), Path("/data/mask.nii"), region=region)
    assert stated_phase(entry, description) == phase


@pytest.mark.parametrize(
    ("case", "image", "phase"),
    [
        ("AP-01", "AP-01/ct.nii", ""),
        ("NC_007", "images/NC_007.nii.gz", ""),
        ("AP-01", "AP-01/AP.nii", "arterial"),
        ("AP-01", "venous/AP-01.nii", "venous"),
        ("01", "AP-01.nii", "arterial"),
        ("GC_01_AP", "GC_01_AP.nii", "arterial"),
        ("PVP_01", "PVP_01.nii", "venous"),
        ("N1_AP", "N1_AP.nii", "arterial"),
        ("arterial_01", "arterial_01.nii", "arterial"),
    ],
)
def test_the_letters_that_begin_an_id_are_no_phase(case, image, phase):
    assert stated_phase(Entry(case, Path("/data", image), Path("/data/masks", image)), None) == phase
