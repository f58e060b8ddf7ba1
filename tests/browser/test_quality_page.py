import numpy as np
from batch.manifests import QUICK, manifest

from radiomics_pipeline import extract
from radiomics_pipeline.batch.synthetic import save_synthetic

MARKUP = "<img src=x onerror=alert(1)>"


def test_cases_are_enlarged_and_found_by_keyboard(visit, tmp_path):
    mask = np.zeros((12, 60, 60), np.uint8)
    mask[3:8, 20:30, 20:40] = 1
    save_synthetic(mask, (2, 1, 1), tmp_path / "mask.nii")
    save_synthetic(np.roll(mask, 8, axis=1), (2, 1, 1), tmp_path / "shifted.nii")
    scan = np.where(mask, 80, -100) + np.random.default_rng(0).integers(-20, 21, mask.shape)
    save_synthetic(scan.astype(np.int16), (2, 1, 1), tmp_path / "scan.nii")
    extract(manifest(tmp_path, f"{MARKUP},scan.nii,mask.nii", "B,scan.nii,shifted.nii"), tmp_path / "f.csv", **QUICK)
    page = visit.open(tmp_path / "f.qc.html").page
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#caption b") == "B"
    assert page.locator("dialog .name").all_inner_texts() == [
        *("Axial", "Coronal", "Sagittal", "Next slice above"),
        *(f"Slice {number} of 5" for number in range(1, 6)),
        "Next slice below",
    ]
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#caption b") == MARKUP and page.locator("dialog path").first.is_visible()
    page.keyboard.press("o")
    assert not page.locator("dialog path").first.is_visible()
    page.keyboard.press("Escape")
    page.fill("#find", "b")
    assert page.locator("figure:visible b").all_text_contents() == ["B"]
