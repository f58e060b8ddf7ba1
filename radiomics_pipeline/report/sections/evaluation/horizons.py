"""How long the patients were followed, and which horizons that allows a set to judge."""

import math
from collections.abc import Iterator

from radiomics_pipeline.outcomes.survival.endpoint import FEWEST_AT_RISK
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import CV, FEWEST_FOR_A_VERDICT, Results

HORIZON_RULE = (
    f"A horizon is judged only in a set with at least {FEWEST_FOR_A_VERDICT} events by then, and {FEWEST_AT_RISK} "
    f"patients still at risk (or, where fewer were censored, as many as were, and at least {FEWEST_FOR_A_VERDICT})."
)


def follow_up_of(results: Results) -> FollowUp:
    """Return the unit and the horizons of a survival study, or those of --follow-up."""
    follow_up = (results.follow_up or results.predictor.outcome).follow_up
    assert follow_up is not None
    return follow_up


def unjudged(results: Results, name: str) -> dict[int, str]:
    """Return, by endpoint, a sentence on why the set `name` gives no verdict at a horizon."""
    if (table := results.tables.get("horizons")) is None:
        return {}
    rows = table[(table["set"] == name) & ~table["judged"]].sort_values("horizon").to_dict("records")
    return {
        results.predictor.outcome.endpoints.index(row["endpoint"]): (
            f"There is no verdict at {follow_up_of(results).span(row['horizon'])}: {_shortage(row)}."
        )
        for row in rows
    }


def _shortage(row: Row) -> str:
    if row["events"] < FEWEST_FOR_A_VERDICT:
        return f"too few patients had the event by then ({row['events']})"
    return f"too few patients were still at risk then ({row['at_risk']}, after {row['censored']:,} were censored)"


def horizon_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of what is known of each set's patients at each horizon."""
    follow_up, table = follow_up_of(results), results.tables["horizons"]
    texts: dict[str, Cell] = {
        "Set": lambda row: wording.set_heading(_patients(row)),
        "Median follow-up": lambda row: _median(follow_up, row),
        "Horizon": lambda row: follow_up.span(row["horizon"]),
    }
    numbers: dict[str, Cell] = {
        "Events by then": "events",
        "Censored by then": "censored",
        "Still at risk": "at_risk",
        "Judged": lambda row: "yes" if row["judged"] else "no",
    }
    rows = table.assign(place=table["set"].factorize()[0]).sort_values(["place", "horizon"])
    note = f"Median follow-up is by the reverse Kaplan-Meier method. {HORIZON_RULE}"
    yield listing(rows, "Follow-up, and the patients at each horizon", texts, numbers, note=note, main=True)


def _patients(row: Row) -> str:
    return "train" if row["set"] == CV else row["set"]


def _median(follow_up: FollowUp, row: Row) -> str:
    time = row["median_follow_up"]
    return "not reached" if math.isnan(time) else f"{wording.duration(time)} {follow_up.unit or ''}".rstrip()


def _data_methods(results: Results) -> Iterator[str]:
    follow_up, sets = follow_up_of(results), results.tables["horizons"].drop_duplicates("set").to_dict("records")
    if len(follow_up.columns) == 2:
        yield f"Follow-up ran from the date in “{follow_up.columns[0]}” to that in “{follow_up.columns[1]}”."
    else:
        yield f"Follow-up time was given by “{follow_up.columns[0]}”, in {follow_up.unit or 'an unstated unit'}."
    medians = listed(f"{_median(follow_up, row)} in {wording.set_name(_patients(row))}" for row in sets)
    yield f"Patients without the event were censored. Median follow-up, by reverse Kaplan-Meier, was {medians}."


def _model_methods(results: Results) -> Iterator[str]:
    follow_up = follow_up_of(results)
    horizons = listed(map(follow_up.span, sorted(follow_up.horizons)))
    yield f"Risks at {horizons} came from each model's score and its baseline hazard in the training set."
    yield "Tied times were handled by Efron's method."


SECTION = Section(
    "follow-up",
    "Follow-up",
    blocks=[horizon_listings],
    methods={
        MethodsStep.DATA: _data_methods,
        MethodsStep.MODELS: _model_methods,
    },
    kinds=["survival"],
)
