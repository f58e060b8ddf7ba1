"""What deep features do without PyTorch: the crops, the record, and finding a network's files."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from features.tiny_network import UNSEEN

from radiomics_pipeline import InputError
from radiomics_pipeline.features.sources.deep import folders
from radiomics_pipeline.features.sources.deep.crops import chosen_sections, crop
from radiomics_pipeline.features.sources.deep.settings import DeepSettings
from radiomics_pipeline.features.sources.deep.source import DeepFeatures, deep_settings
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from segmentation_io import Region, Volume


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(folders, "FOUND", {})
    (tmp_path / "config.json").write_text('{"architecture": "resnet18"}')
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    return tmp_path


@pytest.mark.parametrize(("rows", "side"), [(10, 64), (64, 128)])
def test_a_crop_keeps_millimetres_and_shows_the_tumour_alone(rows, side):
    voxels = np.full((3, 80, 80), 1000)
    voxels[1, 5 : 5 + rows, 7:47] = 50
    volume, region = (
        Volume(voxels, (0, 0, 0), (3, 80, 80), (5, 2, 0.5)),
        Region(np.ones((1, rows, 40), bool), (1, 5, 7)),
    )
    [picture] = crop(volume, region, 0, DeepSettings(**UNSEEN))
    assert picture.max() == 0.5
    assert (picture[:, 32] > 0.25).sum() * side / 64 == rows * 2 and (picture[32] > 0.25).sum() * side / 64 == 20
    tight = replace(volume, voxels=voxels[1:2, 5 : 5 + rows, 7:47].astype("f4"), start=region.start)
    assert np.array_equal(picture, crop(tight, region, 0, DeepSettings(**UNSEEN))[0])


def test_sections_follow_the_volume_and_are_never_empty():
    inside = (np.arange(10) < np.array([[5], [0], [1], [4], [0], [10]]))[:, None]
    assert chosen_sections(Region(inside, (0, 0, 0)), (0.25, 0.5, 0.75)) == [0, 3, 5]


def test_without_the_extra_columns_have_names_and_measuring_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    source = DeepFeatures(UNSEEN)
    assert list(source.columns()) == ["deep_0001", "deep_0002", "deep_0003"]
    for attempt in (source.check_installed, lambda: deep_settings("resnet18.a1_in1k")):
        with pytest.raises(InputError, match=r'pip install ".\[deep\]"'):
            attempt()


@pytest.mark.parametrize(
    "change",
    [
        {"network": "https://example.invalid/timm/a.b"},
        {"network": "stranger/resnet18.a1_in1k"},
        {"network": "timm/../a.b"},
        {"network": "timm/a.b@refs/pr/1"},
        {"network": "/a/folder"},
        {"weights_sha256": "../workbench.key"},
        {"folder": "/a/folder"},
        {"columns": 10**9},
        {"windows": [[0, 0]]},
    ],
)
def test_a_received_record_names_no_host_and_no_file(change):
    assert DeepFeatures(UNSEEN | {"network": "timm/resnet18.a1_in1k"}).columns()
    with pytest.raises(InputError, match="cannot be understood"):
        DeepFeatures(UNSEEN | change)


def test_crops_need_the_scans_anatomy():
    protocol = Protocol(parameters={}, added_sources={"deep": UNSEEN})
    assert len(sources_of(protocol)) == 2
    with pytest.raises(InputError, match="--as-stored"):
        sources_of(protocol.model_copy(update={"as_stored": True}))


@pytest.mark.parametrize("name", ["pytorch_model.bin", "model.pth"])
def test_a_pickle_is_refused_unless_safetensors_lie_beside_it(folder, name):
    (folder / name).write_bytes(b"never opened")
    assert folders.named_folder(str(folder)) == (None, folder)
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=f"has {name} but no model.safetensors.*safe_serialization"):
        folders.named_folder(str(folder))


@pytest.mark.parametrize("typed", ["our-network", "networks/ours.v2", ""])
def test_a_mistyped_folder_is_not_sent_to_the_hub(typed):
    with pytest.raises(InputError, match="neither a folder nor the full name"):
        folders.named_folder(typed)


def test_a_named_folder_is_found_again_while_it_holds_the_same_network(folder):
    weights, layout = folders.hashes(folder)
    settings = DeepSettings(**UNSEEN | {"weights_sha256": weights, "layout_sha256": layout})
    with pytest.raises(InputError, match=r"not on this machine.*--deep FOLDER"):
        folders.recorded_folder(settings, None, may_download=True)
    folders.remember(folder, settings)
    (folder / "config.json").write_text(json.dumps({"architecture": "resnet18", "license": "MIT"}))
    assert folders.recorded_folder(settings, None, may_download=False) == folder
    (folder / "config.json").write_text(json.dumps({"architecture": "resnet18", "model_args": {"act_layer": "gelu"}}))
    with pytest.raises(InputError, match="same weights under another config"):
        folders.recorded_folder(settings, None, may_download=False)
    (folder / "model.safetensors").write_bytes(b"others")
    with pytest.raises(InputError, match="other weights"):
        folders.recorded_folder(settings, None, may_download=False)
