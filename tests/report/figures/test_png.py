from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from radiomics_pipeline.report.figures.png import palette_png_of, png_of


def opaque(pixels):
    return Image.fromarray(pixels).convert("RGBX")


@pytest.mark.parametrize("shape", [(1, 1), (37, 53)])
def test_pillow_reads_back_every_pixel_and_the_resolution(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    file = png_of(opaque(pixels), 300)
    Image.open(BytesIO(file)).verify()
    read = Image.open(BytesIO(file))
    assert np.array_equal(read, pixels)
    assert read.info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("colours", [0, 1, 127])
def test_a_picture_of_few_colours_keeps_them_and_its_white(colours):
    pixels = np.full((5, 130, 3), 255, np.uint8)
    pixels[2, :colours] = np.random.default_rng(0).integers(0, 255, (colours, 3))
    read = Image.open(BytesIO(palette_png_of(opaque(pixels))))
    assert read.mode == "P" and np.array_equal(read.convert("RGB"), pixels)
