import locale

import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.tables import read_table

WESTERN = [
    *("Größe,Länge", "Âge,Région", "Année,Durée d’hospitalisation", "Tamaño,¿Cirugía?", "Localização,Gênero"),
    *("CEA (µg/L),T (°C)", "WBC (×10³/µL),BMI (kg/m²)", "Nº,Œdème", "«Stade» à J1,Coût (€)", "Ø – mm,Maß ±"),
    *("ÂGE,DÉCÈS", "Päivämäärä,Ikä", "Hb (‰),“Größe”", "OPERAÇÃO,ÓBITO"),
]
OTHERS = [
    *[("gbk", "年龄,备注喆"), ("gbk", "Age,王喆"), ("big5", "年齡,性別"), ("big5", "大小,分期")],
    *[("shift_jis", "年齢,性別"), ("shift_jis", "年齢,体重"), ("shift_jis", "サイズ,Age"), ("cp1251", "Возраст,Пол")],
    *[("cp1251", "стадия,доза"), ("cp1253", "Ηλικία,Φύλο"), ("utf-16-le", "Age,Sex")],
    *[("cp1252", "Größe,Alter"), ("cp1252", "Localização,Idade"), ("cp1252", "OPERAÇÃO,Idade")],
]


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read_on(machine, encoding, header, cells="1,2", named=None):
        monkeypatch.setattr(locale, "getencoding", lambda: machine)
        (tmp_path / "t.csv").write_bytes(f"ID,{header}\nP1,{cells}\nP2,3,4\n".encode(encoding))
        return read_table(tmp_path / "t.csv", encoding=named).columns[1:]

    return read_on


@pytest.mark.parametrize("machine", ["UTF-8", "cp1252"])
@pytest.mark.parametrize("header", WESTERN)
def test_western_headers_are_read(read, machine, header):
    assert read(machine, "cp1252", header) == header.split(",")


@pytest.mark.parametrize("machine", ["UTF-8", "cp936"])
@pytest.mark.parametrize("header", ["年龄,性别", "pT分期,Borrmann型", "胃窦,贲门", "pH值,CEA（μg/L）", "Ⅲ期,T4a期"])
def test_chinese_headers_are_read(read, machine, header):
    assert read(machine, "gbk", header) == header.split(",")


@pytest.mark.parametrize(("encoding", "header"), OTHERS)
def test_gibberish_is_refused_until_its_encoding_is_named(read, encoding, header):
    with pytest.raises(InputError, match=r"gibberish.*--encoding"):
        read("UTF-8", encoding, header)
    assert read("UTF-8", encoding, header, named=encoding) == header.split(",")


@pytest.mark.parametrize(("encoding", "header"), [pair for pair in OTHERS if pair[0] != "utf-16-le"])
def test_the_machines_own_code_page_needs_no_option(read, encoding, header):
    machine = {"gbk": "cp936", "big5": "cp950", "shift_jis": "cp932"}.get(encoding, encoding)
    assert read(machine, encoding, header) == header.split(",")


@pytest.mark.parametrize(
    ("machine", "encoding", "header", "cells"),
    [
        ("UTF-8", "gbk", "Sex,Note", "男,王喆"),
        ("cp1252", "gbk", "Sex,Smoker", "女,否"),
        ("cp1252", "gbk", "年龄,性别", "1,2"),
        ("cp936", "cp1252", "Région,CEA (µg/L)", "1,2"),
        ("cp936", "big5", "年齡,性別", "1,2"),
        ("cp1251", "gbk", "年龄,性别", "1,2"),
    ],
)
def test_files_from_another_country_are_refused(read, machine, encoding, header, cells):
    with pytest.raises(InputError, match="--encoding"):
        read(machine, encoding, header, cells)
