"""The further ways to measure: their fields under Scans, their overlays, and a model that needs a network."""

import html
import re
import shlex

import hand_made
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from features.tiny_network import UNSEEN
from matplotlib import colormaps
from playwright.sync_api import expect
from scans import exports
from scans.phantom import AFFINE, IMAGE, MASK, SPACING, save
from workbench.test_outlines import PLANES

from radiomics_pipeline.batch.protocols import read_protocol
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.workbench.jobs.launcher import Launcher
from radiomics_pipeline.workbench.scans import network
from radiomics_pipeline.workbench.store.command_line import command_line

FEATURE = "original_firstorder_Mean"
PIXEL = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"


@pytest.fixture
def measure(server, monkeypatch):
    """Send the form. It gives the command that would be run, or else the field at fault and its message."""
    save(IMAGE, server.study.folder / "ct.nii")
    save(MASK, server.study.folder / "mask.nii")
    rows = [f"P1,{region},ct.nii,mask.nii" for region in ("before", "after", "fat")]
    (server.study.folder / "manifest.csv").write_text("\n".join(["ID,Region,Image,Mask", *rows]))
    started = []
    monkeypatch.setattr(Launcher, "start", lambda self, study, title, tasks, **_: started.extend(tasks))

    def measure(fields):
        page = server.post("/scans/extract", {"preset": "ct-107"} | fields, page="/scans/").text
        if error := re.search(r'id="about-(\w+)">\s*<p class="field-error" role="alert">(.*?)</p>', page):
            assert " open" in page[: error.start()].rpartition("<details")[2].partition(">")[0]
            return error[1], html.unescape(error[2])
        return command_line("extract", started[-1].options, platform="linux"), started[-1].inputs

    return measure


def test_every_field_reaches_the_command(server, measure):
    (server.study.folder / "net").mkdir()
    fields = {"rim": "3, 5.5", "inner_rim": "2 mm", "largest_slice": "on", "habitats": "3", "maps": "on", "deep": "net"}
    fields |= {"from-0": "before", "to-0": "after", "from-1": "", "to-1": "", "body_composition": "fat", "lbp_2d": "on"}
    line, inputs = measure(fields)
    assert shlex.split(line)[5:] == [
        *("--params", "./parameters/ct-107-lbp2d.yaml", "--rim", "3.0", "--rim", "5.5", "--rim", "-2.0"),
        *("--largest-slice", "--habitats", "3", "--change", "before", "after", "--body-composition", "fat"),
        *("--deep", "./net", "--maps", "maps", "--no-paths"),
    ]
    assert inputs[2:] == ["./parameters/ct-107-lbp2d.yaml", "./net"]
    assert list(read_protocol(server.study.folder / inputs[2]).parameters["imageType"]) == ["Original", "LBP2D"]
    page = server.get("/scans/").text
    assert re.findall(r'<option selected value="(\w+)"', page) == ["before", "after"]
    assert 'value="fat" checked' in page and 'value="3, 5.5"' in page
    assert measure({"deep": "timm/resnet18.a1_in1k"})[0].endswith("ct-107 --deep timm/resnet18.a1_in1k --no-paths")


def test_a_fault_stands_at_its_field(measure):
    for fields, field, words in [
        ({"rim": "2,5"}, "rim", "could be one width or two"),
        ({"inner_rim": "-2"}, "inner_rim", "must be above 0"),
        ({"habitats": "2.5"}, "habitats", "whole number"),
        ({"habitats": "9"}, "habitats", "from 2 to 8"),
        ({"from-0": "before", "to-0": ""}, "change", "two that differ"),
        ({"deep": "./nowhere"}, "deep", "There is nothing at"),
        ({"lbp_3d": "on", "params": "manifest.csv"}, "lbp_3d", "Add LBP3D"),
    ]:
        found, message = measure(fields)
        assert found == field and words in message


def test_a_download_is_announced_only_if_it_would_happen(monkeypatch):
    def lack(name, feature="deep_0001"):
        protocol = Protocol(parameters={}, added_sources={"deep": UNSEEN | {"network": name}})
        inputs = (Input(name=feature, radiomic=True),)
        return network.network_lack(Predictor.model_construct(inputs=inputs, extraction=protocol))

    assert network.network_lack(hand_made.survival_model()) is None
    assert lack(None, FEATURE) is None
    with monkeypatch.context() as without_the_extra:
        without_the_extra.setattr("radiomics_pipeline.features.sources.deep.network.find_spec", lambda name: None)
        assert "pip install" in lack(None).words and not lack(None).takes_folder
    pytest.importorskip("huggingface_hub")
    assert "will download it from huggingface.co" in lack("timm/unseen.a1").words
    assert "download" not in lack(None).words and lack(None).takes_folder


@pytest.mark.slow
def test_a_map_that_fails_is_named_and_costs_no_features(server):
    folder = server.study.folder
    save(IMAGE, folder / "ct.nii")
    save(MASK, folder / "mask.nii")
    (folder / "manifest.csv").write_text("ID,Image,Mask\nP1,ct.nii,mask.nii\nP2,ct.nii,mask.nii\n")
    (folder / "mean.yaml").write_text("imageType: {Original: {}}\nfeatureClass: {firstorder: [Mean]}\n")
    (folder / "maps").mkdir()
    (folder / "maps" / "P2").write_text("A file stands where the folder would go.")
    server.post("/scans/extract", {"params": "mean.yaml", "maps": "on"}, page="/scans/")
    server.finish()
    assert list(pd.read_csv(folder / "features.csv")["ID"]) == ["P1", "P2"]
    assert "P2 has its features, but not its maps." in server.get("/scans/").text
    assert [len(server.get(f"/outlines/case/{row}/about").json()["overlays"]) for row in (0, 1)] == [1, 0]


def check_overlay(page, stored):
    """Hold each plane against the map's file, whose voxels nibabel finds from their place in the patient."""
    image = nib.load(stored)
    values, to_file = image.get_fdata(), np.linalg.inv(image.affine) @ AFFINE
    inside = [values[*np.rint(nib.affines.apply_affine(to_file, at[::-1])).astype(int)] for at in np.argwhere(MASK)]
    expected = np.full(MASK.shape, np.nan)
    expected[MASK > 0] = inside
    tail = int(0.02 * len(inside))
    low, high = np.sort(inside)[[tail, -1 - tail]]
    ends = re.findall(r"-?[\d.]+", page.locator(".viewer-legend").inner_text())
    assert list(map(float, ends)) == pytest.approx([low, high], rel=1e-3)

    for name, (across, down, through) in PLANES.items():
        canvas = page.locator(f"[data-plane={name}] canvas")
        level = int(page.locator(f"[data-plane={name}] [data-slice]").inner_text().split()[0]) - 1
        box, plane = canvas.bounding_box(), expected.take(level, through)
        size, shape = np.array([box["width"], box["height"]]), np.take(IMAGE.shape, [across, down])
        step = np.take(SPACING[::-1], [across, down])
        step = step * min(size / (shape * step)) * [1, -1 if down == 0 else 1]
        for row, column in [*np.argwhere(np.isfinite(plane))[[0, -1]], (1, 1)]:
            at, value = size / 2 + (np.add([column, row], 0.5) - shape / 2) * step, plane[row, column]
            page.mouse.move(*(at + np.array([box["x"], box["y"]])))
            page.evaluate("() => new Promise(requestAnimationFrame)")
            hounsfield = IMAGE.take(level, through)[row, column]
            expect(page.locator("[data-says=value]")).to_have_text(f"{hounsfield} HU at the pointer")
            said, drawn = page.locator("[data-says=overlay]").inner_text(), canvas.evaluate(PIXEL, at.tolist())
            if np.isnan(value):
                assert not said and len(set(drawn)) == 1
            else:
                assert float(said.removeprefix("Map value ")) == pytest.approx(value, rel=1e-3)
                viridis = colormaps["viridis"](float((value - low) / (high - low)), bytes=True)[:3]
                assert drawn == pytest.approx(list(map(int, viridis)), abs=10)


@pytest.mark.slow
def test_a_map_lies_where_its_file_says(server, page):
    folder = server.study.folder
    for name, array in {"ct": IMAGE, "mask": MASK}.items():
        save(nib.Nifti1Image(array.T, AFFINE).as_reoriented([[1, -1], [2, -1], [0, -1]]), folder / f"{name}.nii")
    exports.write_all(exports.ct(), folder / "series")
    exports.write(exports.rtstruct({"GTV": exports.outlines(MASK)}), folder / "rs.dcm")
    (folder / "manifest.csv").write_text("ID,Image,Mask\nP1,ct.nii,mask.nii\nP2,series,rs.dcm\n")
    (folder / "mean.yaml").write_text("imageType: {Original: {}}\nfeatureClass: {firstorder: [Mean]}\n")
    server.post("/scans/extract", {"params": "mean.yaml", "maps": "on", "habitats": "2"}, page="/scans/")
    assert server.finish().state == "done"
    assert "<b>Voxel maps.</b>" in server.get("/files/features.qc.html").text
    bar = page.locator(".viewer-overlay")
    for row, case in enumerate(["P1", "P2"]):
        page.goto(f"/outlines/case/{row}")
        expect(page.locator(".viewer")).to_have_attribute("data-state", "complete", timeout=60_000)
        page.get_by_role("button", name="Crosshair").click()
        if not row:  # The choice holds for the next patient.
            bar.locator("select").select_option(f"map:{FEATURE}")
            bar.get_by_label("Opacity").fill("1")
        expect(bar).to_have_attribute("data-shown", f"map:{FEATURE}", timeout=60_000)
        check_overlay(page, folder / "maps" / case / f"{FEATURE}.nii.gz")

    about = server.get("/outlines/case/0/about").json()
    habitats = server.get(f"/outlines/case/0/overlay?key=habitats&version={about['version']}").json()["parts"]
    shares = [one["millilitres"] / about["outlines"][0]["millilitres"] for one in habitats]
    table = pd.read_csv(folder / "features.csv")
    assert shares == pytest.approx(table.loc[0, ["habitat1_share", "habitat2_share"]].tolist())
    # The maps of an earlier outline would pass for those of this one.
    (folder / "manifest.csv").write_text("ID,Image,Mask\nP1,series,rs.dcm\n")
    assert [one["key"] for one in server.get("/outlines/case/0/about").json()["overlays"]] == ["habitats"]
