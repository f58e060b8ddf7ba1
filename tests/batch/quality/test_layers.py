"""What the quality page shows of rims, habitats and the other additions."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from batch.manifests import QUICK, manifest
from features.tiny_network import UNSEEN

from radiomics_pipeline import extract
from radiomics_pipeline.batch.measure.measurement import DrawnPart, Layer, Sheet
from radiomics_pipeline.batch.measure.preview import draw_layers, parts_by_kind
from radiomics_pipeline.batch.quality.layers import part_colours, shown_layer
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.features.sources.deep.source import DeepFeatures
from radiomics_pipeline.recipe.protocol import Protocol
from segmentation_io import Region, Volume


def legends(path):
    found = re.findall(r'<span class="legend">(.*)', path.read_text(encoding="utf-8"))
    return [html.unescape(re.sub(r"<.*?>", "", line)) for line in found]


@pytest.mark.slow
def test_each_addition_is_shown_and_cached(tmp_path):
    mask = np.zeros((12, 40, 40), np.uint8)
    mask[3:8, 10:22, 10:30] = 1
    scan = np.where(mask, 20, -100)
    scan[3:8, 10:22, 25:30] = 200
    save_synthetic(mask, (2, 1, 1), tmp_path / "mask.nii")
    save_synthetic(scan.astype(np.int16), (2, 1, 1), tmp_path / "scan.nii")
    rows, page = manifest(tmp_path, "A,scan.nii,mask.nii"), tmp_path / "f.qc.html"
    pages = []
    for _ in range(2):
        found = extract(rows, tmp_path / "f.csv", rim=[2, -2], habitats=2, largest_slice=True, **QUICK)
        pages.append(page.read_bytes())
    assert pages[0] == pages[1]
    rims, section, habitats = legends(page)
    assert re.fullmatch(r"Rims: 2 mm inside \([\d.]+ mL\) 2 mm outside \([\d.]+ mL\)", rims)
    assert section == "Largest slice: measured in 2D"
    first, second = found.features.loc[0, ["habitat1_share", "habitat2_share"]]
    assert habitats == f"Habitats: 1: {first:.0%} 2: {second:.0%}"
    extract(rows, tmp_path / "f.csv", **QUICK)
    assert legends(page) == [] and b'id="additions"' not in page.read_bytes()


def test_body_composition_shows_the_figures_that_count(tmp_path):
    mask = np.zeros((5, 40, 40), np.uint8)
    mask[2, 10:30, 10:30] = 1
    scan = np.where(mask, 50, -500)
    scan[2, 10:15, 10:30] = -100  # A quarter of the mask is fat.
    save_synthetic(mask, (5, 1, 1), tmp_path / "mask.nii")
    save_synthetic(scan.astype(np.int16), (5, 1, 1), tmp_path / "scan.nii")
    row = {"ID": "A", "Region": "muscle", "Image": str(tmp_path / "scan.nii"), "Mask": str(tmp_path / "mask.nii")}
    extract(pd.DataFrame([row]), tmp_path / "f.csv", body_composition="muscle", **QUICK)
    page = (tmp_path / "f.qc.html").read_text(encoding="utf-8")
    assert "Counted: area 3 cm², volume 1.5 mL, mean attenuation 50 HU" in page
    assert "Whole mask: 2 mL" in page and "muscle counts the voxels from -29 to 150 HU" in page


def test_a_habitat_keeps_its_colour_and_says_why_it_has_no_features():
    protocol = Protocol(parameters={}, added_sources={"habitats": {"count": 3}})
    layer = Layer("habitats", Sheet(b"", "", 1, 3, 1), [DrawnPart(f"Habitat {number}", "M", 1) for number in (1, 3)])
    values = {"1_share": 0.996, "1_Mean": 5, "2_share": 0, "2_Mean": np.nan, "3_share": 0.004, "3_Mean": np.nan}
    parts = shown_layer(layer, pd.Series(values).add_prefix("late_habitat"), "late_", protocol).parts
    assert [part.caption for part in parts] == ["1: 100%", "2: absent", "3: under 1%, too small"]
    assert parts[2].colour == "#fde725"


def test_colours_differ_in_lightness_alone():
    colours = np.array(list(part_colours("rims", list("abcdefgh"), None).values()))
    assert (np.diff((colours / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]) > 0.02).all()


def test_the_sections_that_a_network_sees_are_drawn_without_it():
    volume = Volume(np.zeros((20, 48, 48), np.int16), (0, 0, 0), (20, 48, 48), (1, 1, 1))
    region = Region(np.ones((12, 16, 16), bool), (4, 16, 16))
    kinds = parts_by_kind(volume, region, {}, {"deep": DeepFeatures(UNSEEN)})
    [layer] = draw_layers(volume, region, "soft tissue", kinds)
    assert sum(part.millilitres for part in layer.parts) == 3 * 16 * 16 / 1000
    assert "h16v16h-16" in layer.parts[0].outline
