"""From the Train page's choices to the options of `train`."""

from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.table.inputs import StudyInputs
from radiomics_pipeline.workbench.table.reading import EXCLUSIONS


def training_task(study: Study, inputs: StudyInputs, recipe: str | Path, key: str, **further: Any) -> Task:
    """Return the task that trains a shipped recipe, or the user's file, into the folder `key`."""
    files = [*inputs.files, *([recipe] if isinstance(recipe, Path) else [])]
    if inputs.has_features:  # A first exclusion is a change too.
        files.append(study.folder / EXCLUSIONS)
    options = {"tables": [study.relative(Path(table)) for table in inputs.tables], **inputs.options}
    if "exclude" in options:
        options["exclude"] = study.relative(Path(options["exclude"]))
    options |= {"recipe": _recipe_argument(study, inputs, recipe, key), **further, "output": key}
    return Task("train", options, result=key, inputs=[study.relative(file) for file in dict.fromkeys(files)])


def _recipe_argument(study: Study, inputs: StudyInputs, recipe: str | Path, key: str) -> str:
    """Each run has a file of its own for the Table step's words, so that its command stays true when those change."""
    import yaml

    from radiomics_pipeline.recipe import Recipe

    with at_fault("own_recipe" if isinstance(recipe, Path) else "recipe"):
        try:
            Recipe.load(recipe).check_outcome(inputs.kind)
        except InputError as error:
            raise InputError(str(error)) from None  # The command's option is not this page's field.
    if not inputs.recipe:
        return study.relative(recipe) if isinstance(recipe, Path) else recipe
    path = study.folder / "recipes" / f"{Path(key).name}.yaml"
    path.parent.mkdir(exist_ok=True)
    settings = {"extends": str(recipe), **inputs.recipe}
    path.write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return study.relative(path)
