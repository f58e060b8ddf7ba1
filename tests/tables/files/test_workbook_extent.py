"""A stray cell far from the table is refused before the sheet's rectangle is set aside."""

import openpyxl
import pytest

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table


def workbook(path, *, filled=(), styled=()):
    book = openpyxl.Workbook()
    for row in [("ID", "Age"), ("a", 50), ("b", 60)]:
        book.active.append(row)
    for place in filled:
        book.active[place] = 1
    for place in styled:
        book.active[place].number_format = "0.0"
    book.save(path)
    return path


@pytest.mark.parametrize("places", [["CZZ9999"], ["XFD1", "A2000"], ["IZ99999"], ["Z999999"], ["Y1048576"]])
def test_distant_cells_are_refused_unless_they_are_empty(tmp_path, places):
    with pytest.raises(InputError, match="nearly empty sheet"):
        read_table(workbook(tmp_path / "stray.xlsx", filled=places))
    assert read_table(workbook(tmp_path / "styled.xlsx", styled=places)).text("Age") == ["50", "60"]
