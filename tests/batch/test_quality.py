import io
from base64 import b64decode

import numpy as np
import pytest
from batch.manifests import QUICK, manifest
from bs4 import BeautifulSoup
from PIL import Image

from radiomics_pipeline import extract
from radiomics_pipeline.batch.synthetic import save_synthetic

MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("quality"), np.random.default_rng(0)
    mask = np.zeros((12, 80, 80), np.uint8)
    mask[3:8, 30:40, 30:50] = 1
    save_synthetic(mask, (2, 1, 1), folder / "mask.nii")
    save_synthetic(np.roll(mask, 20, axis=1), (2, 1, 1), folder / "Roe.nii")
    for number in range(8):
        scan = np.where(mask, 80, -100) + rng.integers(-20, 21, mask.shape)
        save_synthetic(scan.astype(np.int16), (2, 1, 1), folder / f"{number}.nii")
    rows = [f"P{number},{number}.nii,mask.nii,Ann Roe" for number in range(7)]
    rows += ["shifted,7.nii,Roe.nii,Ann Roe", f"{MARKUP},3.nii,mask.nii,Ann Roe", "gone,Ann Roe.nii,mask.nii,Ann Roe"]
    extract(manifest(folder, *rows, header="ID,Image,Mask,Patient name"), folder / "f.csv", **QUICK)
    return BeautifulSoup((folder / "f.qc.html").read_bytes(), "html.parser")


def test_identical_rows_and_a_misplaced_mask_come_first(page):
    flags = {card.b.text: [flag.text for flag in card("strong")] for card in page("figure")}
    assert list(flags) == ["P3", MARKUP, "shifted", "P0", "P1", "P2", "P4", "P5", "P6"]
    assert list(flags.values())[:4] == [[f"Identical to {MARKUP}"], ["Identical to P3"], ["Unusually low mean"], []]


def test_the_figures_and_the_outline_are_the_masks(page):
    card = page("figure")[-1]
    assert [span.text for span in card("span")] == ["2 mL, mean 80 HU", "1×1×2 mm", "1 piece, 3 grey levels"]
    pixels = np.asarray(Image.open(io.BytesIO(b64decode(card.img["src"].split(",")[1])))).astype(int)
    outline, lesion = np.argwhere(pixels[..., 0] - pixels[..., 2] > 100), np.argwhere(pixels[..., 2] > 120)
    assert np.abs([outline.min(0) - lesion.min(0), outline.max(0) - lesion.max(0)]).max() <= 2


def test_the_page_is_offline_escaped_and_nameless(page):
    assert not page(["script", "link", "a"]) and all(image["src"].startswith("data:") for image in page("img"))
    assert "Roe" not in page.text and "Not measured (1): gone" in page.text
