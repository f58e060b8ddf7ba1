"""Each command replaces its own files together, and nobody else's."""

import errno
import os
import shutil
from importlib import import_module

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS, signal_cohort
from drawing import drawing_only
from matplotlib.figure import Figure

from radiomics_pipeline import InputError, demo, extract, predict, train, validate
from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.commands.outputs import feature_files
from radiomics_pipeline.commands.outputs.earlier_study import earlier_outputs
from radiomics_pipeline.commands.outputs.study_files import EVERY_TRAINING
from radiomics_pipeline.report.nomogram import patient_sheet as patient
from radiomics_pipeline.runtime.outputs import RECORD, files_in
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join

QUICK = {"recipe": FEW_FOLDS | {"design": {"folds": 3}, "final": "nomogram"}, "outcome": "LN", "jobs": 1}


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder) if ".radiomics-cache" not in name}


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(patients=120, features=5)


@pytest.fixture(scope="module")
def trained(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    train(cohort, output=folder, **QUICK)
    return folder


@pytest.fixture
def study(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "study")


@pytest.fixture
def scans(tmp_path):
    mask = np.pad(np.ones((5, 5, 5), np.uint8), 3)
    image = np.random.default_rng(0).integers(-200, 200, mask.shape).astype(np.int16)
    (tmp_path / "scans/P1").mkdir(parents=True)
    for name, voxels in [("ct.nii", image), ("ct_mask.nii", mask)]:
        nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / "scans/P1" / name)
    return tmp_path / "scans"


def measure(source, folder, **options):
    return extract(source, folder / "f.csv", params="ct-107", jobs=1, **options)


def test_a_copy_without_its_record_is_known_by_its_content(study):
    (study / RECORD).unlink()
    written = set(files_in(study))
    assert written >= set(EVERY_TRAINING)
    for kind in ("pdf", "png"):
        shutil.copy(study / f"figures/roc-cv.{kind}", study / f"figures/roc-for-paper.{kind}")
        Figure().savefig(study / f"figures/top-k.{kind}")
    (study / "tables/notes.csv").write_text("mine")
    assert earlier_outputs(study, written) == written
    assert earlier_outputs(study) >= {name for name in written if name.startswith("figures/")}


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("name", ["calculator.html", "model.zip", "recipe.yaml", "tables/metrics.csv", "nomogram.pdf"])
def test_a_file_put_in_the_place_of_ours_is_refused_before_the_training(cohort, study, name, recorded, capsys):
    if not recorded:
        (study / RECORD).unlink()
    (study / name).write_text("a colleague's")
    before = contents(study)
    with pytest.raises(InputError, match=f"{name.rpartition('/')[2]} would be overwritten"):
        train(cohort, output=study, **QUICK)
    assert contents(study) == before and "━" not in capsys.readouterr().err


def test_the_first_releases_record_serves(study):
    names = set(files_in(study))
    (study / RECORD).write_text("\n".join(names - {RECORD}))
    (study / "tables/sites.csv").write_text("mine")
    assert earlier_outputs(study) == names


def test_a_model_copied_in_to_be_validated_stays(cohort, trained, tmp_path):
    model = shutil.copy(trained / "model.zip", tmp_path)
    with drawing_only("roc-external"):
        validate(model, cohort.assign(ID="N" + cohort["ID"]), outcome="LN", output=tmp_path, jobs=1)
    assert (tmp_path / "model.zip").exists() and "model.zip" not in earlier_outputs(tmp_path)
    (tmp_path / RECORD).unlink()
    assert earlier_outputs(tmp_path) >= {"report.html", "figures/roc-external.png"}
    assert "model.zip" not in earlier_outputs(tmp_path)


def test_risks_and_sheets_change_together(cohort, trained, tmp_path, monkeypatch):
    def score(rows):
        predict(trained / "model.zip", rows, tmp_path / "risks.csv", sheets=tmp_path / "sheets", jobs=1)

    (tmp_path / "risks.csv").write_text("named by -o")
    score(cohort[:2])
    first = contents(tmp_path)
    score(cohort[:1].assign(Age=80))
    second = contents(tmp_path)
    assert {name for name in second if second[name] != first[name]} == {"risks.csv", "sheets/P000.pdf"}
    monkeypatch.setattr(patient, "mention_boxes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        score(cohort[:2])
    assert contents(tmp_path) == second
    shutil.copy(trained / "nomogram.pdf", tmp_path / "sheets/P002.pdf")
    with pytest.raises(InputError, match=r"P002\.pdf would be overwritten"):
        score(cohort[:3])


def test_a_table_and_its_side_files_change_together(scans, tmp_path, monkeypatch):
    paths = {"Image": str(scans / "P1/ct.nii"), "Mask": str(scans / "P1/ct_mask.nii")}
    manifest = pd.DataFrame({"ID": ["A", "B"], **paths, "Mask2": paths["Mask"]})
    manifest.loc[1, "Image"] = "absent.nii"
    out = tmp_path / "out"
    measure(scans, out)
    measure(manifest, out)
    before = contents(out)
    assert {"f.reader2.csv", "f.problems.csv"} < set(before)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(feature_files, "write_quality_page", full_disk)
        measure(scans, out, label=1)
    assert contents(out) == before
    measure(scans, out, label=1)
    side_files = {"f.params.yaml", "f.extraction.json", "f.qc.html", "f.manifest.csv", "f.outlines.csv", "f.doubts.csv"}
    assert set(contents(out)) == {"f.csv", *side_files}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.params.yaml", "# tuned for us\nimageType:\n  Original: {}\nfeatureClass: {}\nsetting: {}\n"),
        ("f.qc.html", "<title>Mask check</title>"),
        ("f.manifest.csv", "ID,Image,Mask\nP1,scans/P1/venous.nii,scans/P1/ct_mask.nii\n"),
    ],
)
def test_a_users_file_with_a_side_files_name_is_refused_before_the_work(scans, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} would be overwritten"):
        measure(scans, tmp_path)
    assert (tmp_path / name).read_text() == text and not (tmp_path / ".radiomics-cache").exists()


def test_a_users_files_that_the_run_does_not_need_stay_and_a_corrected_manifest_too(scans, tmp_path):
    own = {"f.problems.csv": b"ID,what we saw\n", "f.reader2.csv": b"ID,grade\n"}
    for name, content in (own | {"f.csv": b"named by -o"}).items():
        (tmp_path / name).write_bytes(content)
    measure(scans, tmp_path)
    assert own.items() <= contents(tmp_path).items() and len(pd.read_csv(tmp_path / "f.csv")) == 1
    manifest = tmp_path / "f.manifest.csv"
    manifest.write_text(manifest.read_text().replace("\nP1,", "\nStudy-1,"))
    os.utime(manifest, (0, manifest.stat().st_mtime + 60))
    with pytest.raises(InputError, match=r"manifest\.csv would be overwritten"):
        measure(scans, tmp_path)


def test_a_demo_that_fails_leaves_no_cohort_and_a_users_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("radiomics_pipeline.batch.synthetic._stomach", lambda *_, **__: [np.ones((2, 2, 2), "i2")] * 2)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(import_module(demo.__module__), "run_training", lambda *_, **__: full_disk())
        demo(tmp_path)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(import_module(demo.__module__), "run_training", lambda *_, **__: None)
    for _ in range(2):
        demo(tmp_path)
    (tmp_path / "synthetic-cohort/clinical.csv").write_text("ID,Age\nP1,61\n")
    with pytest.raises(InputError, match=r"clinical\.csv would be overwritten"):
        demo(tmp_path)


def kept(folder):
    return {name.partition("/")[2]: held for name, held in contents(folder).items() if name.startswith("earlier-")}


@pytest.mark.slow
def test_another_cohorts_recalibrated_model_is_kept(trained, tmp_path):
    def check(seed, **options):
        with drawing_only():
            new = signal_cohort(seed, patients=80, features=5)
            validate(trained / "model.zip", new, outcome="LN", output=tmp_path, jobs=1, **options)

    check(1, recalibrate=True)
    first = {name: held for name, held in contents(tmp_path).items() if "-recalibrated" in name}
    check(1, recalibrate=True)
    assert len(first) == 4 and not kept(tmp_path)
    check(2)
    check(2)
    assert kept(tmp_path) == first and not (tmp_path / "model-recalibrated.zip").exists()


@pytest.mark.slow
def test_a_table_that_may_have_been_edited_is_kept(study, cohort):
    (study / RECORD).unlink()
    (study / "tables/flow.csv").write_bytes(b"step,patients\nmy own,1\n")
    with drawing_only():
        train(cohort, output=study, **QUICK)
    assert kept(study)["tables/flow.csv"] == b"step,patients\nmy own,1\n" and "tables/sets.csv" not in kept(study)


def test_features_that_were_edited_are_kept_and_others_are_not(scans, tmp_path):
    measure(scans, tmp_path)
    extract(scans, tmp_path / "f.csv", params="ct-107", rim=2, jobs=1)
    assert not kept(tmp_path)
    pd.read_csv(tmp_path / "f.csv").copy().assign(LN=1).to_csv(tmp_path / "f.csv", index=False)
    edited = (tmp_path / "f.csv").read_bytes()
    measure(scans, tmp_path)
    assert kept(tmp_path) == {"f.csv": edited}


def test_a_name_reaches_no_output_and_still_joins(scans, tmp_path):
    (scans / "P1").rename(scans / "Zhang San")
    measure(scans, tmp_path)
    assert [name for name, held in contents(tmp_path).items() if b"Zhang" in held] == ["f.manifest.csv"]
    joined = join([read_table(tmp_path / "f.csv"), read_table(pd.DataFrame({"ID": ["Zhang San"], "Age": [60]}))])
    assert joined.ids == list(joined.labels["ID"]) == list(pd.read_csv(tmp_path / "f.csv")["ID"])
    assert list(discover(scans, by_name=True).manifest["ID"]) == ["Zhang San"]
