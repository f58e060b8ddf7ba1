from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from batch.manifests import MEAN, QUICK, manifest
from batch.measure.test_rim import SPACINGS, outline, radii, write
from scipy.spatial import KDTree

from radiomics_pipeline import InputError, extract
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.protocols import ExtractionOptions, read_protocol
from radiomics_pipeline.batch.resolve_protocol import model_protocol, training_protocol
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.regions import Rim, SeededPerturbations
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table


def request(rim):
    return ExtractionOptions("ct-107", rim=Recipe.from_mapping({"rim": rim}, source="test").rim)


def part(features, prefix):
    return features.filter(regex=f"^{prefix}original_").rename(columns=lambda name: name.removeprefix(prefix))


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    radius = radii((2, 1, 1), extent=34)
    image = np.where(radius <= 7, 90, -80) + np.random.default_rng(0).normal(0, 20, radius.shape)
    image[(radius <= 7) & (radius > 6.5)] = 700
    return write(tmp_path_factory.mktemp("rims"), image, radius <= 7)


@pytest.fixture(scope="module")
def table(scans):
    extract(scans, scans.parent / "f.csv", rim=[-2, 15, 1.5, 15], **QUICK)
    return read_table(scans.parent / "f.csv")


@pytest.mark.slow
@pytest.mark.parametrize("spacing", SPACINGS)
def test_an_inner_rim_follows_the_true_distance_from_an_ellipsoids_surface(spacing):
    half_axes, width = np.array([18, 11, 15]), 3
    directions = np.random.default_rng(0).normal(size=(20_000, 3))
    surface = KDTree(directions / np.linalg.norm(directions, axis=1, keepdims=True) * half_axes)
    axes = [np.arange(-21, 21, step) + 0.3 for step in spacing]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    inside = np.square(points / half_axes).sum(axis=-1) <= 1
    rim, beyond = outline(inside, spacing).rim(-width, (5, 6))
    found = np.zeros_like(inside)
    found[tuple((np.argwhere(rim.inside) + rim.start).T)] = True
    depth = surface.query(points[inside], distance_upper_bound=2 * width)[0]
    assert beyond == 0 and not (found & ~inside).any()
    assert found.sum() == pytest.approx(np.sum(depth <= width), rel=0.05)
    assert np.abs(depth[found[inside] != (depth <= width)] - width).max() < max(spacing) / 2


def test_each_rim_has_the_values_that_it_has_alone(scans, table):
    found = pd.read_csv(table.folder / table.name)
    assert list(found.filter(like=MEAN + "A").columns.str.partition("original").get_level_values(0)) == [
        "",
        "rim1.5mm_",
        "rim15mm_",
        "inner2mm_",
    ]
    for width, among, alone in [(1.5, "rim1.5mm_", "rim_"), (-2, "inner2mm_", "inner2mm_")]:
        single = extract(scans, rim=width, **QUICK).features
        pd.testing.assert_frame_equal(part(found, among), part(single, alone), rtol=1e-12)
    assert found["inner2mm_original_firstorder_Maximum"][0] > 600  # beyond the range of an outer rim


@pytest.mark.slow
def test_perturbed_rims_have_the_values_that_they_have_alone(scans):
    def perturbed(rim):
        protocol = request(rim).protocol().model_copy(update={"perturbations": SeededPerturbations(count=2, seed=0)})
        with Run(1) as run:
            return pd.concat(extract_table(read_table(scans), protocol, run=run).perturbed)

    together = perturbed([3, 8, -2])
    assert together.notna().all(axis=None)
    for rim, among, alone in [(None, "", ""), (3, "rim3mm_", "rim_"), (-2, "inner2mm_", "inner2mm_")]:
        pd.testing.assert_frame_equal(part(together, among), part(perturbed(rim), alone), check_exact=True)


def test_an_inner_rim_may_be_the_whole_tumour_but_not_empty(scans):
    found = extract(scans, rim=-10, **QUICK).features
    pd.testing.assert_frame_equal(part(found, "inner10mm_"), part(found, ""), check_exact=True)
    with pytest.raises(InputError, match=r"the rim inner0\.01mm cannot be measured: no voxel .* Widen the rim"):
        extract(scans, rim=[3, -0.01], **QUICK)


def test_a_range_is_for_outer_rims_only(scans):
    found = extract(scans, rim=[2, -2], rim_range=(-80, 0), **QUICK).features
    assert part(found, "rim2mm_").equals(part(extract(scans, rim=2, rim_range=(-80, 0), **QUICK).features, "rim_"))
    assert found["inner2mm_original_firstorder_Maximum"][0] > 600
    with pytest.raises(InputError, match="an inner one keeps every value"):
        extract(scans, rim=-2, rim_range=(-80, 0), **QUICK)


def test_one_rim_is_recorded_as_it_was_released_and_several_come_back(table):
    one = request([3]).protocol().model_dump(mode="json")
    assert one["rim"] == {"width": 3.0, "hu_range": [-190.0, 300.0]} and "rims" not in one
    assert read_protocol(table.folder / "f.params.yaml") == request([15, -2, {"width": 1.5}]).protocol()
    recipe = Recipe.from_mapping({"rim": [5, -2, 3]}, source="test")
    assert recipe.rim == (Rim(width=3), Rim(width=5), Rim(width=-2))
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


@pytest.mark.parametrize(
    ("rim", "message"),
    [
        ([3, 0], r"rim\.width: give a width"),
        ([3, {"width": 3, "hu_range": [0, 9]}], "rim: two rims have the same width"),
        ({"width": -2, "hu_range": [0, 9]}, "rim: an inner rim keeps every value"),
        ({"widht": 3}, r"rim\.widht is not a setting"),
        (True, "rim: give a width"),
    ],
)
def test_a_recipes_bad_rims_are_refused(rim, message):
    with pytest.raises(InputError, match=message):
        request(rim)


def test_training_needs_exactly_the_tables_rims(table):
    for rim in (None, [15, 1.5, -2]):
        assert list(training_protocol([table], request(rim), None).named_rims) == ["rim1.5mm", "rim15mm", "inner2mm"]
    for rim, message in [
        ([15, -2], r"extract again with --rim 15 --rim -2 --rim-range -190 300\."),
        ([15, -3], "no inner3mm_ features"),
        (15, "no rim_ features"),
        ([1.5, -2, {"width": 15, "hu_range": [0, 9]}], r"from 0 to 9 HU .* Give the manifest instead\.$"),
    ]:
        with pytest.raises(InputError, match=message):
            training_protocol([table], request(rim), None)


def test_a_model_accepts_further_rims_but_no_others(table):
    def checked(rim):
        protocol = request(rim).protocol()
        inputs = [SimpleNamespace(name=prefix + MEAN, radiomic=True) for prefix in protocol.prefixes]
        model = SimpleNamespace(inputs=inputs, scan_protocol=protocol)
        return model_protocol([table], model, any_units=False)

    assert list(checked([15, -2]).named_rims) == ["rim15mm", "inner2mm"]
    for rim, message in [([15, -3], "an inner rim of 3 mm"), (15, "300 HU, alone")]:
        with pytest.raises(InputError, match=message):
            checked(rim)


def test_a_width_is_not_taken_for_ten_times_itself():
    table = read_table(pd.DataFrame({"ID": ["A"], f"rim15mm_{MEAN}": [1.0], f"rim2_5mm_{MEAN}": [2.0]}))
    assert not table.find(f"rim1.5mm_{MEAN}")
    assert table.find(f"rim2.5mm_{MEAN}") == f"rim2_5mm_{MEAN}"


def test_a_region_cannot_take_a_rims_name(folder):
    rows = [f"A,{name},scans/a.nii.gz,scans/mask.nii.gz" for name in ("a", "a_inner2mm")]
    with pytest.raises(InputError, match='"a_inner2mm" has the name of another'):
        extract(manifest(folder, *rows, header="ID,Region,Image,Mask"), rim=-2, **QUICK)
