"""The report's two parts, the paper's own set and the supplement, with a number for every figure and table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from radiomics_pipeline.report.blocks import Block, ReportTable
from radiomics_pipeline.report.figures.chart import Picture
from radiomics_pipeline.report.section import Section

# It holds the table that opens a validation, which the page shows within the answer.
ANSWER = Section("answer", "The answer", main=True)


@dataclass(frozen=True)
class Chapter:
    """What one section shows in one part of the report, each item with its label, such as "Figure S2"."""

    anchor: str
    title: str
    guide: str
    main: bool
    pictures: list[tuple[str, Picture]]
    blocks: list[tuple[str, Block]]  # prose has an empty label


def arrange(blocks: Mapping[Section, Sequence[Block]], pictures: Mapping[Section, Sequence[Picture]]) -> list[Chapter]:
    """Return the chapters of the main part, then those of the supplement.

    A section's anchor and guide go where it first appears. One with nothing to show in a part is left out of it.
    """
    chapters, seen = [], set()
    for main, prefix in [(True, ""), (False, "S")]:
        figures, tables = count(1), count(1)
        for section in blocks:
            own_pictures = [
                (f"Figure {prefix}{next(figures)}", picture)
                for picture in pictures.get(section, ())
                if picture.main == main
            ]
            own_blocks = [
                (f"Table {prefix}{next(tables)}" if isinstance(block, ReportTable) else "", block)
                for block in blocks[section]
                if (block.main or section.main) == main
            ]
            if own_pictures or own_blocks:
                anchor, guide = (f"{section.id}-supplement", "") if section in seen else (section.id, section.guide)
                chapters.append(Chapter(anchor, section.title, guide, main, own_pictures, own_blocks))
                seen.add(section)
    return chapters


def numbered_tables(chapters: Sequence[Chapter]) -> list[tuple[str, ReportTable]]:
    """Return every table with its label, in the order of the page."""
    return [(label, block) for chapter in chapters for label, block in chapter.blocks if isinstance(block, ReportTable)]


def legends(chapters: Sequence[Chapter]) -> str:
    """Return a paragraph for each figure and table: its number, its title, its files and its caption."""
    paragraphs = [
        f"{label}. {picture.description}\nFiles: figures/{picture.name}.pdf and .png\n{picture.caption}"
        for chapter in chapters
        for label, picture in chapter.pictures
    ]
    paragraphs += [
        f"{label}. {table.caption}\nFile: tables/tables.docx\n{table.note}"
        for label, table in numbered_tables(chapters)
    ]
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs) + "\n"
