import os
import re
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scans import exports
from scans.phantom import AFFINE, IMAGE, MASK, SPACING, save

from radiomics_pipeline import extract, inspect
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.workbench.outlines.decisions import Review

SECOND = np.roll(MASK, (4, 6), axis=(1, 2))
# The screen's axes in each plane, as the phantom's [z, y, x], and the axis that runs through it.
PLANES = {"axial": (2, 1, 0), "coronal": (2, 0, 1), "sagittal": (1, 0, 2)}
# The canvas's pixels that have an outline's colour.
# In one go, as on a busy machine, where the key arrives before the page is drawn again.
CANCEL_AND_PRESS_X = """button => {
  button.focus();
  button.click();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "x", bubbles: true }));
}"""
DRAWN = """(canvas, [red, green, blue]) => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4)
    if (Math.hypot(data[at] - red, data[at + 1] - green, data[at + 2] - blue) < 60)
      found.push([(at / 4) % width + 0.5, Math.floor(at / 4 / width) + 0.5]);
  return found;
}"""
GREY = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[0]"
COLOURS = [255, 210, 63], [63, 216, 255]


@pytest.fixture
def folder(server):
    """P1's file has its axes swapped and flipped, and two readers. P2 is DICOM. P3's mask is lost."""
    folder = server.study.folder
    for name, array in {"ct": IMAGE, "mask": MASK, "second": SECOND}.items():
        save(nib.Nifti1Image(array.T, AFFINE).as_reoriented([[1, -1], [2, -1], [0, -1]]), folder / f"{name}.nii")
    exports.write_all(exports.ct(), folder / "series")
    exports.write(exports.rtstruct({"GTV": exports.outlines(MASK)}), folder / "rs.dcm")
    rows = ["ID,Image,Mask,Mask2", "P1,ct.nii,mask.nii,second.nii", "P2,series,rs.dcm,", "P3,ct.nii,lost.nii,"]
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


def decide(server, row, **fields):
    page = f"/outlines/case/{row}"
    seen = dict(re.findall(r'name="(id|stamp)" value="([^"]*)"', server.get(page).text.partition('id="exclude"')[2]))
    return server.post(page, seen | fields, page=page)


def test_a_study_without_scans_says_what_to_do(server):
    assert "Bring scans" in server.get("/outlines/").text


def test_decisions_are_kept_and_undone(server, folder):
    decide(server, 0, reason="=<b>Motion</b>")
    assert Review(folder).excluded == {"P1": "=<b>Motion</b>"}
    assert "=&lt;b&gt;Motion" in server.get("/outlines/").text
    decide(server, 0, decision="accept")
    assert not (folder / "exclusions.csv").exists()
    assert "nothing was undone" in server.post("/outlines/undo", {"id": "P2"}).text
    server.post("/outlines/undo", {"id": "P1"})
    assert Review(folder).excluded == {"P1": "=<b>Motion</b>"}


def test_an_exclusion_needs_a_reason(server, folder):
    assert "Choose a reason" in decide(server, 0, reason=" ").text
    assert not Review(folder).excluded


def test_exclusions_that_were_written_by_hand_stay(server, folder):
    (folder / "exclusions.csv").write_text("ID,reason,checked by\n007,No consent,AB\n")
    decide(server, 0, usual="Motion")
    assert (folder / "exclusions.csv").read_text() == "ID,reason,checked by\n007,No consent,AB\nP1,Motion,\n"


def test_a_decision_goes_out_of_date_with_its_outline(server, folder):
    decide(server, 0, decision="accept")
    os.utime(folder / "mask.nii", (1, 1))
    assert "Out of date" not in server.get("/outlines/").text
    save(SECOND, folder / "mask.nii")
    assert "Out of date" in server.get("/outlines/").text
    assert "nothing was recorded" in decide(server, 0, decision="accept", stamp="earlier").text
    decide(server, 0, decision="accept")
    assert "Out of date" not in server.get("/outlines/").text


def test_the_tumours_label_is_no_part_of_a_decision_on_muscle(folder):
    (folder / "manifest.csv").write_text("ID,Region,Image,Mask\nP1,gtv,ct.nii,mask.nii\nP2,Muscle,ct.nii,mask.nii")
    review, stamps = Review(folder), []
    for label in ("1", "2"):
        roles = {"regions": ("gtv", "muscle"), "body_composition": {"muscle": {}}}
        review.cases = replace(review.cases, protocol=Protocol(parameters={}, label=label, **roles))
        stamps.append([review.stamp(review.cases.patients[case]) for case in ("P1", "P2")])
    assert stamps[0][0] != stamps[1][0] and stamps[0][1] == stamps[1][1]


def test_slices_of_a_file_that_has_changed_are_not_mixed_in(server, folder):
    address = (
        f"/outlines/case/0/slices?first=0&stop=12&version={server.get('/outlines/case/0/about').json()['version']}"
    )
    assert server.get(address).body == IMAGE.tobytes()
    save(IMAGE + 1, folder / "ct.nii")
    assert "have changed" in server.get(address).json()["problem"]


def test_scans_are_shown_only_from_chosen_folders(server, folder, tmp_path):
    (tmp_path / "scans").mkdir()
    save(IMAGE, tmp_path / "scans" / "ct.nii")
    (folder / "manifest.csv").write_text("ID,Image,Mask\nP1,../scans/ct.nii,mask.nii\n")
    assert "outside the study" in server.get("/outlines/case/0/about").json()["problem"]
    server.study.allow(tmp_path / "scans")
    assert server.get("/outlines/case/0/about").json()["shape"] == list(IMAGE.shape)


def check_plane(page, name, masks):
    """Hold a plane against the phantom, which must fill it in true proportions, with the head up."""
    across, down, through = PLANES[name]
    canvas = page.locator(f"[data-plane={name}] canvas")
    level = int(page.locator(f"[data-plane={name}] [data-slice]").inner_text().split()[0]) - 1
    box = canvas.bounding_box()
    size, shape = np.array([box["width"], box["height"]]), np.take(IMAGE.shape, [across, down])
    step = np.take(SPACING[::-1], [across, down])
    step = step * min(size / (shape * step)) * [1, -1 if down == 0 else 1]

    def on_canvas(indices):
        return size / 2 + (np.add(indices, 0.5) - shape / 2) * step

    for column, row in [(1, 2), (20, 3), (3, 10)]:
        page.mouse.move(*(on_canvas([column, row]) + np.array([box["x"], box["y"]])))
        expect(page.locator("[data-says=value]")).to_have_text(
            f"{IMAGE.take(level, through)[row, column]} HU at the pointer"
        )
        centre, width = map(float, re.findall(r"-?\d+", page.locator("[data-says=window]").inner_text()))
        grey = np.clip(255 * ((IMAGE.take(level, through)[row, column] - centre) / width + 0.5), 0, 255)
        # The picture is smoothed, and a pixel's centre may lie a twentieth of a voxel from the voxel's.
        assert canvas.evaluate(GREY, on_canvas([column, row]).tolist()) == pytest.approx(grey, abs=25)
    for mask, colour in zip(masks, COLOURS, strict=False):
        inside = np.argwhere(mask.take(level, through))[:, ::-1]
        edges = np.sort([on_canvas(inside.min(axis=0) - 0.5), on_canvas(inside.max(axis=0) + 0.5)], axis=0)
        drawn = np.array(canvas.evaluate(DRAWN, colour))
        np.testing.assert_allclose([drawn.min(axis=0), drawn.max(axis=0)], edges, atol=1.5)


@pytest.mark.slow
def test_a_review_by_keyboard(page, folder):
    extract(folder / "manifest.csv", folder / "features.csv", params="ct-107", jobs=1)
    page.goto("/outlines/")
    expect(page.locator("tbody tr").first).to_contain_text("The readers disagree")
    page.get_by_role("link", name="Start the review").click()

    def opened(case, state="complete"):
        expect(page.locator(".review-head h2")).to_have_text(case)
        expect(page.locator(".viewer")).to_have_attribute("data-state", state, timeout=30_000)

    opened("P1")
    page.keyboard.press("c")
    for name in PLANES:
        check_plane(page, name, [MASK, SECOND] if name == "axial" else [MASK])
    page.locator("[data-plane=axial] canvas").hover()
    page.mouse.wheel(0, -100)
    expect(page.locator("[data-plane=axial] [data-slice]")).to_have_text("6 / 12")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    expect(page.locator("[data-plane=axial] [data-slice]")).to_have_text("8 / 12")
    check_plane(page, "axial", [MASK])
    page.keyboard.press("o")
    page.keyboard.press("3")
    expect(page.locator("[data-says=window]")).to_have_text("Level -600, width 1500")
    check_plane(page, "axial", [])
    assert page.locator("[data-plane=axial] canvas").evaluate(DRAWN, COLOURS[0]) == []

    page.mouse.down(button="right")
    page.mouse.move(500, 200)
    page.mouse.up(button="right")
    expect(page.get_by_role("button", name="Lung")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("1")

    page.keyboard.press("a")
    opened("P2")
    page.keyboard.press("u")
    opened("P1")
    page.keyboard.press("x")
    page.get_by_role("button", name="Cancel").evaluate(CANCEL_AND_PRESS_X)
    expect(page.locator("#excluding")).to_be_visible()
    page.keyboard.press("2")
    opened("P2")
    page.keyboard.press("c")
    check_plane(page, "axial", [MASK])
    page.keyboard.press("ArrowRight")
    opened("P3", "failed")
    expect(page.locator(".viewer-message")).to_contain_text("the mask lost.nii")

    clinical = pd.DataFrame({"ID": ["P1", "P2"], "Age": [60, 70]})
    notes = inspect(clinical, exclude=folder / "exclusions.csv").attrs["notes"]
    assert "Left out (Outline is incomplete): P1." in notes
