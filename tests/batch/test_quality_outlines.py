"""The measures of fit and the pictures, on synthetic lesions held in memory."""

import io
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from radiomics_pipeline.batch.measure.edges import measure_fit
from radiomics_pipeline.batch.measure.pictures import View
from radiomics_pipeline.batch.measure.preview import make_preview
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.quality.review import review
from segmentation_io import Case, Region, Volume
from segmentation_io.volume import bounding_box

SPACING, SHAPE = (2.5, 0.8, 0.8), (32, 100, 100)
Z, Y, X = np.meshgrid(*((np.arange(n) - n / 2) * s for n, s in zip(SHAPE, SPACING, strict=True)), indexing="ij")
PROTOCOL = ExtractionOptions().protocol()


def ball(z=0, y=0, x=0, radius=15):
    return (Z - z) ** 2 + (Y - y) ** 2 + (X - x) ** 2 < radius**2


def region_of(mask):
    box = bounding_box(mask)
    return Region(mask[box], tuple(part.start for part in box))


def volume_of(voxels):
    return Volume(voxels, (0, 0, 0), SHAPE, SPACING)


def preview_of(scan, mask, seed=0):
    volume = volume_of((scan + np.random.default_rng(seed).normal(0, 12, SHAPE)).astype(np.int16))
    case = Case(volume, (region_of(mask),), (), None)
    return make_preview(case, volume, case.regions[0], PROTOCOL)


SCANS = {
    "in fat, gas and soft tissue": np.where(ball(), 90, np.select([Y < -8, X > 5], [-1000, -90], 45)),
    "darker than the liver": np.where(ball(), 60, 110),
    "in the lung": np.where(ball(), 20, -850),
}


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize(
    ("mask", "flag"),
    [
        (ball(), ""),
        (ball(x=0.8, radius=15.4), ""),
        (ball(y=6, x=-8), "Would fit the image better (9|10|11) mm away"),
        (ball(radius=8), "Follows little or no edge"),
        (ball() & (Z < 3), "Ends flat at its upper end"),
        (ball() & (X > -3), "Ends flat at its right side"),
    ],
)
def test_a_single_case_is_judged_without_a_cohort(scan, mask, flag):
    [card] = review({("A", ""): preview_of(SCANS[scan], mask)})
    assert re.search(flag, " ".join(card.flags)) if flag else card.flags == []


def test_a_lesion_that_truly_ends_flat_or_leaves_the_scan_is_not_flagged():
    for mask in (ball() & (Z < 3), ball(z=-40)):
        assert review({("A", ""): preview_of(np.where(mask, 90, -80), mask)})[0].flags == []


def test_gas_within_the_outline_does_not_hide_its_edge():
    scan = np.select([ball(radius=9), ball()], [-1000, 80], -90)
    assert review({("A", ""): preview_of(scan, ball())})[0].flags == []


def test_the_picture_for_a_patients_sheet_has_the_outline_around_the_lesion():
    pixels = np.asarray(Image.open(io.BytesIO(preview_of(np.where(ball(), 80, -100), ball()).picture))).astype(int)
    outline, lesion = np.argwhere(pixels[..., 0] - pixels[..., 2] > 100), np.argwhere(pixels[..., 2] > 120)
    assert np.abs([outline.min(0) - lesion.min(0), outline.max(0) - lesion.max(0)]).max() <= 2


def test_a_far_larger_structure_comes_first_though_it_follows_its_edge():
    masks = [*(ball(radius=radius) for radius in (8, 8.5, 9, 9.5, 10)), ball(radius=30)]
    cards = review({(str(case), ""): preview_of(np.where(mask, 90, -80), mask) for case, mask in enumerate(masks)})
    assert [(card.id, card.flags) for card in cards if card.urgent] == [("5", ["Unusually large"])]


def test_a_mask_without_a_boundary_has_no_fit():
    assert measure_fit(volume_of(np.zeros(SHAPE, np.int16)), region_of(np.ones(SHAPE, bool))) is None


def test_missing_values_beside_the_lesion_leave_the_fit_finite():
    fit = measure_fit(volume_of(np.where(ball(), 50.0, np.nan)), region_of(ball()))
    assert np.isfinite([fit.edge, fit.scatter, fit.filled, fit.contrast, fit.shifted_contrast, fit.cut]).all()


def filled(path, shape):
    """The pixels within an SVG path, by the even-odd rule."""
    crossings = np.zeros(np.add(shape, 1), int)
    for command, first, second in re.findall(r"([Mhv])(-?\d+) ?(\d*)", path):
        if command == "M":
            x, y = int(first), int(second)
        elif command == "h":
            x += int(first)
        else:
            crossings[slice(*sorted([y, y + int(first)])), x] += 1
            y += int(first)
    return crossings.cumsum(axis=1)[:-1, :-1] % 2 == 1


def test_outlines_enclose_the_bright_voxels_in_every_tile():
    mask = ball() & (np.random.default_rng(0).random(SHAPE) < 0.7)
    preview = preview_of(np.where(mask, 240, -160), mask)
    for sheet in (preview.planes, preview.slices):
        grey = np.asarray(Image.open(io.BytesIO(sheet.jpeg)))
        assert np.array_equal(filled(sheet.outline, grey.shape), grey > 128)
    assert preview.slice_numbers[:2] == [12, 11] and preview.slice_numbers[-2:] == [1, 0]


def test_planes_lie_as_radiologists_expect_in_true_proportions():
    view = View(volume_of(np.zeros(SHAPE, np.int16)), region_of(ball()))
    side = view.draw(hounsfield=True)[1][0].side
    for tile in np.hsplit(filled(view.outlines(region_of(ball()))[0], (side, 3 * side)), 3):
        assert np.ptp(np.argwhere(tile), axis=0) * view.width / side == pytest.approx([30, 30], abs=3.5)
    # The part towards the patient's left, back and head.
    part = region_of(ball() & (Z > -4) & (Y > -4) & (X > -4))
    tiles = np.hsplit(filled(view.outlines(part)[0], (side, 3 * side)), 3)
    assert [(np.argwhere(tile).mean(axis=0) > side / 2).tolist() for tile in tiles] == [
        [True, True],
        [False, True],
        [False, True],
    ]


@pytest.mark.slow
def test_spoiled_lidc_masks_come_first(data):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/accuracy/spoiled_masks.py"))
    _, found = benchmark["trials"](data / "scans/lidc-nodules/manifest.csv", 30, 45, range(100, 105))
    assert min(kinds.total() for kinds in found) >= 24
