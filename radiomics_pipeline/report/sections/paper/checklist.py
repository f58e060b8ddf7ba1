"""CLEAR, METRICS and TRIPOD+AI, item by item, with where this run answers each. checklists.yaml holds the items."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import yaml

from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.report.sections.paper.features import has_features
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import HELD_OUT, Results

_HEADER = ["Item", "Asks for", "Answered", "Where", "The authors must add"]


@dataclass(frozen=True)
class Item:
    """One item of a guideline. A fact is the name of a result table, or a key of `facts_of`."""

    number: str
    asks: str
    where: str = ""  # the ids of sections and the names of files that answer it, separated by spaces
    needs: str = ""  # the fact without which they do not
    authors: str = ""  # what is left to the authors even so
    only: str = ""  # the fact without which the item does not apply
    answer: str = ""  # of a condition: what the run can say, if it has the fact that it `needs`


@dataclass(frozen=True)
class Guideline:
    """A checklist, with the fact without which none of it applies."""

    name: str
    file: str
    note: str
    items: list[Item]
    only: str = ""


@cache
def guidelines() -> list[Guideline]:
    """Return the guidelines of checklists.yaml."""
    text = resources.files(__package__).joinpath("checklists.yaml").read_text(encoding="utf-8")
    return [
        Guideline(**entry | {"items": [Item(str(number), **item) for number, item in entry["items"].items()]})
        for entry in yaml.safe_load(text)
    ]


def facts_of(results: Results) -> dict[str, bool]:
    """Return what is true of the run, besides which tables it has."""
    recipe, predictor = results.recipe, results.predictor
    radiomic = has_features(results)
    clinical = any(not item.radiomic for item in predictor.inputs)
    return {
        "trained": recipe is not None,
        "tested": bool(results.test_sets),
        "radiomic": radiomic,
        "clinical": bool(results.variables.candidates) if results.variables else clinical,
        "with-clinical-model": bool(results.models_with(ModelRole.CLINICAL)),
        "extracted": radiomic and predictor.extraction is not None,
        "icc-filtered": results.icc_filtered,
        "pruned": recipe is not None and recipe.rad_score.correlation_limit is not None,
        "drawn-at-random": results.split_at_random and bool(results.test_sets),
        "from-elsewhere": bool(results.test_sets) and not results.split_at_random and HELD_OUT not in results.test_sets,
        "rebalanced": recipe is not None
        and bool(recipe.learners.names and (recipe.learners.resampling or recipe.learners.class_weight)),
        "end-to-end": False,  # No model of this program learns from the voxels.
    }


def checklists(results: Results) -> Iterator[ReportTable]:
    """Yield a table for each guideline that applies to the run."""
    facts = {"", *(name for name, table in results.tables.items() if len(table))}
    facts |= {name for name, holds in facts_of(results).items() if holds}
    titles = {section.id: section.title for section in sections(results)} | {"answer": "The answer"}
    for guideline in guidelines():
        if guideline.only in facts:
            rows = [[item.number, item.asks, *_status(item, facts, titles)] for item in guideline.items]
            note = f"{guideline.note} The items are in our own words; a journal will want the official form."
            yield ReportTable(f"{guideline.name}, item by item", _HEADER, rows, len(_HEADER), note, file=guideline.file)


def _status(item: Item, facts: set[str], titles: Mapping[str, str]) -> tuple[str, str, str]:
    if item.only not in facts:
        return "Does not apply", "", ""
    if item.needs not in facts or not (item.where or item.answer):
        return "Authors", "", "All of it"
    where = "; ".join(place if "." in place else titles[place] for place in item.where.split())
    return item.answer or ("In part" if item.authors else "Yes"), where, item.authors


SECTION = Section("checklist", "Reporting checklists", blocks=[checklists])
