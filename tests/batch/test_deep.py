"""Deep features through extract, train and predict. These tests need the extra `deep`."""

import hashlib
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from features.tiny_network import save_tiny_network
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract, predict, train, validate
from radiomics_pipeline.batch.extraction import extract_table
from radiomics_pipeline.batch.protocols import check_same_features, read_protocol
from radiomics_pipeline.features.sources.deep import folders, hub
from radiomics_pipeline.features.sources.deep.network import recorded_network
from radiomics_pipeline.features.sources.deep.source import DeepFeatures
from radiomics_pipeline.predictor import save as save_model
from radiomics_pipeline.recipe.regions import SeededPerturbations
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table

RESNET = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module", autouse=True)
def params(timm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")
    (folder / "mean.yaml").write_text("featureClass: {firstorder: [Mean]}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        yield folder / "mean.yaml"


@pytest.fixture(scope="module")
def study(params, tmp_path_factory):
    """The outcome shows in the tumour's contrast, and not in its mean."""
    folder, rng, rows = tmp_path_factory.mktemp("study"), np.random.default_rng(0), []
    mask, pattern = save(MASK, folder / "mask.nii"), np.sign(IMAGE - np.median(IMAGE[MASK > 0]))
    for number in range(60):
        voxels = 50 + rng.integers(10) + pattern * (rng.integers(60) + number % 2 * 50)
        rows.append((f"P{number}", save(voxels.astype("i2"), folder / f"{number}.nii"), mask, number % 2))
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "LN"])
    extract(scans, folder / "f.csv", params=params, deep=save_tiny_network(folder / "private-folder"), jobs=1)
    results = train(folder / "f.csv", outcome="LN", recipe={"final": "nomogram"}, jobs=1)
    save_model(results.predictor, folder / "model.zip")
    tested = results.predictions.query("set == 'test' and model == 'nomogram'").set_index("ID")["risk"]
    return folder, scans[scans["ID"].isin(tested.index)], tested


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    """Another hospital's machine, on which no folder was ever named."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(folders, "FOUND", {})
    recorded_network.cache_clear()


def crops_by_torch(image_file, mask_file):
    """The manual's method again, with nibabel's orientation and PyTorch's interpolation."""
    import torch

    image, mask = (nib.as_closest_canonical(nib.load(file)) for file in (image_file, mask_file))
    hu, inside = (one.get_fdata()[::-1, ::-1].T for one in (image, mask))
    dx, dy, _ = map(float, image.header.get_zooms())
    heights = np.nonzero(inside)[0]
    for z in np.quantile(heights, [0.25, 0.5, 0.75], method="inverted_cdf").astype(int):
        grey = [np.interp(hu[z], window, [0, 1]) * (inside[z] > 0) for window in [(-150, 250), (0, 200), (-1000, 400)]]
        (y, x), (rows, columns) = np.nonzero(inside[z]), hu[z].shape
        side = max(64, (np.ptp(y) + 1) * dy, (np.ptp(x) + 1) * dx)
        to_scan = [
            [side / (columns * dx), 0, (x.min() + x.max() + 1) / columns - 1],
            [0, side / (rows * dy), (y.min() + y.max() + 1) / rows - 1],
        ]
        grid = torch.nn.functional.affine_grid(torch.tensor(np.array([to_scan])), [1, 3, 224, 224], align_corners=False)
        yield torch.nn.functional.grid_sample(torch.tensor(np.array([grey])), grid, align_corners=False)


def test_resnet_on_lidc_equals_timm_called_directly(timm, data, params):
    import torch
    from torchvision.transforms.functional import normalize

    lidc = data / "scans/lidc-nodules"
    cases = pd.read_csv(lidc / "manifest.csv")[::9].drop(columns="Mask2")
    cases = cases.assign(**{column: [lidc / name for name in cases[column]] for column in ("Image", "Mask")})
    found = extract(cases, params=params, deep=RESNET.removeprefix("timm/"), jobs=1)
    assert not found.problems and len(found.features) == 31
    network = timm.create_model(RESNET.removeprefix("timm/"), pretrained=True, num_classes=0).eval()
    config = timm.data.resolve_model_data_config(network)
    for case, ours in zip(cases.itertuples(), found.features.filter(like="deep_").to_numpy(), strict=True):
        batch = normalize(torch.cat(list(crops_by_torch(case.Image, case.Mask))), config["mean"], config["std"])
        with torch.inference_mode():
            assert ours == pytest.approx(network(batch.float()).mean(dim=0).numpy(), abs=2e-5), case.ID


def test_predict_from_scans_repeats_the_test_patients_risks(study, monkeypatch):
    folder, scans, tested = study
    monkeypatch.setattr(folders, "FOUND", {})
    risks = predict(folder / "model.zip", scans, jobs=1).set_index("ID")["risk"]
    assert np.ptp(tested) > 0.3 and risks.to_dict() == pytest.approx(tested.to_dict(), abs=1e-12)


def test_the_model_holds_the_weights_hash_and_no_path(study):
    folder = study[0]
    with zipfile.ZipFile(folder / "model.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode(errors="ignore")
    assert hashlib.sha256((folder / "private-folder/model.safetensors").read_bytes()).hexdigest() in content
    assert "private-folder" not in content and folder.name not in content


def test_another_hospital_names_the_folder_once(study, elsewhere, tmp_path):
    folder, scans, tested = study
    model, one = folder / "model.zip", scans[:1]
    with pytest.raises(InputError, match="--deep FOLDER"):
        predict(model, one)
    with pytest.raises(InputError, match="other weights"):
        validate(model, scans, outcome="LN", deep=save_tiny_network(tmp_path / "other", seed=1))
    copy = shutil.copytree(folder / "private-folder", tmp_path / "copy")
    for option in (copy, None):
        assert predict(model, one, deep=option)["risk"].item() == pytest.approx(tested[one["ID"].item()], abs=1e-12)


def test_a_table_of_features_needs_neither_the_network_nor_the_extra(study, elsewhere, monkeypatch):
    folder, _, tested = study
    monkeypatch.setitem(sys.modules, "timm", None)
    risks = predict(folder / "model.zip", folder / "f.csv").set_index("ID")["risk"]
    assert risks[tested.index].tolist() == pytest.approx(tested.tolist(), abs=1e-12)


def test_a_worker_refuses_weights_that_changed_after_the_start(study, elsewhere, tmp_path):
    source = DeepFeatures(read_protocol(study[0] / "f.params.yaml").added_sources["deep"])
    with pytest.raises(InputError, match="other weights"):
        recorded_network(source.recorded, save_tiny_network(tmp_path / "swapped", seed=1))


def test_a_damaged_network_is_explained(study, params, tmp_path):
    copy = shutil.copytree(study[0] / "private-folder", tmp_path / "copy")
    (copy / hub.WEIGHTS).write_bytes((copy / hub.WEIGHTS).read_bytes()[:-10])
    with pytest.raises(InputError, match="cannot be used"):
        extract(study[1], params=params, deep=copy)
    (copy / hub.CONFIG).write_text('{"architectures": ["ResNetForImageClassification"]}')
    with pytest.raises(InputError, match="does not describe a timm network"):
        extract(study[1], params=params, deep=copy)


def test_tables_of_the_same_weights_go_together_wherever_those_came_from(study):
    ours = read_protocol(study[0] / "f.params.yaml")

    def changed(**settings):
        return {"f.csv": ours.model_copy(update={"added_sources": {"deep": ours.added_sources["deep"] | settings}})}

    check_same_features(changed(network=RESNET), ours, "the model")
    with pytest.raises(InputError, match='the source "deep"'):
        check_same_features(changed(weights_sha256="0" * 64), ours, "the model")


def test_workers_storage_and_rims_move_no_value(study, tmp_path):
    folder, scans, _ = study
    turned = scans[:1].copy()  # One patient is measured in this process, and the study was measured by a worker.
    for column in ("Image", "Mask"):
        for row, file in turned[column].items():
            turned.loc[row, column] = copy = tmp_path / f"{column}{row}.nii"
            nib.save(nib.load(file).as_reoriented([[2, -1], [0, -1], [1, 1]]), copy)
    turned["Mask2"] = turned["Mask"]
    found = extract(turned, params=folder / "f.params.yaml", rim=2)
    first = pd.read_csv(folder / "f.csv", index_col="ID").loc[turned["ID"]]
    for table in (found.features, found.second_reader):
        assert np.array_equal(table.filter(like="deep_"), first.filter(like="deep_"))


def test_perturbations_move_the_embedding_a_little(study):
    protocol = read_protocol(study[0] / "f.params.yaml")
    protocol = protocol.model_copy(update={"perturbations": SeededPerturbations(count=2, seed=0)})
    with Run(1) as run:
        found = extract_table(read_table(study[1][:1]), protocol, run=run)
    plain, *moved = (frame.filter(like="deep_").to_numpy() for frame in (found.features, *found.perturbed))
    assert all(0 < np.linalg.norm(one - plain) < 0.5 * np.linalg.norm(plain) for one in moved)


def test_windows_need_hounsfield_units(study, tmp_path):
    case = study[1][:1].assign(Image=save(np.random.default_rng(0).random(MASK.shape, "f4"), tmp_path / "scaled.nii"))
    with pytest.raises(InputError, match="windows of deep features"):
        extract(case, params=study[0] / "f.params.yaml", any_units=True)
    assert len(extract(study[1][:1], params=study[0] / "f.params.yaml", any_units=True).features) == 1


def test_the_hub_is_asked_once_for_two_files_and_told_nothing(study, elsewhere, tmp_path, monkeypatch):
    from huggingface_hub import constants

    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers))
            content = (study[0] / "private-folder" / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            folders.named_folder("tiny.v1")
            asked = len(requests)
            extract(study[1][:1], params=study[0] / "f.params.yaml", deep="timm/tiny.v1")
        finally:
            server.shutdown()
        assert len(requests) == asked
        assert {path for path, _ in requests} == {f"/timm/tiny.v1/resolve/main/{f}" for f in (hub.CONFIG, hub.WEIGHTS)}
        assert not any(sent["Authorization"] or "torch" in sent["User-Agent"] for _, sent in requests)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(InputError, match=r"could not be downloaded.*--deep FOLDER"):
            folders.named_folder("tiny.v2")
