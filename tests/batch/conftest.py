import pytest
from scans.phantom import IMAGE, MASK, save


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    for name, array in {"a": IMAGE, "b": IMAGE + 100, "mask": MASK * 255, "empty": MASK * 0}.items():
        save(array, tmp_path / f"scans/{name}.nii.gz")
    return tmp_path
