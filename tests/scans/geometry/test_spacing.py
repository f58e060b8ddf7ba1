import numpy as np
import pytest
from scans.phantom import IMAGE, MASK, placed, read, save

from segmentation_io import MaskSource, read_case
from segmentation_io.geometry.spacing import canonical_spacing

SETTINGS = [0.45, 0.5, 0.6, 0.625, 0.7, 0.8, 1, 1.25, 1.8, 2.5, 3, 3.27, 5]


def snapped(step):
    return canonical_spacing((step, 1, 1))[0]


def single(value):
    return float(np.float32(value))


@pytest.mark.parametrize("true", [*SETTINGS, 0.703125, 0.68359375, 0.9765625, 0.977])
def test_the_last_digits_of_float32_are_noise(true):
    for steps in range(-2, 3):
        assert snapped(single(true) + steps * float(np.spacing(np.float32(true)))) == single(true)


@pytest.mark.parametrize("true", SETTINGS)
def test_a_difference_of_float32_positions_gives_the_setting(true):
    for position in np.random.default_rng(0).uniform(-2000, 2000, 200):
        assert snapped(single(position + true) - single(position)) == single(true)


@pytest.mark.parametrize(("written", "true"), [(2.499999, 2.5), (0.699997, 0.7), (0.700012, 0.7), (1.24999, 1.25)])
def test_noise_that_was_written_as_text(written, true):
    assert snapped(written) == single(true)


@pytest.mark.parametrize("pixels", [256, 512, 768, 1024])
def test_every_field_of_view_keeps_the_spacing_that_its_scanner_states(pixels):
    for width in range(100, 701):
        for stated in (width / pixels, round(width / pixels, 6), round(width / pixels, 4)):
            assert snapped(stated) == single(stated)


@pytest.mark.parametrize("step", [2.5001, 0.7001, 2.499, 1 / 3, 0.001, 2.4873216])
def test_other_spacings_are_kept(step):
    assert snapped(step) == single(step)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_every_format_is_snapped_unless_as_stored(tmp_path, suffix):
    noisy = (0.62500006, 0.976562, 2.5000002)
    image, mask = (save(placed(one, noisy), tmp_path / f"{name}{suffix}") for name, one in [("a", IMAGE), ("b", MASK)])
    assert read(tmp_path, image, mask).volume.spacing == (2.5, single(0.976562), 0.625)
    as_stored = read_case(image, [MaskSource(mask)], as_stored=True)
    np.testing.assert_array_equal(np.float32(as_stored.volume.spacing), np.float32(noisy[::-1]))
