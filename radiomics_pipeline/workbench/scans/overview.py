"""The step's page: the folder, how it was paired, and what was measured."""

from collections import Counter
from functools import partial
from pathlib import Path

from starlette.responses import Response

from radiomics_pipeline.batch.correct.rows import FILE_COLUMNS
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.scans.features import MANIFEST, RESULT, study_features
from radiomics_pipeline.workbench.scans.listing import lines_of, shared_structures, short_path
from radiomics_pipeline.workbench.scans.measuring import PRESETS, table_size
from radiomics_pipeline.workbench.scans.network import what_to_install
from radiomics_pipeline.workbench.scans.step import STEP, pairing_of
from radiomics_pipeline.workbench.scans.wording import in_page_terms
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web import Status, Visit


@STEP.status
def status(study: Study) -> Status:
    """How far the scans are."""
    files = study_features(study)
    if not files.table:
        return Status("attention", "Not measured yet") if files.manifest else Status()
    if files.out_of_date:
        return Status("stale")
    result = study.result(RESULT)
    return Status("done", f"Measured, {len(result.problems):,} failed" if result and result.problems else "Measured")


@STEP.get("/")
def page(visit: Visit) -> Response:
    """The whole step."""
    study = visit.study
    pairing, files = pairing_of(study), study_features(study)
    lines, rows = lines_of(pairing, study.folder), pairing.kept
    if (job := visit.job) and job.page == STEP.url and job.option != "source":
        job.message = in_page_terms(job.message)
    return visit.render(
        "scans/overview.html",
        pairing=pairing,
        # What is looked for stands in the address, so it is never a file's name, which may hold the patient's.
        lines=visit.paged(lines, lambda line: f"{line.row['ID']} {line.row['Region']} {line.state}", size=25),
        states=Counter(line.state for line in lines),
        patients=len({row["ID"] for row in rows}),
        phases=list(dict.fromkeys(row["Region"] for row in rows if row["Region"])),
        read_twice=len({row["ID"] for row in rows if row["Mask2"]}),
        structures=shared_structures(pairing),
        short=partial(short_path, source=pairing.source),
        files=files,
        size=table_size(files.table) if files.table else None,
        result=study.result(RESULT) if files.table else None,
        options=study.choices(STEP.name),
        presets=PRESETS,
        to_install=what_to_install(),
    )


@STEP.post("/search")
def start_search(visit: Visit) -> Response:
    """Search a folder, or read a manifest, as a job."""
    source = visit.chosen("source")
    if source == visit.study.folder / MANIFEST:
        raise InputError("That is this study's own list, which is shown below. Choose another.", option="source")
    visit.start("Searching for scans", Task(f"{__name__}:search", {"source": source}), page=STEP.url)
    return visit.redirect(STEP.url)


@at_fault("source")
def search(study: Study, run: Run, source: str) -> None:
    """The job that writes the study's manifest."""
    from radiomics_pipeline.batch.correct.searching import search_into

    search_into(study.folder / MANIFEST, Path(source), run)
    if Path(source).is_file():
        _allow_listed(study, Path(source).parent)


def _allow_listed(study: Study, folder: Path) -> None:
    """Choosing a manifest chooses the files that it lists in its own folder, so that the viewer may show them."""
    cells = {row[column] for row in pairing_of(study).rows for column in FILE_COLUMNS} - {""}
    below = [path.relative_to(folder) for cell in cells if (path := study.folder / cell).is_relative_to(folder)]
    # Their top folders keep the list short.
    places = {str((folder / top).resolve()) for top in {path.parts[0] for path in below if path.parts}}
    with study.editing() as state:
        state["allowed"] += sorted(places.difference(state["allowed"]))
