"""The page's form to the study's choices. A part that the page did not show stays as it was."""

import json
import re

from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.results import stamp
from radiomics_pipeline.workbench.table.choices import KINDS, Choices
from radiomics_pipeline.workbench.web import Visit

ABOUT = ("outcome", "population", "scan")


def take_form(visit: Visit, choices: Choices) -> None:
    """Change the choices as the posted form says."""
    parts = visit.texts("part")
    _take_tables(visit, visit.study, choices)
    if "columns" in parts:
        _take_outcome(visit, choices)
        _take_ticks(visit, choices)
        _take_about(visit, choices)
        choices.patient, choices.site, choices.split = map(visit.text, ("patient", "site", "split"))
    _take_codes(visit, choices)


def _take_tables(visit: Visit, study: Study, choices: Choices) -> None:
    listed = visit.texts("listed")
    # Another tab may have added or removed a table since this page was drawn.
    if listed == [source.path for source in choices.tables]:
        for place, source in enumerate(choices.tables):
            source.sheet, source.seen = visit.text(f"sheet-{place}"), stamp(source.file(study))
        choices.tables = [one for place, one in enumerate(choices.tables) if str(place) != visit.text("remove")]
    choices.id, choices.encoding = visit.text("id"), visit.text("encoding")
    choices.average_repeats = bool(visit.text("average_repeats"))
    if "scans" in visit.texts("part"):
        choices.with_scans = bool(visit.text("with_scans"))


def _take_outcome(visit: Visit, choices: Choices) -> None:
    outcome = visit.text("outcome")
    if outcome != choices.outcome:
        # What is known before one outcome need not be known before another.
        choices.vouched = []
    choices.outcome, choices.kind = outcome, visit.text("kind") if visit.text("kind") in KINDS else "binary"
    choices.time = list(filter(None, [visit.text("time"), visit.text("last_date")]))
    # A comma without a space may be a decimal mark, so it is left for the command to refuse.
    choices.horizon = list(filter(None, re.split(r"[,;]?\s+|;", visit.text("horizon"))))
    same = visit.text("values_of") == outcome
    meanings = {value: visit.text(f"meaning-{at}") for at, value in enumerate(_listed(visit, "values")) if same}
    choices.positive = [value for value, meaning in meanings.items() if meaning == "event"]
    choices.negative = [value for value, meaning in meanings.items() if meaning == "none"]
    choices.missing += [f"{outcome}={value}" for value, meaning in meanings.items() if meaning == "unknown"]
    lines = visit.text("levels").splitlines() if visit.text("values_of") in (outcome, "") else []
    choices.levels = list(filter(None, map(str.strip, lines)))


def _take_ticks(visit: Visit, choices: Choices) -> None:
    """Only a box that the user changed is a choice. The others go on following `inspect`."""
    shown, before = _listed(visit, "shown"), set(_listed(visit, "ticked"))
    places = set() if visit.text("ticks") == "none" else set(visit.texts("predictors"))
    ticked = {name for place, name in enumerate(shown) if str(place) in places}
    vouched = [name for name in shown if name in ticked - before and name not in choices.unticked]
    choices.vouched = [name for name in shown if name in {*choices.vouched, *vouched, visit.text("vouch")}]
    unticked = (set(choices.unticked) - (ticked - before)) | (before - ticked)
    choices.unticked = [name for name in shown if name in unticked]
    if visit.text("ticks") == "advised":
        choices.vouched, choices.unticked = [], []
    choices.categories = [name for at, name in enumerate(shown) if visit.text(f"read-{at}") == "categories"]


def _take_codes(visit: Visit, choices: Choices) -> None:
    column, value = visit.text("code_column"), visit.text("code_value")
    added = [visit.text("code"), f"{column}={value}" if column and value else value]
    # A value cannot both be true and mean unknown, so the later word replaces the earlier.
    codes = {code.replace("!=", "="): code for code in [*choices.missing, *added] if code}
    choices.missing = [code for code in codes.values() if code != visit.text("forget")]


def _take_about(visit: Visit, choices: Choices) -> None:
    about: dict[str, object] = {key: visit.text(f"about_{key}") for key in ABOUT}
    for key in ("labels", "units"):
        typed = {name: visit.text(f"{key}-{at}") for at, name in enumerate(_listed(visit, "described"))}
        about[key] = {name: text for name, text in typed.items() if text}
    choices.about = {key: words for key, words in about.items() if words}


def _listed(visit: Visit, name: str) -> list[str]:
    """Return a list that the page carried as JSON, which no browser respells."""
    return [str(item) for item in json.loads(visit.text(name) or "[]")]
