import numpy as np
import pytest
from batch.manifests import QUICK, manifest
from bs4 import BeautifulSoup

from radiomics_pipeline import extract
from radiomics_pipeline.batch.measure import preview
from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.protocols import ExtractionOptions
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.regions import Rim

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
    assert list(flags)[:3] == ["P3", MARKUP, "shifted"] and len(flags) == 9
    assert list(flags.values())[:2] == [[f"Identical to {MARKUP}"], ["Identical to P3"]]
    assert flags["shifted"][0] == "Follows little or no edge in the image" and "Unusually low mean" in flags["shifted"]
    assert not any(list(flags.values())[3:])


def test_the_figures_are_the_masks(page):
    figures, voxels = (span.text for span in page("figure")[-1].figcaption("span"))
    assert figures == "2 mL, mean 80 HU, 5 slices, 1 piece, 3 grey levels" and voxels.startswith("1×1×2 mm")


def test_the_page_is_offline_escaped_and_nameless(page):
    assert len(page("script")) == 1 and not page(["link", "a"])
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert "Roe" not in str(page.find(id="not-measured")) and "Roe" not in page.text


def test_a_patient_who_was_not_measured_is_listed_with_the_reason(page):
    listed = page.find(id="not-measured")
    assert listed.h2.text == "Not measured: 1 patient" and listed.th.text == "gone" and "image" in listed.td.text


@pytest.mark.parametrize("params", ["ct-107", "ct-1130"])
def test_reading_more_for_the_page_moves_no_feature(tmp_path, monkeypatch, params):
    mask = np.zeros((60, 170, 170), np.uint8)
    mask[28:33, 80:90, 78:92] = 1
    scan = np.random.default_rng(0).integers(-100, 200, mask.shape, dtype=np.int16)
    for name, voxels in {"scan": scan, "mask": mask}.items():
        save_synthetic(voxels, (0.8, 0.4, 0.4), tmp_path / f"{name}.nii")
    entry = Entry("A", tmp_path / "scan.nii", tmp_path / "mask.nii", None, None, None, "")
    protocol = ExtractionOptions(params, rim=Rim()).protocol()
    sources = sources_of(protocol)
    [wide] = measure_entry(entry, protocol, sources)
    monkeypatch.setattr(preview, "context_margin", lambda spacing: [0, 0, 0])
    [narrow] = measure_entry(entry, protocol, sources)
    assert wide.values.tobytes() == narrow.values.tobytes()


def test_second_readings_and_phases(tmp_path):
    mask = np.zeros((12, 80, 80), np.uint8)
    mask[3:8, 30:40, 30:50] = 1
    for name, by in {"mask": 0, "near": 2, "far": 15, "apart": 25}.items():
        save_synthetic(np.roll(mask, by, axis=2), (2, 1, 1), tmp_path / f"{name}.nii")
    rows, rng = [], np.random.default_rng(0)
    for case, second in {"A": "near", "B": "far", "C": "lost", "D": "apart"}.items():
        for phase in ("arterial", "venous"):
            scan = np.where(mask, 80, -100) + rng.integers(-20, 21, mask.shape)
            save_synthetic(scan.astype(np.int16), (2, 1, 1), tmp_path / f"{case}{phase}.nii")
            rows.append(f"{case},{phase},{case}{phase}.nii,mask.nii,{second}.nii")
    table, pages = manifest(tmp_path, *rows, header="ID,Region,Image,Mask,Mask2"), []
    for _ in range(2):  # the second run reads the cache
        extract(table, tmp_path / "f.csv", **QUICK)
        pages.append((tmp_path / "f.qc.html").read_bytes())
    assert pages[0] == pages[1]
    page = BeautifulSoup(pages[0], "html.parser")
    assert [heading.text for heading in page(["h1", "h2"])] == [
        "Mask check: 4 patients measured",
        "Measured, but without the second reading: 1 patient",
        "Look at these first: 2 patients",
        "The others, the least certain first: 2 patients",
    ]
    dice = {card.b.text: card.figcaption.find(class_="second") for card in page("figure")}
    assert [title[0] for title in dice][:4] == ["D", "D", "B", "B"] and dice["C · venous"] is None
    assert [dice[f"{case} · venous"].text[-9:] for case in "ABD"] == ["Dice 0.90", "Dice 0.25", "Dice 0.00"]
