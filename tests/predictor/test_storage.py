"""What a release says of a file that it cannot open."""

import json
import zipfile
from pathlib import Path

import pytest
from robustness.corruptions import unzipped, zipped

from radiomics_pipeline import InputError
from radiomics_pipeline.predictor import load, save

OLD = Path(__file__).parent / "format-1" / "stack.zip"


@pytest.fixture
def edited(tmp_path):
    def write(edit, **members):
        save(load(OLD), path := tmp_path / "model.zip")
        content = unzipped(path.read_bytes())
        description = json.loads(content["model.json"])
        edit(description)
        path.write_bytes(zipped(content | members | {"model.json": json.dumps(description)}))
        return path

    return write


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.update(format_version=3, models=None),
        lambda model: model.update(later_key={"outcome": "metastasis"}),
        lambda model: model["inputs"][0].update(later_key=1),
        lambda model: model["inputs"][0].update(kind="later"),
        lambda model: model["models"]["nomogram"].update(link={"kind": "later", "thresholds": [0, 1]}),
        lambda model: model["models"]["nomogram"].update(link={"kind": "later"}, cutoff=[0.2, 0.5]),
        lambda model: model["models"]["stacking"]["part"]["members"]["mlp"].update(kind="later"),
    ],
)
def test_a_later_file_asks_for_an_upgrade(edited, edit):
    with pytest.raises(InputError, match=r"comes from a later release: .*Upgrade radiomics-pipeline\.$"):
        load(edited(edit))


def test_a_later_format_may_store_arrays_in_another_way(edited):
    with pytest.raises(InputError, match="Upgrade"):
        load(edited(lambda model: model.update(format_version=3), **{"arrays/0.npy": b"packed"}))


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.pop("format_version"),
        lambda model: model.update(format_version=0),
        lambda model: model.update(format_version="2"),
        lambda model: model.update(format_version=1, models=[3]),
        lambda model: model.update(format_version=1, inputs=["Age"]),
        lambda model: model.pop("final"),
        lambda model: model["models"]["nomogram"].update(cutoff=2),
    ],
)
def test_a_damaged_file_does_not(edited, edit):
    with pytest.raises(InputError, match="not a whole model file"):
        load(edited(edit))


def test_an_unedited_copy_opens_and_holds_no_unused_key(edited):
    path = edited(lambda model: None)
    assert load(path).model_dump() == load(OLD).model_dump()
    with zipfile.ZipFile(path) as archive:
        description = json.loads(archive.read("model.json"))
    assert description["format_version"] == 2
    assert description["models"]["nomogram"]["link"] == {"kind": "logistic"}
    assert not {"performance", "imputer", "recalibration"} & set(description)
