"""The step, and its state in the navigation."""

from pathlib import Path

from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.table.reading import EXCLUSIONS, FEATURES
from radiomics_pipeline.workbench.train.changes import changes, table_choices
from radiomics_pipeline.workbench.train.kept import RUNS, kept_in, note
from radiomics_pipeline.workbench.web import Status, Step

STEP = Step("train", "Train", __package__)


@STEP.status
def status(study: Study) -> Status:
    """The newest run speaks for the step, since earlier ones are expected to fall out of date."""
    if not (runs := kept_in(study, RUNS)):
        return Status()
    return Status("stale") if changes(study, runs[0]) else Status("done", counted(len(runs), "run"))


@STEP.after_demo
def keep_demo(study: Study, table: Path, outcome: str) -> None:
    """Let the demo's run fall out of date as any other does."""
    key = f"{RUNS}/demo"
    if result := study.result(key):
        study.record(key, result.command, result.options, [*result.inputs, FEATURES, EXCLUSIONS])
        note(study, None, key, "Synthetic demo", {"recipe": "The default", "choices": table_choices(study)})
