"""A section is one file and one line, and the report takes its facts from fields."""

import sys
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from docx import Document

from radiomics_pipeline.report import contents, sections, write_report
from radiomics_pipeline.report.sections.methods import methods

TOY = """
from radiomics_pipeline.report.blocks import listing
from radiomics_pipeline.report.figures.chart import Chart, framed
from radiomics_pipeline.report.section import Aspect, Concern, MethodsStep, Section


def _charts(results):
    figure, axes = framed("Heads", synthetic=results.synthetic)
    axes.plot(results.tables["sets"]["patients"])
    yield Chart("heads", "Heads in each set", figure)


def _tables(results):
    yield listing(results.tables["sets"], "Head count", {"Set": "set"}, {"Heads": "patients"})


SECTION = Section(
    "heads",
    "Heads",
    "One for each patient.",
    charts=[_charts],
    blocks=[_tables],
    headline=lambda results: ["Heads agree."],
    verdicts={Aspect.CALIBRATION: lambda results, name: ["The heads add up."]},
    findings={"On heads": lambda results: ["None is missing."]},
    cautions={Concern.OTHER: lambda results: ["Hats were not counted."]},
    methods={MethodsStep.DATA: lambda results: ["Heads were counted."]},
)
"""


@pytest.fixture
def toy_section(tmp_path, monkeypatch):
    (tmp_path / "heads.py").write_text(TOY, encoding="utf-8")
    monkeypatch.setattr(sections, "__path__", [*sections.__path__, str(tmp_path)])
    # The sections with many figures are left out to save time.
    monkeypatch.setattr(contents, "TOPICS", ["patients", "evaluation.performance", "heads", "methods"])
    yield
    sys.modules.pop(f"{sections.__name__}.heads", None)


def test_a_new_section_reaches_every_part_of_the_report(toy_section, results, tmp_path):
    write_report(results, tmp_path)
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    own, answer = page.find(id="heads"), page.find(id="answer")
    assert [link.text for link in page.select("#supplement nav a")][-1] == "Heads"
    assert own.img["alt"] == "Heads in each set" and (tmp_path / "figures" / "heads.pdf").is_file()
    assert [cell.text for cell in own.select("td.number")] == ["160", "80"]
    assert own.summary.text in [paragraph.text for paragraph in Document(tmp_path / "tables/tables.docx").paragraphs]
    assert answer.find(class_="headline").text.endswith("Heads agree.")
    last = [bullets.select("li")[-1].text for bullets in answer.select("ul")]
    assert last == ["The heads add up.", "None is missing.", "Hats were not counted."]
    # The step places the sentence, though its section follows that on performance.
    assert "Heads were counted. Every step that learns" in " ".join(p.text for p in page.select("#methods p"))


def test_no_two_sections_share_an_anchor(results):
    anchors = [section.id for section in contents.sections(results)]
    assert len(set(anchors) - {"answer"}) == len(anchors)


@pytest.mark.parametrize(("fact", "words"), [("firth_corrected", "Firth's correction"), ("icc_filtered", "ICC(2,1)")])
def test_the_methods_go_by_facts_and_not_by_wording(results, fact, words):
    funnel = results.tables["funnel"].assign(step="ICC")
    misleading = replace(results, notes=("Firth's correction",), tables=results.tables | {"funnel": funnel})
    assert words not in " ".join(next(methods(misleading)).lines)
    assert words in " ".join(next(methods(replace(results, **{fact: True}))).lines)
