"""The study's tables as `inspect` reads them, kept until a file or a choice changes."""

import json
import re
import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.results import stamp
from radiomics_pipeline.workbench.table.choices import Choices

if TYPE_CHECKING:
    from radiomics_pipeline.study.inspection import Inspection, Refusal

FEATURES, MANIFEST, EXCLUSIONS = "features.csv", "manifest.csv", "exclusions.csv"
_OUTCOME = ("outcome", "positive", "negative", "ordered", "time", "horizon")
# Without these options there is no table to show. Any other can be set aside while it is refused.
_ESSENTIAL = ("tables", "id", "encoding")
_FLAG = re.compile(r"--(id|encoding|patient|site|split|missing)\b")
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Reading:
    """The arguments that the choices come to, and what `inspect` makes of them."""

    tables: list[str]
    options: dict[str, Any]
    found: Inspection | None = None  # without any option that was refused
    refusals: list[Refusal] = field(default_factory=list)  # each names the option that mends it
    unvouched: Inspection | None = None  # if the predictors were named, what is found of the others when they are not


def scans_table(study: Study, choices: Choices) -> Path | None:
    """Return the study's measured features or, until there are any, its list of scans."""
    if not choices.with_scans:
        return None
    if (study.folder / FEATURES).is_file():
        return study.folder / FEATURES
    # A manifest, unlike its features, cannot be joined on a column of another name.
    return study.folder / MANIFEST if (study.folder / MANIFEST).is_file() and not choices.id else None


def files_read(study: Study, choices: Choices) -> list[Path]:
    """List every file whose change could change what is read."""
    files = [source.file(study) for source in choices.tables]
    if scans := scans_table(study, choices):
        beside = (file for file in study.folder.glob("features.*.*") if file.suffix in (".csv", ".yaml"))
        files = [scans, *sorted(beside), *files]
    # The exclusions count before there are any, since the first is a change too.
    return [*files, study.folder / EXCLUSIONS]


def read(study: Study, choices: Choices) -> Reading:
    """Inspect the tables with these choices."""
    if not choices.about:
        return _read(study, choices)
    from radiomics_pipeline.recipe import Recipe
    from radiomics_pipeline.study.inspection import Refusal

    # Only labels and units concern the tables, which need not be read again for a change of the other words.
    of_columns = {key: words for key, words in choices.about.items() if isinstance(words, dict)}
    try:
        Recipe.from_mapping({"about": choices.about}, source="recipe")
    except InputError as error:
        reading = _read(study, replace(choices, about={}))
        return replace(reading, refusals=[*reading.refusals, Refusal(str(error), "recipe")])
    return _read(study, replace(choices, about=of_columns))


def _read(study: Study, choices: Choices) -> Reading:
    scans, options = scans_table(study, choices), choices.options()
    tables = [*([str(scans)] if scans else []), *(source.argument(study) for source in choices.tables)]
    if not tables:
        return Reading([], options)
    if unchosen := [source for source in choices.tables if not source.was_chosen(study)]:
        from radiomics_pipeline.study.inspection import Refusal

        problem = f"{unchosen[0].file(study).name} was not chosen on this computer. Remove it, and add it again."
        return Reading(tables, options, None, [Refusal(problem, "tables")])
    if (study.folder / EXCLUSIONS).is_file():
        options["exclude"] = str(study.folder / EXCLUSIONS)
    stamps = tuple(map(stamp, files_read(study, choices)))
    purposes = choices.purposes()
    unticked = [name for name in choices.unticked if name not in purposes]
    vouched = [name for name in choices.vouched if name not in purposes and name not in unticked]

    def inspected(**ticks: list[str]) -> Reading:
        given = options | {name: columns for name, columns in ticks.items() if columns}
        with _ONE_AT_A_TIME:
            return _inspected(json.dumps([tables, given, choices.recipe()]), stamps)

    # To name the predictors is to vouch for them all, which ends the search for one that gives the outcome away. So
    # unticking only ignores a column, and where the predictors must be named, the others are first searched alone.
    others = inspected(ignore=[*unticked, *vouched])
    if not vouched or others.found is None:
        return others
    advised = [name for name in others.found.with_role("clinical") if name not in purposes]
    named = inspected(predictors=[*advised, *vouched])
    standing = [one for one in others.refusals if one.option == "ignore" and one not in named.refusals]
    return replace(named, refusals=[*named.refusals, *standing], unvouched=others.found)


@lru_cache(maxsize=8)
def _inspected(arguments: str, _stamps: tuple[str, ...]) -> Reading:
    """Each option that is refused is set aside in turn, so that there are columns to choose another from."""
    from radiomics_pipeline.commands.inspect import inspection
    from radiomics_pipeline.commands.options.training import InspectOptions
    from radiomics_pipeline.runtime.run import Run
    from radiomics_pipeline.study.inspection import Refusal

    tables, options, recipe = json.loads(arguments)
    left, refusals = {"tables": tables, **options, "recipe": recipe}, list[Refusal]()
    while True:
        try:
            found = inspection(InspectOptions.checked(left), Run())
        except InputError as error:
            # A doubtful code among the outcome's levels is settled with its other values.
            refused = "ordered" if error.option == "missing" and ": the outcome " in str(error) else error.option
            refusals.append(_placed(Refusal(str(error), refused)))
            fewer = _without(left, refused)
            if refused in _ESSENTIAL or fewer == left:
                return Reading(tables, options, None, list(dict.fromkeys(refusals)))
            left = fewer
        else:
            return Reading(tables, options, found, list(dict.fromkeys([*refusals, *map(_placed, found.refusals)])))


def _without(options: dict[str, Any], refused: str | None) -> dict[str, Any]:
    recipe = options["recipe"]
    aside = _OUTCOME if refused in _OUTCOME else (refused,)
    if any(name in options for name in aside):
        fewer = {name: value for name, value in options.items() if name not in aside}
        if refused in _OUTCOME[1:]:
            # The outcome's column was found. As a predictor, its values would not be shown as they are typed.
            fewer["ignore"] = [*fewer.get("ignore", ()), options["outcome"]]
        return fewer
    repeats = {"tables": {"repeated": "average"}} if "repeated" in recipe.get("tables", {}) else {}
    return {name: value for name, value in options.items() if name in _ESSENTIAL} | {"recipe": repeats}


def _placed(refusal: Refusal) -> Refusal:
    """A refusal of the tables as a whole belongs to the option that its remedy names."""
    if refusal.column or refusal.option not in (None, "tables"):
        return refusal
    if flag := _FLAG.search(refusal.message):
        return replace(refusal, option=flag[1])
    return replace(refusal, option="id" if "repeated: average" in refusal.message else refusal.option)
