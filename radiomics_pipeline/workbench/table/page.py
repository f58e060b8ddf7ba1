"""What the Table page is filled with."""

from collections.abc import Callable
from typing import Any

from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.command_line import command_line
from radiomics_pipeline.workbench.table.choices import RECIPE_FILE, Choices
from radiomics_pipeline.workbench.table.inputs import still_to_do
from radiomics_pipeline.workbench.table.reading import FEATURES, MANIFEST, Reading, read
from radiomics_pipeline.workbench.table.rows import ROLES, Row, absentees, rows_of
from radiomics_pipeline.workbench.table.sources import contents
from radiomics_pipeline.workbench.table.wording import code_in_words, offered_codes, plain, suspected_column

_ENCODINGS = {
    "": "Found automatically",
    "utf-8": "Unicode (UTF-8)",
    "gbk": "Simplified Chinese (GBK)",
    "big5": "Traditional Chinese (Big5)",
    "shift_jis": "Japanese (Shift JIS)",
    "cp949": "Korean (949)",
    "cp1251": "Cyrillic (1251)",
    "cp1250": "Central European (1250)",
    "cp1252": "Western European (1252)",
}
# The place on the page that mends each option. The first three are there even if the tables cannot be read.
_PLACES = {
    **{option: option for option in ("tables", "id", "encoding")},
    **{option: option for option in ("outcome", "time", "horizon", "missing", "patient", "site", "split", "exclude")},
    **{"positive": "values", "negative": "values", "ordered": "values", "recipe": "about"},
    **{"predictors": "predictors", "ignore": "predictors"},
}


def page_values(study: Study) -> dict[str, Any]:
    """Read the tables with the saved choices, and return the template's values."""
    choices = Choices.of(study)
    reading = read(study, choices)
    rows = rows_of(reading, choices)
    columns = [row for row in rows if row.role != "feature"]
    sources = [(source, contents(study, choices, source)) for source in choices.tables]
    predictors = [row.name for row in columns if row.role == "clinical"]

    def offered(test: Callable[[Row], bool], *chosen: str) -> list[str]:
        return [name for name in dict.fromkeys([*(row.name for row in columns if test(row)), *chosen]) if name]

    advised = reading.unvouched or reading.found
    words = [*choices.about.get("labels", ()), *choices.about.get("units", ())]
    outcome = next((row.spread for row in columns if row.name == choices.outcome), None)
    return {
        "choices": choices,
        "found": reading.found,
        "sources": sources,
        "has_scans": any((study.folder / name).is_file() for name in (FEATURES, MANIFEST)),
        "columns": columns,
        "features": [row for row in rows if row.role == "feature"],
        "predictors": predictors,
        "outcome_values": dict(zip(outcome.levels, outcome.counts, strict=True)) if outcome and outcome.levels else {},
        "offers": {
            "id": offered(lambda _: False, *(name for _, held in sources for name in held.possible_ids), choices.id),
            "outcome": offered(lambda row: row.has_levels or row.holds == "unreadable", choices.outcome),
            "time": offered(lambda row: row.holds in ("numbers", "dates", "labels", "unreadable"), *choices.time),
            "patient": offered(lambda row: row.spread is not None and row.holds != "dates", choices.patient),
            "site": offered(lambda row: row.has_levels or row.holds in ("may be names", "free text"), choices.site),
            "split": [name for name in offered(lambda row: row.has_levels, choices.split) if name != "none"],
            "missing": offered(lambda row: row.is_shown or row.holds == "unreadable"),
            "encoding": _ENCODINGS,
        },
        "described": list(dict.fromkeys([*predictors, *words])),
        "absentees": absentees(reading),
        # A caution on one column's timing stands while the predictors are named for the sake of another.
        "cautions": advised.cautions if advised and advised.meanings else [],
        "refusals": _by_place(reading),
        "to_do": still_to_do(study, choices),
        "line": _command(study, choices, reading),
        "ROLES": ROLES,
        "plain": plain,
        "suspected_column": suspected_column,
        "code_in_words": code_in_words,
        "offered_codes": offered_codes,
    }


def _by_place(reading: Reading) -> dict[str, list[str]]:
    """A refusal of one column stands in its row, under the key "column NAME"."""
    places: dict[str, list[str]] = {}
    for refusal in reading.refusals:
        place = _PLACES.get(refusal.option or "", "predictors")
        if reading.found is None and place not in ("id", "encoding"):
            place = "tables"
        places.setdefault(f"column {refusal.column}" if refusal.column else place, []).append(refusal.message)
    return places


def _command(study: Study, choices: Choices, reading: Reading) -> str:
    if not reading.tables:
        return ""
    options = reading.options | {"tables": [study.relative(table) for table in reading.tables]}
    if "exclude" in options:
        options["exclude"] = study.relative(reading.options["exclude"])
    return command_line("inspect", options | {"recipe": RECIPE_FILE if choices.recipe() else None})
