"""The event, the horizons and the levels of a saved model, in words that a clinic cannot misread."""

import re
from dataclasses import dataclass

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.recipe.about import About

DEATH, THE_EVENT = "death", "the event"
TOO_FEW = "too few patients to test it"
_ANY_CAUSE = "death (from|of) (any cause|all causes)|all.cause (death|mortality)|全因死亡"
_DEAD = re.compile(rf"(?i)(\d\W*)?(dead|died|deceased|death|死亡|{_ANY_CAUSE})")
# The event that ends overall survival is death, by definition.
_OVERALL_SURVIVAL = re.compile(r"(?i)(os|overall[\W_]survival|总生存)([\W_]*(event|status|状态))?")
# "The risk of recurrence-free survival" would be read as the chance of a good outcome.
_NAMES_SURVIVAL = re.compile(r"(?i)surviv|alive|\bfree\b|\b(dfs|rfs|pfs|efs|dss|css)\b|生存")
_ONE_CAUSE = re.compile(r"(?i)dss|css|specific|cancer|tumou?r|disease|特异")
_UNITS_IN_A_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12}
_SAME_YEAR = 0.004  # Five years may be given as 1,825 days.


@dataclass(frozen=True)
class EndpointWords:
    """One of a model's risks."""

    index: int  # among the link's endpoints, where 0 is the main one
    name: str  # "36 months (3 years)" or "N2 or more"; a binary outcome's is empty
    of: str  # what follows "risk", as in "of death by 36 months (3 years)"
    untested: bool = False  # whether too few patients were followed to this horizon for a verdict

    def risk(self, word: str = "risk") -> str:
        """Name the risk, beginning with this word."""
        return f"{word} {self.of}".rstrip()


def endpoint_words(predictor: Predictor, model: str) -> tuple[EndpointWords, ...]:
    """Name each risk of a saved model, from the earliest horizon or the lowest level."""
    outcome = predictor.outcome
    if outcome.levels:
        return tuple(EndpointWords(index, name, f"of {name}") for index, name in enumerate(outcome.endpoints))
    if not (follow_up := outcome.follow_up):
        return (EndpointWords(0, "", ""),)
    measured, found = (predictor.performance or {}).get(model), []
    for index, horizon in sorted(enumerate(follow_up.horizons), key=lambda pair: pair[1]):
        name = _horizon_name(follow_up, horizon)
        untested = measured is not None and f"auc{outcome.suffixes[index]}" not in measured.metrics
        found.append(EndpointWords(index, name, f"of {short_event(predictor)} by {name}", untested))
    return tuple(found)


def column_legend(predictor: Predictor, model: str) -> list[str]:
    """Say, a line each, what the columns that `predict` writes for survival or for ordered levels hold."""
    outcome, endpoints = predictor.outcome, endpoint_words(predictor, model)
    if outcome.kind == "binary":
        return []
    lines = [
        f"risk{outcome.suffixes[one.index]}{'' if one.index else ' and risk'}: the {one.risk()}"
        + (f"; {TOO_FEW}" if one.untested else "")
        for one in endpoints
    ]
    return [*lines, f"predicted: {'the most probable level' if outcome.levels else '1 for the high-risk group'}"]


def short_event(predictor: Predictor) -> str:
    """Return DEATH if that is surely a survival model's event, and otherwise THE_EVENT."""
    outcome, stated = predictor.outcome, _stated(predictor)
    # Under a column of disease-specific survival, "Dead" leaves out those who died of something else.
    names = [outcome.name] if _ONE_CAUSE.search(outcome.name) else [outcome.name, outcome.positive]
    if stated:
        names = [stated]
    return DEATH if any(_DEAD.fullmatch(name) or _OVERALL_SURVIVAL.fullmatch(name) for name in names) else THE_EVENT


def full_event(predictor: Predictor) -> str:
    """Name a survival model's event. A status column's name never stands alone, as it often names the survival."""
    outcome, stated = predictor.outcome, _stated(predictor)
    if short_event(predictor) == DEATH:
        return stated if _DEAD.fullmatch(stated) else DEATH
    if stated:
        return f"the event that ends {stated}" if _NAMES_SURVIVAL.search(stated) else stated
    return f"{THE_EVENT} ({outcome.name} = {outcome.positive})"


def had(predictor: Predictor) -> str:
    """Say what happened to a patient with a survival model's event."""
    return "died" if short_event(predictor) == DEATH else "had the event"


def spared(predictor: Predictor) -> str:
    """Say what a patient is who has not had a survival model's event."""
    return "alive" if short_event(predictor) == DEATH else "free of the event"


def _stated(predictor: Predictor) -> str:
    return ((predictor.about or About()).outcome or "").rstrip(".。")


def _horizon_name(follow_up: FollowUp, horizon: float) -> str:
    """The horizon as `predict` names its column, and in years where those are whole."""
    years = horizon / _UNITS_IN_A_YEAR[follow_up.unit] if follow_up.unit in _UNITS_IN_A_YEAR else 0
    if (whole := round(years)) and abs(years - whole) <= _SAME_YEAR * whole:
        return f"{follow_up.span(horizon)} ({whole} year{'s' if whole > 1 else ''})"
    return follow_up.span(horizon)
