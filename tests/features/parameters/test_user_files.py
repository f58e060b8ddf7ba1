"""PyRadiomics' own baselines and example parameter files, from the files to the values."""

import ast
import csv
import math

import numpy as np
import pytest
import SimpleITK as sitk
import yaml
from features import oracle

from radiomics_pipeline.batch.protocols import read_protocol, skipped_parameters
from radiomics_pipeline.features import Parameters, extract_features, extract_with_pyradiomics, feature_names
from radiomics_pipeline.features.parameters.checking import FEATURE_CLASSES
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import MaskSource, read_case

CASES = ["brain1", "brain2", "breast1"]
EXAMPLES = [
    *("Params", "example_allShape", "exampleCT", "MR_2D_extraction"),
    *("exampleMR_3mm", "exampleMR_5mm", "exampleMR_NoResampling"),
]


@pytest.fixture
def folder(data):
    return data / "scans/pyradiomics"


def files(folder, case):
    return folder / f"data/{case}_image.nrrd", folder / f"data/{case}_label.nrrd"


def example(folder, name):
    return yaml.safe_load((folder / f"settings/{name}.yaml").read_text(encoding="utf-8"))


def extract(image, mask, mapping):
    parameters = Parameters.from_mapping(mapping)
    case = read_case(image, [MaskSource(mask, 1)], margin=parameters.margin, as_stored=True)
    return extract_features(case.volume, case.regions[0], parameters)


def one_slice(mask, path, index=None):
    """By default the fullest."""
    image = sitk.ReadImage(mask)
    labels = sitk.GetArrayFromImage(image)
    labels[np.arange(len(labels)) != (labels.sum(axis=(1, 2)).argmax() if index is None else index)] = 0
    single = sitk.GetImageFromArray(labels)
    single.CopyInformation(image)
    sitk.WriteImage(single, path)
    return path


def assert_agree(ours, reference):
    assert oracle.disagreements(ours, reference) == {}
    for name in reference.keys() & oracle.MESH_FEATURES | reference.keys() & oracle.DEPRECATED_MESH_FEATURES:
        power = 3 if name.endswith("Compactness2") else 1  # the cube of the sphericity
        assert ours[name] ** (1 / power) == pytest.approx(reference[name] ** (1 / power), rel=0.03)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("feature_class", FEATURE_CLASSES)
def test_baselines(folder, tmp_path, feature_class, case):
    with (folder / f"data/baseline/baseline_{feature_class}.csv").open(encoding="utf-8") as file:
        names, *columns = zip(*csv.reader(file), strict=True)
    baselines = [dict(zip(names, column, strict=True)) for column in columns if column[0].startswith(case)]
    assert baselines
    for baseline in baselines:
        image, mask = files(folder, case)
        if feature_class == "shape2D":
            index = ast.literal_eval(baseline["diagnostics_Mask-corrected_BoundingBox"])[2]
            mask = one_slice(mask, tmp_path / "slice.nrrd", index)
        setting = ast.literal_eval(baseline["diagnostics_Configuration_Settings"])
        ours = extract(image, mask, {"featureClass": {feature_class: None}, "setting": setting})
        reference = {name: float(value) for name, value in baseline.items() if name.startswith("original_")}
        assert ours.keys() == reference.keys()
        assert_agree(ours, reference)


@pytest.mark.parametrize("case", [pytest.param(case, marks=pytest.mark.slow) for case in CASES[:2]] + CASES[2:])
@pytest.mark.parametrize("name", EXAMPLES)
def test_example_files(pyradiomics, folder, tmp_path, name, case):
    image, mask = files(folder, case)
    if name == "MR_2D_extraction":
        mask = one_slice(mask, tmp_path / "slice.nrrd")
    extractor = pyradiomics.featureextractor.RadiomicsFeatureExtractor(str(folder / f"settings/{name}.yaml"))
    extractor.addProvenance(False)
    reference = {name: float(value) for name, value in extractor.execute(str(image), str(mask)).items()}
    ours = extract(image, mask, example(folder, name))
    assert [name for name in ours if name in reference] == list(reference)
    assert all(name.startswith("log-") for name in ours.keys() - reference.keys())
    assert_agree(ours, reference)


@pytest.mark.parametrize(
    "extra",
    [
        {"voxelSetting": {"kernelRadius": 2}},
        {"imageType": {"Original": {"normalize": True, "sigma": [1.0]}, "LoG": {}}},
        {"featureClass": {"shape2D": None, "glcm": ["Homogeneity1", "Id"], "gldm": ["DependencePercentage"]}},
        {"setting": {"binWidth": 10, "lbp3DLevels": 2}},
    ],
)
def test_what_pyradiomics_passes_over_is_passed_over(pyradiomics, folder, tmp_path, extra):
    mapping = {"featureClass": {"firstorder": ["Mean", "Entropy"]}} | extra
    (tmp_path / "p.yaml").write_text(yaml.safe_dump(mapping))
    image, mask = files(folder, "breast1")
    extractor = pyradiomics.featureextractor.RadiomicsFeatureExtractor(str(tmp_path / "p.yaml"))
    theirs = {n: float(v) for n, v in extractor.execute(str(image), str(mask)).items() if "diagnostics" not in n}
    assert extract(image, mask, mapping) == pytest.approx(theirs, rel=1e-6)
    assert "passed over" in skipped_parameters(tmp_path / "p.yaml")[0] and not skipped_parameters("ct-1130")


def test_numbers_and_json_are_read_as_pyradiomics_reads_them(tmp_path):
    (tmp_path / "p.yaml").write_text("setting: {binWidth: 010, padDistance: 08, voxelArrayShift: -0100, gldm_a: 0}")
    (tmp_path / "p.json").write_text('{\n\t"setting": {\n\t\t"binWidth":\t10, "padDistance": 8}\n}')
    expected = {"binWidth": 10, "padDistance": 8}
    assert read_protocol(tmp_path / "p.yaml").parameters["setting"] == expected | {"voxelArrayShift": -100, "gldm_a": 0}
    assert read_protocol(tmp_path / "p.json").parameters["setting"] == expected
    (tmp_path / "p.yaml").write_text("setting: {binWidth: 1:30}")
    with pytest.raises(InputError, match="binWidth cannot be '1:30'"):
        read_protocol(tmp_path / "p.yaml")


def test_both_engines_refuse_2d_shape_of_several_slices(pyradiomics, folder):
    image, mask = files(folder, "breast1")
    parameters = Parameters.from_mapping(example(folder, "MR_2D_extraction"))
    case = read_case(image, [MaskSource(mask, 1)], as_stored=True)
    with pytest.raises(InputError, match="shape2D needs a region in one plane, but this one is 3 voxels thick along z"):
        extract_features(case.volume, case.regions[0], parameters)
    with pytest.raises(InputError, match=r"PyRadiomics failed: .*cannot compute 2D shape"):
        extract_with_pyradiomics(case.volume, case.regions[0], parameters)


def test_the_pyradiomics_engine_is_quiet_and_marks_dropped_images(pyradiomics, folder, capfd, caplog):
    image, mask = files(folder, "breast1")
    mapping = example(folder, "Params") | {"imageType": {"Original": {}, "LoG": {"sigma": [1.0, 90.0]}}}
    parameters = Parameters.from_mapping(mapping)
    case = read_case(image, [MaskSource(mask, 1)], as_stored=True)
    pyradiomics.setVerbosity(10)
    theirs = extract_with_pyradiomics(case.volume, case.regions[0], parameters)
    pyradiomics.setVerbosity(60)
    assert capfd.readouterr() == ("", "")
    assert not caplog.records
    assert list(theirs) == feature_names(parameters)
    assert all(math.isnan(value) == name.startswith("log-sigma-90") for name, value in theirs.items())
    assert_agree(extract(image, mask, mapping), {name: value for name, value in theirs.items() if math.isfinite(value)})
