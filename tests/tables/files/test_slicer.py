import pandas as pd
import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.tables import read_table

PARTS = ["Image type", "Feature Class", "Feature Name"]
ROWS = [
    ["diagnostics", "Versions", "PyRadiomics", "v3.0.1", "v3.0.1"],
    ["diagnostics", "Image-original", "Spacing", "(0.7, 0.7, 5.0)", "(0.8, 0.8, 5.0)"],
    ["original", "shape", "VoxelVolume", "1200.5", "830.25"],
    ["log-sigma-3-0-mm-3D", "glcm", "Id", "0.123456789012345", ""],
    ["wavelet-LLH", "firstorder", "Mean", "-4.5", "7.5"],
]


def read(folder, frame, separator="\t"):
    frame.to_csv(folder / "Table.tsv", sep=separator, index=False)
    return read_table(folder / "Table.tsv")


def assert_turned(table):
    assert table.ids() == ["007", "P_2"]
    assert {name: table.text(name) for name in table.columns[1:]} == {"_".join(row[:3]): row[3:] for row in ROWS}


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize(
    "segments",
    [["007", "P_2"], ["007_segment_Segment_1", "P_2_segment_Tumor"], ["007-label_label_1", "P_2.nii.gz_label_1"]],
)
def test_each_case_becomes_a_row(tmp_path, segments, separator):
    assert_turned(read(tmp_path, pd.DataFrame(ROWS, columns=PARTS + segments), separator))


def test_the_long_table_of_early_versions(tmp_path):
    wide = pd.DataFrame(ROWS, columns=[*PARTS, "007_label_1", "P_2_label_1"])
    assert_turned(read(tmp_path, wide.melt(PARTS, var_name="Label", value_name="Value")[["Label", *PARTS, "Value"]]))


@pytest.mark.parametrize(
    ("segments", "copies"),
    [
        (["Segmentation_segment_Segment_1", "Segmentation_1_segment_Segment_1"], 1),
        (["Segmentation_segment_Segment_1"] * 2, 1),
        (["Segment_1", "Segment_2"], 1),
        (["P1_segment_Tumor", "P1_segment_Node"], 1),
        (["P1", "P2"], 2),
    ],
)
def test_an_unclear_patient_is_refused(tmp_path, segments, copies):
    with pytest.raises(InputError, match="patient's ID"):
        read(tmp_path, pd.DataFrame(ROWS * copies, columns=PARTS + segments))


def test_patients_with_an_image_type_stay_as_they_are(tmp_path):
    frame = pd.DataFrame({"ID": ["a", "b"], "Image type": ["venous", "arterial"], "Feature Name": ["x", "y"]})
    assert read(tmp_path, frame).columns == list(frame)
