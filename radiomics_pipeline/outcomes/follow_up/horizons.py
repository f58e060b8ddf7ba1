"""The times at which a survival model gives its risks."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError

_YEAR = {"days": 365, "weeks": 52, "months": 12, "years": 1}
_CLINIC_YEARS = (1, 3, 5)
_CLINIC_MONTHS, _LEAST_SHARE_EARLY = (12, 24, 36, 48, 60), 0.1
_FEWEST_EVENTS, _FEWEST_AT_RISK, _LEAST_SHARE_AT_RISK = 10, 10, 0.05


def choose_horizons(follow_up: FollowUp, time: Floats, event: Floats, asked: Sequence[float] = ()) -> tuple[float, ...]:
    """Return the horizons that were `asked` for, or else those that these patients' follow-up supports.

    Those are 1, 3 and 5 years. If the unit is unknown or none of them will do, they are the rounded quartiles of the
    events' times.
    """
    for horizon in asked:
        check_horizon(follow_up, time, event, horizon)
        _refuse_months_among_days(follow_up, time, event, horizon)
    if asked:
        return tuple(asked)
    at_risk = max(_FEWEST_AT_RISK, _LEAST_SHARE_AT_RISK * len(time))
    clinic = [float(years * _YEAR[follow_up.unit]) for years in _CLINIC_YEARS] if follow_up.unit else []
    times = time[(event == 1) & (time > 0)]
    if not len(times):
        raise InputError("Every event is at time zero. Give --time the time of follow-up.", option="time")
    quartiles = np.quantile(times, [0.25, 0.5, 0.75])
    rounded = [sorted({_rounded(value, digits) for value in quartiles}) for digits in (1, 2)]
    for candidates in (clinic, *rounded):
        found = [at for at in candidates if event[time <= at].sum() >= _FEWEST_EVENTS and (time > at).sum() >= at_risk]
        if found:
            return tuple(found)
    # A small study has one horizon, amid its events.
    middle = (_rounded(quartiles[1], digits) for digits in (1, 2, 3))
    return (next((at for at in middle if times.min() <= at < time.max()), float(quartiles[1])),)


def check_horizon(follow_up: FollowUp, time: Floats, event: Floats, horizon: float) -> None:
    """Refuse a horizon at which these patients say nothing of the risk."""
    unit = f"Horizons are in {follow_up.unit or f'the unit of {follow_up.columns[0]}'}."
    if horizon > time.max():
        raise InputError(
            f"The horizon {horizon:g} is beyond the follow-up, of which the longest is about "
            f"{_rounded(time.max(), 3):g}. {unit} Give an earlier --horizon.",
            option="horizon",
        )
    if not event[time <= horizon].any():
        raise InputError(
            f"Nobody has had the event by the horizon {horizon:g}. {unit} Give a later --horizon.", option="horizon"
        )


def _refuse_months_among_days(follow_up: FollowUp, time: Floats, event: Floats, horizon: float) -> None:
    """36 among times in days is meant as months, unless a fair share of the events come that soon."""
    early = int(event[time <= horizon].sum())
    if follow_up.unit == "days" and horizon in _CLINIC_MONTHS and early < _LEAST_SHARE_EARLY * event.sum():
        raise InputError(
            f"Horizons are in days, as the times are, and only {early} of the {event.sum():.0f} events come within "
            f"{horizon:g} days. For {horizon:g} months, give --horizon {horizon / 12 * _YEAR['days']:g}.",
            option="horizon",
        )


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
