"""What has changed since a run was trained, or a model validated."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from radiomics_pipeline.workbench.scans.features import study_features
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.table.choices import Choices
from radiomics_pipeline.workbench.table.reading import EXCLUSIONS, FEATURES, MANIFEST
from radiomics_pipeline.workbench.train.kept import Kept

_TOPICS = {
    "the choice of tables": ("tables", "with_scans"),
    "the outcome": ("kind", "outcome", "positive", "negative", "levels", "time", "horizon"),
    "the choice of predictors": ("unticked", "vouched"),
    "the model's description": ("about",),
}
_OTHER = "the other choices under Table"


def table_choices(study: Study) -> dict[str, Any]:
    """Return the choices under Table, to be kept with a run."""
    choices = Choices.of(study)
    return asdict(choices) | {"tables": [[source.path, source.sheet] for source in choices.tables]}


def changes(study: Study, run: Kept) -> list[str]:
    """Name whatever differs from when the run was trained. Of a run of the command line, nothing is known."""
    if run.result is None:
        return []
    found = [_file_words(Path(name)) for name in run.result.changed]
    if FEATURES in run.result.inputs and study_features(study).out_of_date:
        found.append("the scans")
    now, then = table_choices(study), run.facts.get("choices", {})
    for choice in then.keys() & now.keys():
        if then[choice] != now[choice]:
            found.append(next((topic for topic, own in _TOPICS.items() if choice in own), _OTHER))
    return sorted(set(found))


def _file_words(path: Path) -> str:
    if path.name == EXCLUSIONS:
        return "the exclusions"
    if path.name == MANIFEST:
        return "the scans"
    if path.name.startswith("features."):
        return "the features"
    return "the recipe" if path.suffix in (".yaml", ".yml", ".json") else f"the table {path.name}"


def validation_changes(study: Study, validation: Kept) -> list[str]:
    """Name whatever differs from when the model was validated."""
    changed = map(Path, validation.result.changed if validation.result else ())
    return ["the model" if path.name == "model.zip" else path.name for path in changed]
