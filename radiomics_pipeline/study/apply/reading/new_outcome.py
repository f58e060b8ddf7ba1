"""A new cohort's outcome, as the kind that a saved model predicts, and at its levels or horizons."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from radiomics_pipeline.cohort.roles import ColumnOptions
from radiomics_pipeline.outcomes.follow_up.units import conversion
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import OutcomeLabels, Predictor
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.study.apply.reading.recoding import read_new_binary, status_coding
from radiomics_pipeline.tables.cells.categories import level_position
from radiomics_pipeline.tables.join.joined import Joined

# Days, months and years differ by factors of 12 or more. The times to two cohorts' events seldom differ by this one.
_UNIT_RATIO = 3.5  # The closest units are weeks and months, 4.3 times apart.
_MOST_NAMED = 8


def read_new_outcome(joined: Joined, roles: ColumnOptions, predictor: Predictor) -> tuple[Outcome, list[str]]:
    """Return every row's outcome, and notes on whatever was read otherwise than in training."""
    trained = predictor.outcome
    _refuse_other_kinds(roles, trained)
    column = joined.require(roles.outcome, "Give --outcome the name of the column to predict.", option="outcome")
    if trained.levels:
        levels = Ordered.read(joined, column, positive=roles.positive, negative=roles.negative, levels=trained.levels)
        return levels, list(_merged_levels(joined, levels))
    if trained.follow_up is None:
        outcome = read_new_binary(joined, column, roles, trained)
        return outcome, list(_other_coding(outcome.labels, trained))
    positive, negative = status_coding(joined, column, roles, trained)
    time = roles.time or _time_columns(joined, column, trained, trained.follow_up)
    survival = Survival.read(joined, column, time=time, positive=positive, negative=negative)
    survival, notes = _in_unit_of_model(survival, trained.follow_up, predictor.mean_event_time)
    return survival, [*_other_coding(survival.labels, trained), *notes]


def _refuse_other_kinds(roles: ColumnOptions, trained: OutcomeLabels) -> None:
    asked = [
        ("time", roles.time, "survival"),
        ("horizon", roles.horizon, "survival"),
        ("ordered", roles.ordered, "ordered"),
    ]
    for option, given, kind in asked:
        if given and trained.kind != kind:
            instead = " For the survival of its predicted groups, give --follow-up TIME STATUS."
            raise InputError(
                f"--{option} is for a model of another kind: this one's outcome, {trained.name}, is {trained.kind}. "
                f"Leave the option out.{instead if option == 'time' else ''}",
                option=option,
            )
    if trained.follow_up is None:
        return
    if roles.follow_up:
        raise InputError(
            "This model predicts survival, so its report shows survival by risk group already. Leave --follow-up out, "
            "and give --outcome STATUS --time COLUMN.",
            option="follow_up",
        )
    if unknown := [horizon for horizon in roles.horizon if horizon not in trained.follow_up.horizons]:
        known = listed([trained.follow_up.span(horizon) for horizon in trained.follow_up.horizons])
        raise InputError(
            f"The model gives risks at {known}, and none at {unknown[0]:g}. Leave --horizon out, or train with it.",
            option="horizon",
        )


def _time_columns(joined: Joined, status: str, trained: OutcomeLabels, follow_up: FollowUp) -> tuple[str, ...]:
    """Another status may have a time of its own beside the model's, as recurrence has beside death."""
    named = listed(list(follow_up.columns))
    if not all(map(joined.find, follow_up.columns)):
        raise InputError(
            f"{joined.name}: the model's times came from {named}, which these tables lack. Name the time of follow-up "
            "with --time, or give it twice for a first and a last date.",
            option="time",
        )
    if joined.find(trained.name) not in (None, status):
        raise InputError(
            f"The model's times came from {named}, which goes with {trained.name}. Name the time of {status} with "
            "--time.",
            option="time",
        )
    return follow_up.columns


def _in_unit_of_model(outcome: Survival, trained: FollowUp, usual: float | None) -> tuple[Survival, list[str]]:
    """`usual` is the mean time to the event in training."""
    here, notes = outcome.labels.follow_up, []
    assert here is not None
    name = " to ".join(here.columns)
    if not (here.unit and trained.unit):
        _refuse_other_scale(outcome, here, trained, usual)
        if here.unit or trained.unit or here.columns != trained.columns:
            unit = trained.unit or f"the unit of {trained.columns[0]} in training"
            notes.append(f"The times in {name} were taken to be in {unit}, as the model's are. Check that they are.")
    elif here.unit != trained.unit:
        notes.append(f"The times in {name} were converted from {here.unit} to {trained.unit}, the model's unit.")
    labels = outcome.labels.model_copy(update={"follow_up": trained.model_copy(update={"columns": here.columns})})
    return replace(outcome, time=outcome.time * conversion(here.unit, trained.unit), labels=labels), notes


def _refuse_other_scale(outcome: Survival, here: FollowUp, trained: FollowUp, usual: float | None) -> None:
    times = outcome.time[outcome.known() & (outcome.event == 1)]
    if usual is None or not len(times) or 1 / _UNIT_RATIO < times.mean() / usual < _UNIT_RATIO:
        return
    name = " to ".join(here.columns)
    remedy = f'State their unit in the header, as in "{name} (days)", and they will be converted to {trained.unit}.'
    if trained.unit is None:
        remedy = (
            f"The model's unit is not known, so convert them to that of {trained.columns[0]} in training, or train "
            "again with the unit in that header."
        )
    raise InputError(
        f"The times in {name} seem to be in another unit than the model's: events come at about "
        f"{here.span(float(f'{times.mean():.2g}'))} on average, against {trained.span(usual)} in training. {remedy}",
        option="time",
    )


def _other_coding(here: OutcomeLabels, trained: OutcomeLabels) -> Iterator[str]:
    if (here.name, here.positive, here.negative) != (trained.name, trained.positive, trained.negative):
        other = "censored" if trained.follow_up else "its absence"
        yield (
            f"Here {here.name} = {here.positive} was read as the event, and {here.negative} as {other}. "
            f"In training they were {trained.name} = {trained.positive} and {trained.negative}."
        )


def _merged_levels(joined: Joined, outcome: Ordered) -> Iterator[str]:
    known = outcome.known()
    cells = zip(joined.text(outcome.labels.name), outcome.level, known, strict=True)
    read = Counter((cell, outcome.levels[int(level)]) for cell, level, is_known in cells if is_known)
    merged = [
        f"{cell} as {level} ({count:,})"
        for (cell, level), count in sorted(read.items())
        if level_position(cell, outcome.levels) is None
    ]
    if merged:
        yield f"Substages in {outcome.labels.name} were read as the model's levels: {abridged(merged, _MOST_NAMED)}."
