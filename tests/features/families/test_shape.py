"""Shape from counts of cells, against scikit-image's mesh."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from skimage.measure import marching_cubes, mesh_surface_area

from radiomics_pipeline.features.families.shape import shape_features
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:skimage")

SPACING = (2.9, 0.71, 1.37)


def assert_same_as_mesh(inside, spacing):
    vertices, triangles, _, _ = marching_cubes(np.pad(inside, 1).astype(np.float32), 0.5, method="lorensen")
    vertices = vertices * np.array(spacing)
    found = dict(zip(COMPUTED["shape"], shape_features(inside, spacing), strict=True))
    assert found["MeshVolume"] == pytest.approx(abs(np.linalg.det(vertices[triangles]).sum()) / 6, rel=1e-11)
    assert found["SurfaceArea"] == pytest.approx(mesh_surface_area(vertices, triangles), rel=1e-11)
    assert found["Maximum3DDiameter"] == pytest.approx(pdist(vertices).max(), rel=1e-12)


@pytest.mark.parametrize("spacing", [(1.0, 1.0, 1.0), SPACING])
def test_every_kind_of_cell(spacing):
    for kind in range(1, 256):
        cell = np.array([kind >> corner & 1 for corner in range(8)], bool).reshape(2, 2, 2)
        assert_same_as_mesh(np.pad(cell, [(0, 0), (0, 0), (0, 2)]) | (np.arange(4) == 3), spacing)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.5, 0.7, 0.95])
@pytest.mark.parametrize("shape", [(9, 10, 11), (1, 12, 9), (8, 1, 9), (9, 8, 1), (2, 3, 140)])
def test_noisy_masks(shape, share):
    assert_same_as_mesh(np.random.default_rng(1).random(shape) < share, SPACING)


def test_ball_whose_corners_are_all_equally_far_out():
    assert_same_as_mesh(np.square(np.indices((25, 25, 25)) - 12).sum(axis=0) <= 150, (1.0, 1.0, 1.0))


def test_long_body_most_of_whose_corners_are_too_near_the_middle():
    assert_same_as_mesh(np.square(np.indices((25, 25, 25)) - 12).sum(axis=0) <= 150, SPACING)
