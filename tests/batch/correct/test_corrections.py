"""Corrections of a folder's pairing, and what a new search makes of them."""

import numpy as np
import pytest
from scans import exports
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline.batch.correct import storage
from radiomics_pipeline.batch.correct.doubts import doubts
from radiomics_pipeline.batch.correct.searching import search_into
from radiomics_pipeline.batch.discover import discover
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table
from segmentation_io.structures import Structure, structures_in


def add_patient(folder, name, files=("image", "mask")):
    (folder / name).mkdir(parents=True, exist_ok=True)
    for file in files:
        save(IMAGE if "image" in file else MASK, folder / name / f"{file}.nii.gz")


def search(scans, manifest):
    search_into(manifest, scans, Run(jobs=1))
    return storage.load(manifest)


def reasons(pairing, manifest):
    found = doubts(pairing, manifest.parent)
    return {row["ID"]: found[row.key] for row in pairing.rows if row.key in found}


@pytest.fixture
def scans(tmp_path):
    for name in ("P1", "P2", "P3"):
        add_patient(tmp_path / "scans", name)
    return tmp_path / "scans"


@pytest.fixture
def manifest(tmp_path):
    return tmp_path / "study" / "manifest.csv"


def test_corrections_outlast_a_search_that_finds_more_patients(scans, manifest):
    pairing = search(scans, manifest)
    assert not reasons(pairing, manifest)
    first, second, _ = pairing.rows
    pairing.choose_structure("1")
    first.cells["ID"], second.left_out = "007", True
    storage.save(pairing, manifest)
    add_patient(scans, "P0")
    search(scans, manifest)
    table = read_table(manifest)
    assert table.text("ID") == ["P0", "007", "P3"]
    assert table.text("Image") == [(scans / name / "image.nii.gz").as_posix() for name in ("P0", "P1", "P3")]
    assert table.text("Label") == ["1"] * 3


def test_a_correction_does_not_pass_to_a_namesake_in_another_folder(scans, manifest, tmp_path):
    pairing = search(scans, manifest)
    pairing.rows[0].cells["ID"] = "007"
    storage.save(pairing, manifest)
    for name in ("P1", "P2"):
        add_patient(tmp_path / "others", name)
    assert [row["ID"] for row in search(tmp_path / "others", manifest).rows] == ["P1", "P2"]
    assert read_table(manifest.with_suffix(".before-1.csv")).text("ID") == ["007", "P2", "P3"]


def test_edits_in_another_program_are_corrections_too(scans, manifest):
    search(scans, manifest)
    header, first, _, third = manifest.read_text().splitlines()
    manifest.write_text(f"{header},Age\n{first.replace('P1,', 'A1,', 1)},61\n{third},70\n")
    kept = search(scans, manifest).kept
    assert [(row["ID"], row["Age"]) for row in kept] == [("A1", "61"), ("P3", "70")]


def test_a_manifest_that_was_there_before_is_read_and_kept(scans):
    manifest, text = scans / "manifest.csv", "id,image,mask\nP1,P1/image.nii.gz,P1/mask.nii.gz\n"
    manifest.write_text(text)
    pairing = storage.load(manifest)
    assert pairing == storage.load(manifest) and not reasons(pairing, manifest)
    storage.save(pairing, manifest)
    assert manifest.with_suffix(".before-1.csv").read_text() == text


def test_each_doubt_names_the_cell_that_mends_it(scans, manifest):
    add_patient(scans, "P4", ["image"])
    add_patient(scans, "P5")
    pairing = search(scans, manifest)
    assert "no mask goes with it" in reasons(pairing, manifest)["P4"].reason
    first, second, third, _, _ = pairing.rows
    first.cells["Mask2"], second.cells["ID"] = first["Mask"], "P3"
    (scans / "P5" / "image.nii.gz").unlink()
    found = {case: (doubt.column, doubt.blocks) for case, doubt in reasons(pairing, manifest).items()}
    assert found == {"P1": ("Mask2", False), "P3": ("ID", True), "P4": ("Mask", False), "P5": ("Image", False)}
    third.left_out = True
    assert "P3" not in reasons(pairing, manifest)


def test_a_structure_named_after_the_patient_is_chosen_by_its_number(tmp_path):
    drawn = exports.outlines(MASK)
    path = exports.write(exports.rtstruct({"GTV": drawn, "Secret liver": drawn}), tmp_path / "rs.dcm")
    tumour, liver = structures_in(path)
    assert (tumour, liver.label) == (Structure("GTV", "GTV"), "2")
    assert "Secret" not in liver.title


def test_the_labels_of_a_mask_without_names_are_counted(tmp_path):
    path = save(np.where(MASK, 3, np.roll(MASK, 5, axis=0)).astype(np.uint8), tmp_path / "mask.nii.gz")
    assert [one.label for one in structures_in(path)] == ["1", "3"]
    assert structures_in(path, unnamed=False) == []


def test_a_folder_in_which_nothing_pairs_is_listed_to_correct(tmp_path, manifest):
    for name in ("Smith_John_001", "Jones_Mary_002", "Brown_Anne_003"):
        add_patient(tmp_path / "scans", name, ["image", "mask1", "mask2"])
    with pytest.raises(InputError, match="could be paired"):
        discover(tmp_path / "scans")
    pairing = search(tmp_path / "scans", manifest)
    assert list(reasons(pairing, manifest)) == ["001", "002", "003"]
    assert [(len(row.scans), len(row.masks), row["Mask"]) for row in pairing.rows] == [(1, 2, "")] * 3


def test_a_new_id_holds_in_each_phase_and_a_lacking_phase_is_a_doubt(tmp_path, manifest):
    for name in ("P1/arterial", "P1/venous", "P2/arterial", "P2/venous"):
        add_patient(tmp_path / "scans", name)
    pairing = search(tmp_path / "scans", manifest)
    pairing.rename(pairing.rows[0], "A1")
    assert [row["ID"] for row in pairing.rows] == ["A1", "A1", "P2", "P2"] and not reasons(pairing, manifest)
    pairing.rows[3].left_out = True
    assert "no row for venous" in reasons(pairing, manifest)["P2"].reason
