"""The page's tables as one Word file, ruled as journals want them: above, below and under the headings."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from radiomics_pipeline.report.blocks import ReportTable

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RULE = '<w:{} w:val="single" w:sz="{}" w:color="000000"/>'
_TEXT_WIDTH = 14_570  # in twentieths of a point


def write_tables(listings: Sequence[tuple[str, ReportTable]], path: Path, *, preface: str) -> None:
    """Write the tables, each with its label from the page, under one paragraph of preface."""
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Mm(297), Mm(210)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    document.styles["Normal"].font.name = "Times New Roman"
    caption, cell = document.styles["Caption"], document.styles.add_style("Cell", WD_STYLE_TYPE.PARAGRAPH)
    caption.font.size, caption.font.color.rgb = Pt(11), RGBColor(0, 0, 0)
    caption.paragraph_format.keep_with_next, caption.paragraph_format.space_before = True, Pt(18)
    cell.base_style, cell.font.size = document.styles["Normal"], Pt(9)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(1)
    document.add_paragraph(_NOT_XML.sub(" ", preface))
    for label, listing in listings:
        document.add_paragraph(_NOT_XML.sub(" ", f"{label}. {listing.caption}"), caption)
        # python-docx takes seconds to fill thousands of cells one by one.
        document.element.body.insert(-1, parse_xml(_table(listing)))
        document.add_paragraph(_NOT_XML.sub(" ", listing.note), cell)
    document.save(str(path))


def _table(listing: ReportTable) -> str:
    lengths = [4 + min(max(map(len, column)), 50) for column in zip(listing.header, *listing.rows, strict=True)]
    grid = "".join(f'<w:gridCol w:w="{_TEXT_WIDTH * length // sum(lengths)}"/>' for length in lengths)
    rows = "".join(_row(row, listing.text_columns) for row in listing.rows)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="5000" w:type="pct"/>'
        f"<w:tblBorders>{_RULE.format('top', 12)}{_RULE.format('bottom', 12)}</w:tblBorders></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{_row(listing.header, listing.text_columns, heading=True)}{rows}</w:tbl>"
    )


def _row(cells: Sequence[str], text_columns: int, *, heading: bool = False) -> str:
    rule = f"<w:tcPr><w:tcBorders>{_RULE.format('bottom', 6)}</w:tcBorders></w:tcPr>" if heading else ""
    keep, bold = ("<w:keepNext/>", "<w:rPr><w:b/></w:rPr>") if heading else ("", "")
    written = "".join(
        f'<w:tc>{rule}<w:p><w:pPr><w:pStyle w:val="Cell"/>{keep}'
        f'<w:jc w:val="{"left" if column < text_columns else "right"}"/></w:pPr>'
        f"<w:r>{bold}<w:t>{escape(_NOT_XML.sub(' ', text))}</w:t></w:r></w:p></w:tc>"
        for column, text in enumerate(cells)
    )
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if heading else ''}</w:trPr>{written}</w:tr>"
