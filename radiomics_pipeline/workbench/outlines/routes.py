"""The pages of the review. An address names a row of the manifest, and never a patient."""

from collections import Counter
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException
from starlette.responses import Response

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.outlines.cases import Cases, Patient, cases_of
from radiomics_pipeline.workbench.outlines.decisions import EXCLUSIONS, RECORD, Review
from radiomics_pipeline.workbench.outlines.viewer import add_viewer
from radiomics_pipeline.workbench.scans.features import MANIFEST, current_maps, study_features
from radiomics_pipeline.workbench.scans.step import ON_RENAME
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web import Status, Step, Visit

if TYPE_CHECKING:
    from radiomics_pipeline.recipe.protocol import Protocol

STEP = Step("outlines", "Outlines", __package__)

_USUAL_REASONS = (
    "Outline misses the tumour",
    "Outline is incomplete",
    "Tumour cannot be seen",
    "Artefacts or poor image quality",
    "Wrong scan or phase",
    "Duplicate of another patient",
)
_MOST_REASONS = 9  # each has a digit for its key
_LONGEST_REASON = 100  # letters; it must fit the flow diagram


@STEP.status
def status(study: Study) -> Status:
    """Tell how far the review is. Until it has begun, no table need be read."""
    if not any((study.folder / name).exists() for name in (RECORD, EXCLUSIONS)):
        return Status()
    counts = _counts(Review(study.folder))
    if counts["stale"]:
        return Status("stale", f"{counts['stale']:,} out of date")
    if not counts["total"]:
        return Status()
    if counts["open"]:
        return Status("todo", f"{counts['decided']:,} of {counts['total']:,} reviewed")
    return Status("done", f"{counts['accepted']:,} accepted, {counts['excluded']:,} excluded")


@STEP.get("/")
def overview(visit: Visit) -> Response:
    """List the patients, the doubtful first."""
    review, show = Review(visit.study.folder), visit.query.get("show", "")
    patients = review.cases.patients
    shown = [patient for patient in patients.values() if show in ("", _state(review, patient))]
    return visit.render(
        "outlines/list.html",
        review=review,
        counts=_counts(review),
        show=show,
        state=lambda patient: _state(review, patient),
        paged=visit.paged(shown, lambda one: " ".join([one.id, *one.doubts, review.excluded.get(one.id, "")])),
        waiting=next(filter(review.is_waiting, patients.values()), None),
        strangers={case: reason for case, reason in review.excluded.items() if case not in patients},
        outdated=study_features(visit.study).out_of_date,
        has_manifest=(visit.study.folder / MANIFEST).exists(),
    )


@STEP.get("/case/{row:int}")
def case(visit: Visit) -> Response:
    """Show one row in the viewer, with its patient's doubts and decision."""
    review = Review(visit.study.folder)
    patient = review.cases.patients[_entry(visit, review.cases).id]
    order = list(review.cases.patients.values())
    place, rows = order.index(patient), sorted(patient.rows)
    own_reasons = [reason for reason, _ in Counter(review.excluded.values()).most_common()]
    return visit.render(
        "outlines/case.html",
        review=review,
        patient=patient,
        state=_state(review, patient),
        counts=_counts(review),
        row=visit.path["row"],
        next_phase=rows[(rows.index(visit.path["row"]) + 1) % len(rows)],
        place=place + 1,
        previous=order[place - 1] if place else None,
        following=order[place + 1] if place + 1 < len(order) else None,
        outdated=study_features(visit.study).out_of_date,
        ahead=_next_waiting(review, patient),
        reasons=list(dict.fromkeys([*_USUAL_REASONS, *own_reasons]))[:_MOST_REASONS],
    )


@STEP.post("/case/{row:int}")
def decide(visit: Visit) -> Response:
    """Accept or exclude the patient, and go on to the next who awaits a decision."""
    with visit.study.editing():
        review = Review(visit.study.folder)
        patient = review.cases.patients[_entry(visit, review.cases).id]
        if (visit.text("id"), visit.text("stamp")) != (patient.id, review.stamp(patient)):
            raise InputError("This case has changed since it was shown, so nothing was recorded. Look at it again.")
        if visit.text("decision") == "accept":
            review.accept(patient)
        else:
            review.exclude(patient, _reason(visit))
    if following := _next_waiting(review, patient):
        return visit.redirect(_address(following))
    return visit.redirect(STEP.url, "Every patient has been reviewed.")


@STEP.post("/clear")
def clear(visit: Visit) -> Response:
    """Remove the decision on a patient."""
    with visit.study.editing():
        Review(visit.study.folder).clear(visit.text("id"))
    return visit.redirect(visit.back)


@STEP.post("/undo")
def undo(visit: Visit) -> Response:
    """Take back the last decision, and return to its patient."""
    with visit.study.editing():
        review = Review(visit.study.folder)
        if visit.text("id") != review.last_decided:
            raise InputError("That is no longer the last decision, so nothing was undone.")
        review.undo()
    patient = review.cases.patients.get(visit.text("id"))
    return visit.redirect(_address(patient) if patient else STEP.url)


def _follow_new_id(study: Study, earlier: str, case: str) -> None:
    if any((study.folder / name).exists() for name in (RECORD, EXCLUSIONS)):
        Review(study.folder).rename(earlier, case)


ON_RENAME.append(_follow_new_id)


def _row_to_view(visit: Visit) -> tuple[Entry, Protocol | None]:
    cases = cases_of(visit.study.folder)
    return _entry(visit, cases), cases.protocol


add_viewer(STEP, "/case/{row:int}", _row_to_view, current_maps)


def _entry(visit: Visit, cases: Cases) -> Entry:
    if visit.path["row"] >= len(cases.entries):
        raise HTTPException(404)
    return cases.entries[int(visit.path["row"])]


def _address(patient: Patient) -> str:
    return f"{STEP.url}case/{patient.rows[0]}"


def _reason(visit: Visit) -> str:
    reason = " ".join((visit.text("usual") or visit.text("reason")).split())
    if not 0 < len(reason) <= _LONGEST_REASON:
        raise InputError(f"Choose a reason, or write one of up to {_LONGEST_REASON} letters.", option="reason")
    return reason


def _next_waiting(review: Review, patient: Patient) -> Patient | None:
    order = list(review.cases.patients.values())
    place = order.index(patient)
    return next(filter(review.is_waiting, [*order[place + 1 :], *order[:place]]), None)


def _state(review: Review, patient: Patient) -> str:
    return "stale" if review.is_out_of_date(patient) else review.decision(patient)


def _counts(review: Review) -> Counter[str]:
    counts = Counter(_state(review, patient) for patient in review.cases.patients.values())
    counts["total"] = counts.total() - counts["failed"]
    counts["decided"] = counts["accepted"] + counts["excluded"]
    return counts
