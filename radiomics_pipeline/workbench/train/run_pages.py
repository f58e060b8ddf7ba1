"""The runs side by side, and the page of each."""

from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from radiomics_pipeline.workbench.table.wording import plain
from radiomics_pipeline.workbench.train.changes import changes, validation_changes
from radiomics_pipeline.workbench.train.kept import RUNS, VALIDATIONS, Kept, find_kept, kept_in, rename
from radiomics_pipeline.workbench.train.side_by_side import comparable_groups
from radiomics_pipeline.workbench.train.step import STEP
from radiomics_pipeline.workbench.web import Visit, reworded


@STEP.get("/runs")
def runs_page(visit: Visit) -> Response:
    """Set the runs side by side."""
    runs = kept_in(visit.study, RUNS)
    changed = {run.key: changes(visit.study, run) for run in runs}
    return visit.render("train/pages/runs.html", runs=runs, groups=comparable_groups(runs), changed=changed)


@STEP.get("/{shelf}/{name}")
def answer_page(visit: Visit) -> Response:
    """Show what a run or a validation found."""
    kept, is_run = _addressed(visit), visit.path["shelf"] == RUNS
    changed = (changes if is_run else validation_changes)(visit.study, kept)
    in_words = _set_under_table if is_run else reworded
    return visit.render("train/pages/answer.html", kept=kept, is_run=is_run, changed=changed, in_words=in_words)


@STEP.post("/{shelf}/{name}/rename")
def give_name(visit: Visit) -> Response:
    """Name a run or a validation."""
    kept = _addressed(visit)
    rename(visit.study, kept.key, visit.text("name"))
    return visit.redirect(STEP.url + quote(kept.key), notice="The name is saved.")


def _set_under_table(sentence: str) -> str:
    return plain(sentence).replace("say so.", "say so under Table.")


def _addressed(visit: Visit) -> Kept:
    shelf = visit.path["shelf"]
    if shelf not in (RUNS, VALIDATIONS) or not (kept := find_kept(visit.study, shelf, visit.path["name"])):
        raise HTTPException(404)
    return kept
