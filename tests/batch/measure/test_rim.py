import numpy as np
import pytest
from batch.manifests import MEAN, QUICK, manifest

from radiomics_pipeline import extract
from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features.prepare.outlines import Outline
from radiomics_pipeline.runtime.errors import InputError
from segmentation_io import Region, Volume

SPACINGS = [(1, 1, 1), (1, 0.75, 0.75), (2.5, 0.7, 0.7), (5, 0.75, 0.75), (0.7, 3, 0.9)]


def radii(spacing, offset=(0, 0, 0), extent=40):
    axes = [np.arange(-(n := round(extent / s)), n + 1) * s + o * s for s, o in zip(spacing, offset, strict=True)]
    return np.sqrt(sum(axis**2 for axis in np.meshgrid(*axes, indexing="ij", sparse=True)))


def outline(inside, spacing):
    return Outline(
        Region(inside, (0, 0, 0)), Volume(np.zeros(inside.shape, np.int16), (0, 0, 0), inside.shape, spacing)
    )


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize("width", [2, 3, 5, 10])
def test_a_spheres_rim_has_the_analytic_volume(spacing, width):
    """A plain distance transform is out by up to half a voxel: a third of a thin rim."""
    for offset in np.random.default_rng(0).random((4, 3)):
        rim, beyond = outline(radii(spacing, offset, 36) <= 20, spacing).rim(width, (-1, 1))
        analytic = 4 / 3 * np.pi * ((20 + width) ** 3 - 20**3)
        assert rim.inside.sum() * np.prod(spacing) == pytest.approx(analytic, rel=0.07 / width + 0.005)
        assert beyond == 0


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize("distance", [-1, -0.4, 0.4, 1])
def test_a_sphere_grows_and_shrinks_by_less_than_a_voxel_too(spacing, distance):
    inside = radii(spacing, (0.3, 0.2, 0.1), 26) <= 20
    grown = outline(inside, spacing).grown(distance).inside
    change = 20 * (np.cbrt(grown.sum() / inside.sum()) - 1)
    assert np.sign(change) == np.sign(distance)
    # A binary mask says little about depths within its outermost voxels.
    assert change == pytest.approx(distance, abs=max(spacing) / 4)


def write(folder, image, mask, spacing=(2, 1, 1)):
    save_synthetic(image.astype(np.int16), spacing, folder / "i.nii.gz")
    save_synthetic(mask.astype(np.uint8), spacing, folder / "m.nii.gz")
    return manifest(folder, "A,i.nii.gz,m.nii.gz")


def test_the_rim_leaves_out_tumour_air_and_bone(tmp_path):
    radius = radii((1, 1, 1), extent=25)
    image = np.where(radius <= 10, 90, -80)
    image[:, :, :15], image[:, :, 36:] = -1000, 900
    table = write(tmp_path, image, radius <= 10, (1, 1, 1))
    found = extract(table, tmp_path / "f.csv", rim=4, **QUICK).features.iloc[0]
    assert found["rim_original_firstorder_Minimum"] == found["rim_original_firstorder_Maximum"] == -80
    plain = extract(table, **QUICK).features.iloc[0]
    assert found[plain.index].equals(plain)
    assert read_protocol(tmp_path / "f.params.yaml").rim.width == 4
    wide = extract(table, tmp_path / "f.csv", rim=4, rim_range=(-1000, 1000), **QUICK).features.iloc[0]
    assert (wide["rim_original_firstorder_Minimum"], wide["rim_original_firstorder_Maximum"]) == (-1000, 900)


def test_a_cut_rim_is_noted_and_an_empty_one_refused(tmp_path):
    radius = radii((2, 1, 1))[15:]
    extract(write(tmp_path, np.where(radius <= 9, 90, -80), radius <= 9), tmp_path / "f.csv", rim=5, **QUICK)
    assert "edge cuts off" in (tmp_path / "f.qc.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match=r"the rim cannot be measured: .* between -190 and 300 HU"):
        extract(write(tmp_path, np.where(radius <= 9, 90, -900), radius <= 9), rim=5, **QUICK)


def test_named_regions_prefix_their_rims(folder):
    header, rows = "ID,Region,Image,Mask", [f"A,{name},scans/{name}.nii.gz,scans/mask.nii.gz" for name in "ab"]
    found = extract(manifest(folder, *rows, header=header), rim=3, rim_range=(-2000, 4000), **QUICK).features.iloc[0]
    assert found[f"b_rim_{MEAN}"] - found[f"a_rim_{MEAN}"] == pytest.approx(100, abs=1)
    assert found[f"a_rim_{MEAN}"] != found[f"a_{MEAN}"]
    with pytest.raises(InputError, match='"a_rim" has the name of another'):
        extract(manifest(folder, rows[0], rows[1].replace(",b,", ",a_rim,"), header=header), rim=3, **QUICK)


@pytest.mark.parametrize("options", [{"rim": 0}, {"rim": 51}, {"rim": 3, "rim_range": (9, 1)}, {"rim_range": (1, 9)}])
def test_bad_options_are_refused(folder, options):
    with pytest.raises(InputError, match="Give --rim a width"):
        extract(manifest(folder), **options, **QUICK)
