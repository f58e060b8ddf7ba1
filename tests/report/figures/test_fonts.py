"""Figures use whichever installed font has the characters, or the run says once that none has."""

import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from pypdf import PdfReader

from radiomics_pipeline import predict
from radiomics_pipeline.report import contents, write_report
from radiomics_pipeline.report.figures import fonts
from radiomics_pipeline.report.figures.lettering import text_width
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.nomogram.report_figure import nomogram_chart

# Unicode has assigned nothing here, so no real font has these.
LETTER, OTHER_LETTER = "\U00050001", "\U00050002"


@pytest.fixture
def new_font(tmp_path, monkeypatch):
    """A font that Matplotlib's list does not know, without a bold face. Its one letter is three ems wide."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((1500, 700))
    pen.lineTo((3000, 0))
    pen.closePath()
    builder, glyph = FontBuilder(1000), pen.glyph()
    builder.setupGlyphOrder([".notdef", "letter"])
    builder.setupCharacterMap({ord(LETTER): "letter"})
    builder.setupGlyf({".notdef": glyph, "letter": glyph})
    builder.setupHorizontalMetrics({".notdef": (3000, 0), "letter": (3000, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Late Arrival", "styleName": "Regular", "psName": "LateArrival"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "late.ttf")
    (tmp_path / "damaged.ttf").write_text("not a font")
    monkeypatch.delenv("MPL_IGNORE_SYSTEM_FONTS", raising=False)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.glob("*.ttf"))))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    forget_fonts()
    yield
    forget_fonts()


def forget_fonts():
    for remembered in (fonts.fonts_for, fonts._installed_families, fonts._characters_of):
        remembered.cache_clear()


def test_a_font_installed_after_matplotlibs_list_is_used(new_font, caplog):
    with house_style(LETTER + OTHER_LETTER) as chosen:
        assert text_width(LETTER, 10, bold=True) == pytest.approx(30, rel=0.01)
    assert chosen.families == ("DejaVu Sans", "Late Arrival") and chosen.lacking == {OTHER_LETTER}
    assert not caplog.records


def test_greek_cyrillic_and_signs_need_no_other_font():
    assert fonts.unusual_characters(["λ ≥ −1 µm\n", "Müller Ж\u200b"]) == ""


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_characters_without_a_font_cost_one_sentence(results, table, tmp_path, capfd, jobs):
    with warnings.catch_warnings(action="error"):
        predict(results.predictor, table[:2].assign(ID=["A" + LETTER, OTHER_LETTER]), sheets=tmp_path, jobs=jobs)
    said = [line for line in capfd.readouterr().err.splitlines() if "Drawing sheets" not in line]
    assert len(said) == 1 and said[0].startswith("No installed font has ")


def test_text_that_no_figure_shows_is_not_mentioned(results):
    with house_style(LETTER) as chosen:
        assert chosen.lacking == {LETTER} and not chosen.boxes_in(nomogram_chart(results).figure)


def test_chinese_names_are_drawn_with_an_installed_font(chinese_font, results, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(contents, "TOPICS", ["nomogram"])
    write_report(results, tmp_path)
    (page,) = PdfReader(tmp_path / "nomogram.pdf").pages
    used = {font.get_object()["/BaseFont"] for font in page["/Resources"]["/Font"].values()}
    assert any("DejaVu" not in name for name in used) and not any("LastResort" in name for name in used)
    assert "font" not in capfd.readouterr().err
