"""Each fast kernel against a naive twin or a library."""

import numpy as np
import pytest
import pywt
import SimpleITK as sitk
from features import naive
from features.oracle import as_image
from scipy import ndimage, stats
from scipy.spatial.distance import pdist

from radiomics_pipeline.features.families import matrices
from radiomics_pipeline.features.families.binning import bin_edges, grey_levels
from radiomics_pipeline.features.families.eigenvalues import ranked_magnitude
from radiomics_pipeline.features.families.firstorder import first_order_features, ranked
from radiomics_pipeline.features.families.lattice import Lattice, directions, needed_links
from radiomics_pipeline.features.families.shape import shape_features
from radiomics_pipeline.features.families.zones import zones
from radiomics_pipeline.features.filters.laplacian import laplacian_of_gaussian
from radiomics_pipeline.features.filters.wavelets import wavelet_bands
from radiomics_pipeline.features.parameters.catalogue import COMPUTED
from radiomics_pipeline.features.prepare.resampling import Patch, spline_matrix


@pytest.fixture(
    params=[
        pytest.param(((5, 6, 7), 6, 0.8), id="ordinary"),
        pytest.param(((6, 7, 8), 2, 0.5), id="winding zones"),
        pytest.param(((3, 4, 70), 2, 1.0), id="long rows"),
        pytest.param(((4, 4, 5), 1, 1.0), id="one level"),
        pytest.param(((1, 8, 9), 3, 0.9), id="one slice"),
        pytest.param(((7, 6, 1), 3, 0.9), id="one column"),
        pytest.param(((7, 7, 7), 40, 0.04), id="disconnected"),
        pytest.param(((10, 16, 17), 3, 0.8), id="several spans"),
    ]
)
def levels(request):
    shape, top, share = request.param
    random = np.random.default_rng(sum(shape))
    return random.integers(1, top + 1, shape) * (random.random(shape) < share)


def laid_out(levels):
    lattice = Lattice(levels > 0, directions())
    return lattice, lattice.spread(levels[levels > 0]), int(levels.max())


def cells(matrix, columns):
    return {(i, columns[c]): matrix[i, c] for i, c in np.argwhere(matrix).tolist() if columns[c]}


def test_pairs_and_runs(levels):
    lattice, grid, top = laid_out(levels)
    for offset, step, has_pairs in zip(lattice.offsets, lattice.steps, lattice.has_pairs, strict=True):
        pairs, runs = matrices.pairs_and_runs(grid, lattice.blocks, step, top, max(levels.shape))
        assert cells(pairs, range(top + 1)) == naive.pairs(levels, offset)
        assert cells(runs, range(1, 100)) == naive.runs(levels, offset)
        assert has_pairs == bool(naive.pairs(levels, offset))


def test_zones(levels):
    lattice, grid, top = laid_out(levels)
    found = zones(grid, lattice.voxels, lattice.steps, top, needed_links(lattice.offsets))
    assert cells(*found) == naive.zones(levels)


@pytest.mark.parametrize("tolerance", [0, 1, 100_000])
def test_dependences(levels, tolerance):
    lattice, grid, top = laid_out(levels)
    found = matrices.dependences(grid, lattice.voxels, lattice.steps, top, tolerance)
    assert cells(found, range(1, 28)) == naive.dependences(levels, tolerance)


def test_tone_differences(levels):
    lattice, grid, top = laid_out(levels)
    sums, counts = (matrices.neighbour_sums(g, lattice.voxels, lattice.steps) for g in (grid, np.sign(grid)))
    found = matrices.tone_differences(grid[lattice.voxels], sums, counts, top)
    np.testing.assert_allclose(found, naive.tone_differences(levels), rtol=1e-12)


def test_diameters_and_axes(levels):
    inside, spacing = levels > 0, (2.5, 0.7, 0.9)
    found = dict(zip(COMPUTED["shape"], shape_features(inside, spacing), strict=True))
    faces = [np.argwhere(np.diff(np.pad(inside, 1), axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)]
    points = np.concatenate(faces) * spacing
    distances = pdist(points)
    assert found["Maximum3DDiameter"] == pytest.approx(distances.max(), rel=1e-12)
    for axis, plane in enumerate(["Slice", "Column", "Row"]):
        expected = distances[pdist(points[:, [axis]]) == 0].max()
        assert found[f"Maximum2DDiameter{plane}"] == pytest.approx(expected, rel=1e-12)
    variances = np.linalg.eigvalsh(np.cov((np.argwhere(inside) * spacing).T, bias=True))
    lengths = [found[f"{axis}AxisLength"] for axis in ("Least", "Minor", "Major")]
    np.testing.assert_allclose((np.array(lengths) / 4) ** 2, variances, atol=1e-10)


@pytest.mark.parametrize("size", [2, 3, 7, 40, 130])
@pytest.mark.parametrize("share", [1.0, 0.1, 0.0])
def test_second_eigenvalue(size, share):
    random = np.random.default_rng(size)
    p = random.random((size, size)) * (random.random((size, size)) < share) + np.eye(size)[random.permutation(size)]
    p += p.T
    scaled = p / np.sqrt(np.outer(p.sum(0), p.sum(0)))
    expected = np.sort(np.abs(np.linalg.eigvalsh(scaled)))[-2]
    assert ranked_magnitude(scaled, 2) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("width", [25, 0.1, 7.3])
def test_grey_levels_on_and_beside_edges(width):
    on_edges = np.arange(-40, 40) * float(width)
    values = np.concatenate([on_edges, np.nextafter(on_edges[1:], -np.inf), np.nextafter(on_edges, np.inf)])
    edges = bin_edges(values.min(), values.max(), width)
    found, histogram = grey_levels(values, edges)
    np.testing.assert_array_equal(found, np.digitize(values, edges))
    np.testing.assert_array_equal(histogram, np.bincount(found))


@pytest.mark.parametrize("count", [3, 11, 1000])
def test_first_order(count):
    values = np.sort(np.random.default_rng(count).gamma(2, 30, count))
    found = first_order_features(values, np.array([0, 1, count - 1]), 10.0, 2.0)
    p10, p25, p50, p75, p90 = np.percentile(values, [10, 25, 50, 75, 90])
    middle, shifted = values[(values >= p10) & (values <= p90)], (values + 10) ** 2
    shares = np.array([1, count - 1]) / count
    expected = [
        *(values.min(), p10, p50, p90, values.max(), p75 - p25, np.ptp(values)),
        *(values.mean(), values.var(), stats.skew(values), stats.kurtosis(values, fisher=False)),
        *(np.abs(values - values.mean()).mean(), np.abs(middle - middle.mean()).mean()),
        *(shifted.sum(), 2 * shifted.sum(), np.sqrt(shifted.mean()), stats.entropy(shares, base=2), shares @ shares),
        values.std(),
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("count", [2, 4097, 20_001, 100_000])
@pytest.mark.parametrize("decimals", [-2, 0, 9])
def test_ranked_values_serve_as_sorted_ones(count, decimals):
    values, histogram = np.random.default_rng(count).gamma(2, 30, count).round(decimals), np.array([0, count])
    found, expected = (first_order_features(order(values), histogram, 0.0, 1.0) for order in (ranked, np.sort))
    assert found[:7] == expected[:7]
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("length", [1, 2, 3, 4, 30])
def test_spline(length):
    samples, positions = np.random.default_rng(length).normal(size=length), np.linspace(-0.49, length - 0.51, 50)
    expected = ndimage.map_coordinates(samples, [positions], order=3, mode="mirror")
    np.testing.assert_allclose(spline_matrix(positions, length) @ samples, expected, atol=1e-12)


def patch(shape, dtype, *, border, flat=False):
    voxels = np.full(shape, 40, dtype) if flat else np.random.default_rng(1).normal(40, 300, shape).astype(dtype)
    box = tuple(slice(border, side - border) for side in shape)
    return Patch(voxels, np.ones(voxels[box].shape, bool), box, (2.0, 0.8, 1.0))


@pytest.mark.parametrize("sigma", [1.0, 5.0])
@pytest.mark.parametrize(("border", "flat"), [(0, False), (3, False), (0, True)])
def test_laplacian_equals_itk_to_the_bit(sigma, border, flat):
    case = patch((9, 14, 21), np.int16, border=border, flat=flat)
    expected = sitk.LaplacianRecursiveGaussian(as_image(case.voxels, case.spacing), sigma, normalizeAcrossScale=True)
    # A flat image gives rounding error alone, which differs where ITK is built with fused multiply-adds.
    np.testing.assert_allclose(
        laplacian_of_gaussian(case, sigma), sitk.GetArrayFromImage(expected)[case.box], rtol=0, atol=1e-9 * flat
    )


@pytest.mark.parametrize("box", [np.s_[22:26, 60:70, 90:101], np.s_[:3, 125:131, 40:50]])
def test_laplacian_of_a_regions_surroundings_equals_that_of_the_whole_scan(box):
    scan = patch((48, 131, 197), np.int16, border=0)
    case = Patch(scan.voxels, scan.inside[box], tuple(slice(part.start or 0, part.stop) for part in box), scan.spacing)
    whole = sitk.LaplacianRecursiveGaussian(as_image(scan.voxels, scan.spacing), 1.0, normalizeAcrossScale=True)
    expected = sitk.GetArrayFromImage(whole)
    np.testing.assert_array_equal(laplacian_of_gaussian(case, 1.0), expected[box])
    np.testing.assert_array_equal(laplacian_of_gaussian(scan, 1.0), expected)


@pytest.mark.parametrize("slices", [1, 2, 3])
def test_laplacian_of_a_crop_too_thin_for_itk_continues_its_edges(slices):
    case = patch((slices, 12, 11), np.int16, border=0)
    thick = as_image(np.pad(case.voxels, [(4, 4), (0, 0), (0, 0)], "edge"), case.spacing)
    expected = sitk.GetArrayFromImage(sitk.LaplacianRecursiveGaussian(thick, 3.0, normalizeAcrossScale=True))[4:-4]
    np.testing.assert_allclose(laplacian_of_gaussian(case, 3.0), expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("wavelet", ["coif1", "haar", "db4"])
@pytest.mark.parametrize(("shape", "border"), [((9, 10, 13), 0), ((9, 10, 13), 4), ((1, 2, 3), 0), ((20, 60, 61), 1)])
def test_wavelets(wavelet, shape, border):
    case = patch(shape, np.int16, border=border)
    even = np.pad(case.voxels, [(0, side % 2) for side in shape], "wrap")
    expected = pywt.swtn(even, wavelet, level=1, axes=(2, 1, 0))[0]
    bands = dict(wavelet_bands(case, wavelet))
    assert len(bands) == 8
    for band, image in bands.items():
        whole = expected[band.replace("L", "a").replace("H", "d")]
        np.testing.assert_allclose(image, whole[case.box].ravel(), atol=1e-10)
