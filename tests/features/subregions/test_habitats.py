"""Habitats, on synthetic tumours whose subregions are known."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from features.habitat_phantom import KINDS, box, labelled, phantom, spheres, worst_dice
from features.oracle import as_case

from radiomics_pipeline import InputError
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.habitats import Habitats
from radiomics_pipeline.features.subregions import habitats
from radiomics_pipeline.features.subregions.habitats import find_habitats
from segmentation_io.geometry.grid import Reorientation

ENGINE = BuiltinEngine({"featureClass": {"firstorder": ["Mean"], "shape": ["VoxelVolume"]}})


def measured(voxels, mask, count=2):
    return Habitats({"count": count}, ENGINE).measure(*as_case(voxels, mask, (1.0, 1.0, 1.0)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("layout", ["slabs", pytest.param("wedges", marks=pytest.mark.slow)])
def test_known_subregions_are_recovered_in_the_order_of_their_means(kind, layout):
    volume, region, truth = phantom(kind, layout=layout, seed=1)
    labels = labelled(find_habitats(volume, region, len(KINDS[kind])), region)
    assert worst_dice(labels, truth) > 0.9 and np.array_equal(labels > 0, region.inside)
    means = [volume.voxels[box(region)][labels == number].mean() for number in range(1, labels.max() + 1)]
    assert means == sorted(means)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 0.8, 0.8)])
@pytest.mark.parametrize(
    ("radii", "means", "blur"),
    [((12, 15), (20, 100), 0.8), ((7, 10), (20, 100), 0.8), ((5, 7.5, 10), (20, 120, 70), 0)],
)
def test_a_thin_shell_around_a_necrotic_core_is_recovered(radii, means, blur, spacing):
    volume, region, truth = spheres(radii, means, spacing, blur)
    assert worst_dice(labelled(find_habitats(volume, region, len(radii)), region), truth) > 0.9


def test_a_border_blurred_with_air_is_no_habitat_and_the_outside_is_not_read():
    volume, region, truth = phantom("three with texture", layout="shells", outside=-1000, blur=0.9, seed=1)
    labels = labelled(find_habitats(volume, region, 3), region)
    assert worst_dice(labels, truth) > 0.9
    alone = np.full(volume.voxels.shape, np.nan)
    alone[box(region)][region.inside] = volume.voxels[box(region)][region.inside]
    habitats._found.clear()
    assert np.array_equal(labelled(find_habitats(replace(volume, voxels=alone), region, 3), region), labels)


@pytest.mark.slow
def test_no_order_or_flip_of_the_axes_moves_a_voxel():
    volume, region, _ = phantom("four with texture", radius=12, spacing=(2.0, 0.9, 0.7))
    expected = labelled(find_habitats(volume, region, 4), region)
    for order, flipped in product(permutations(range(3)), [(True, False, True), (False, True, False)]):
        voxels, mask = (
            np.flip(array, np.flatnonzero(flipped)).transpose(np.argsort(order))
            for array in (volume.voxels[box(region)].astype(float), region.inside)
        )
        stored, outline = as_case(voxels, mask, tuple(np.take(volume.spacing, np.argsort(order))))
        found = find_habitats(replace(stored, lps_order=order, lps_flipped=flipped), outline, 4)
        assert np.array_equal(Reorientation(order, flipped).array(labelled(found, outline)), expected)


def test_shares_fragments_and_features_are_those_of_the_parts():
    voxels = np.full((10, 20, 40), 90)
    voxels[..., :12] = voxels[..., 32:] = 20
    assert measured(voxels, voxels > 0) == pytest.approx(
        {
            f"habitat{number}_{name}": value
            for number, values in [(1, (0.5, 2, 0.6, 4000, 20)), (2, (0.5, 1, 1, 4000, 90))]
            for name, value in zip(
                ["share", "fragments", "largest_fragment_share", *ENGINE.columns()], values, strict=True
            )
        }
    )


@pytest.mark.parametrize("voxels", [np.full((9, 9, 9), 40), np.arange(1, 49).reshape(3, 4, 4)], ids=["flat", "tiny"])
def test_a_tumour_that_cannot_be_divided_gives_empty_cells(voxels):
    assert np.isnan(list(measured(voxels, voxels > 0).values())).all()


def test_a_small_habitat_keeps_its_share_and_has_no_features():
    voxels = np.full((1, 12, 12), 40)
    voxels[0, 4:8, 4:8] = 200
    found = measured(voxels, voxels > 0)
    assert found["habitat2_share"] == 16 / 144 and np.isnan(found["habitat2_original_firstorder_Mean"])
    assert found["habitat1_original_firstorder_Mean"] == 40


def test_the_parts_are_not_clustered_again(monkeypatch):
    volume, region, _ = phantom("two", radius=10)
    source = Habitats({"count": 2}, ENGINE)
    share = source.measure(volume, region)["habitat1_share"]
    monkeypatch.delattr(habitats, "cluster")
    assert source.parts(volume, region)["Habitat 1"].inside.sum() / region.inside.sum() == share


@pytest.mark.parametrize("count", [0, 1, 9, 2.5, None])
def test_a_count_out_of_range_is_refused(count):
    with pytest.raises(InputError, match="from 2 to 8"):
        Habitats({"count": count}, ENGINE)
    assert "habitat8_share" in Habitats({"count": 8}, ENGINE).columns()
