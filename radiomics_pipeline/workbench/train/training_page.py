"""Choosing a recipe, and training it."""

from pathlib import Path

from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.table.choices import Choices
from radiomics_pipeline.workbench.table.inputs import study_inputs
from radiomics_pipeline.workbench.table.reading import read
from radiomics_pipeline.workbench.table.wording import plain
from radiomics_pipeline.workbench.train.changes import changes, table_choices
from radiomics_pipeline.workbench.train.kept import RUNS, kept_in, new_key, noting
from radiomics_pipeline.workbench.train.request import training_task
from radiomics_pipeline.workbench.train.step import STEP
from radiomics_pipeline.workbench.web import Visit

_OWN = "own"
_STALE = "The choices under Table have changed since that page was shown. Check them here, and train again."
_TICKS = ("thorough", "keep_rows")
# The step that mends an error, by the option at fault. Any other option that this page lacks is set under Table.
_OWNERS = {"exclude": "outlines", "params": "scans", "engine": "scans", "any_units": "scans", "as_stored": "scans"}
_OWN_FIELDS = ("recipe", "own_recipe", "name", "final", "output", *_TICKS)


@STEP.get("/")
def page(visit: Visit) -> Response:
    """Show what will be trained on, and the recipes."""
    from radiomics_pipeline.recipe.guide import recipe_guides

    study = visit.study
    inputs, choices, runs = study_inputs(study), Choices.of(study), kept_in(study, RUNS)
    failed = visit.job.option if visit.job and visit.job.state == "failed" else None
    return visit.render(
        "train/pages/train.html",
        inputs=inputs,
        choices=choices,
        found=None if inputs.lacking else read(study, choices).found,
        tables=[Path(table).name for table in inputs.tables],
        guides=recipe_guides(),
        saved=study.choices("train"),
        newest=runs[0] if runs else None,
        changed=changes(study, runs[0]) if runs else [],
        elsewhere=_OWNERS.get(failed, "table") if failed and failed not in _OWN_FIELDS else None,
        plain=plain,
    )


@STEP.post("/start")
def start(visit: Visit) -> Response:
    """Train into a new folder."""
    from radiomics_pipeline.recipe.guide import recipe_guides

    study, chosen, guides = visit.study, visit.text("recipe"), recipe_guides()
    visit.require_version(Choices.of(study).version, _STALE)
    if (inputs := study_inputs(study)).lacking:
        raise InputError("Something has changed since this page was opened, and training cannot start yet.")
    if chosen != _OWN and chosen not in guides:
        raise InputError("Choose a recipe.", option="recipe")
    own = visit.chosen("own_recipe") if chosen == _OWN else None
    ticks = {name: bool(visit.text(name)) for name in _TICKS}
    key, title = new_key(study, RUNS), own.name if own else guides[chosen].title
    name = Path(key).name
    task = training_task(study, inputs, own or chosen, key, **ticks)
    study.choose("train", recipe=chosen, own_recipe=visit.text("own_recipe"), **ticks)
    label = visit.text("name") or name.replace("-", " ").capitalize()
    facts = noting(
        key, label, recipe=f"{title}, thorough" if ticks["thorough"] else title, choices=table_choices(study)
    )
    visit.start("Training", task, facts, page=STEP.url, then=f"{STEP.url}{RUNS}/{name}")
    return visit.redirect(STEP.url)
