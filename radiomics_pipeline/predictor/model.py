"""Inputs in, risks out."""

import datetime
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.fingerprint import FormerFingerprint, short_hash
from radiomics_pipeline.predictor.inputs import Coding, Input, Values, design_matrix
from radiomics_pipeline.predictor.known import KnownRange
from radiomics_pipeline.predictor.links import Link, LogisticLink, SurvivalLink
from radiomics_pipeline.predictor.outcome_labels import OutcomeLabels
from radiomics_pipeline.predictor.parts import Linear, Part
from radiomics_pipeline.predictor.performance import Performance
from radiomics_pipeline.predictor.record import Array, Floats, Record
from radiomics_pipeline.predictor.steps.derived import Derived
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.predictor.steps.imputer import NeighbourImputer
from radiomics_pipeline.predictor.steps.limits import Limits
from radiomics_pipeline.predictor.steps.radscore import RadScore
from radiomics_pipeline.predictor.uncertainty import INTERVAL_ERRORS, is_covariance, score_errors
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.recipe.design import Evaluation
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError

FINAL = "final"
NOMOGRAM = "nomogram"
_NOT_IN_FINGERPRINT = {
    "about",
    "trained",
    "evaluation",
    "performance",
    "known",
    "former_fingerprint",
    "mean_event_time",
}
_LINK_KINDS = {"binary": "logistic", "ordered": "thresholds", "survival": "survival"}
# Two horizons with no event between them have one hazard, up to a solver's precision.
_SAME_HAZARD = 1e-6


class Recalibration(Record):
    """The cohort on which the intercepts and slopes were fitted again."""

    patients: int
    events: int
    of: str  # the fingerprint before


class Model(Record):
    """Codings turn the inputs into columns, a part turns those into a score, and a link turns that into a risk."""

    codings: tuple[Coding, ...]
    part: Part
    link: Link = Field(default_factory=LogisticLink)
    cutoff: float = Field(default=0.5, ge=0, le=1)  # A risk at or above it predicts the event.
    covariance: Array | None = None  # of a linear part's intercept and weights, in that order

    @model_validator(mode="after")
    def _check_width(self) -> Self:
        if not self.part.accepts(sum(coding.width for coding in self.codings)):
            raise ValueError("a model's weights or trees are damaged, or do not fit its inputs")
        return self

    @model_validator(mode="after")
    def _check_covariance(self) -> Self:
        if self.covariance is not None and not (
            isinstance(self.part, Linear) and is_covariance(self.covariance, len(self.part.weights) + 1)
        ):
            raise ValueError("a model's covariance is damaged, or does not fit its weights")
        return self

    @property
    def input_names(self) -> list[str]:
        """The inputs that the model takes, in the order of its columns."""
        return [coding.input for coding in self.codings]

    def score(self, values: Values, count: int) -> Floats:
        """Return the score of each of `count` patients, from the values that `prepare` gives."""
        return self.part.score(design_matrix(self.codings, values, count))

    def risk(self, values: Values, count: int) -> Floats:
        """Return the risk of each of `count` patients at the main endpoint, from 0 to 1."""
        return self.link.risk(self.score(values, count))

    def prediction(self, values: Values, count: int) -> Floats:
        """Return what an `Outcome` judges: a binary one's risks, and otherwise the score beside each risk."""
        return self.link.prediction(self.score(values, count))

    def risk_interval(self, values: Values, count: int) -> tuple[Floats, Floats] | None:
        """Return the lower and upper ends of each patient's 95% interval, or None if the model allows none."""
        if self.covariance is None:
            return None
        design = design_matrix(self.codings, values, count)
        score, reach = self.part.score(design), INTERVAL_ERRORS * score_errors(self.covariance, design)
        return self.link.risk(score - reach), self.link.risk(score + reach)


class Predictor(Record):
    """All that model.zip holds: the inputs, the steps that prepare them, and the models that take them."""

    outcome: OutcomeLabels
    about: About | None = None
    inputs: tuple[Input, ...]  # clinical columns, derived ones, features and rad-scores
    average_repeats: bool = False  # whether a patient may have several rows in a table
    missing: tuple[str, ...] = ()  # what --missing said in training
    limits: Limits | None = None  # the first release's models have none
    imputer: NeighbourImputer | None = None
    harmoniser: Harmoniser | None = None
    derived: tuple[Derived, ...] = ()  # each after those that it comes from
    rad_scores: tuple[RadScore, ...] = ()
    models: dict[str, Model]
    final: str  # which of the models was chosen
    background: Background | None = None  # what explanations compare a patient with
    extraction: Protocol | None = None  # how the features were measured, if known
    patients: int  # in training
    events: int
    trained: datetime.date
    synthetic: bool = False
    evaluation: Evaluation = Field(default_factory=Evaluation)  # the recipe's subgroups and comparators
    recalibration: Recalibration | None = None
    performance: dict[str, Performance] | None = None  # By model. Format 1 did not record it.
    known: KnownRange | None = None  # Far outside it, a patient gets no risk. Earlier releases did not record it.
    former_fingerprint: FormerFingerprint | None = None
    mean_event_time: PositiveFloat | None = None  # of survival, in training; it shows new times in another unit

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        used = [name for model in self.models.values() for name in model.input_names]
        used += [name for score in self.rad_scores for name in (score.name, *score.features)]
        used += [name for column in self.derived for name in (column.name, *column.of)]
        used += self.limits.inputs if self.limits else ()
        used += self.imputer.inputs if self.imputer else ()
        used += (self.harmoniser.site, *self.harmoniser.features) if self.harmoniser else ()
        unknown = (set(used) - set(self.by_name)) | (
            {self.final, NOMOGRAM, *(self.performance or ())} - set(self.models)
        )
        if unknown:
            raise ValueError(f"{', '.join(sorted(unknown))} is used but not defined")
        if not isinstance(self.models[NOMOGRAM].part, Linear):
            raise ValueError("the nomogram is not a linear model")
        made_of = ingredients(self.derived, self.rad_scores)
        for position, (name, sources) in enumerate(made_of.items()):
            if set(sources) & set(list(made_of)[position:]):
                raise ValueError(f"{name} is computed from itself, or from a later column")
        return self

    @model_validator(mode="after")
    def _check_background(self) -> Self:
        used = {name for model in self.models.values() for name in model.input_names}
        if self.background and (lacking := used - set(self.background.values)):
            raise ValueError(f"the background lacks {', '.join(sorted(lacking))}")
        return self

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        outcome = self.outcome
        if len(set(outcome.suffixes)) < len(outcome.suffixes) or (outcome.levels and outcome.follow_up):
            raise ValueError("the outcome repeats a level or a horizon, or has both")
        for name, model in self.models.items():
            link = model.link
            if link.kind != _LINK_KINDS[outcome.kind] or link.endpoint_count != len(outcome.suffixes):
                raise ValueError(f"the link of {name} does not fit the outcome's kind, levels or horizons")
            if isinstance(link, SurvivalLink) and outcome.follow_up:
                in_time = np.array(link.log_hazards)[np.argsort(outcome.follow_up.horizons)]
                if (np.diff(in_time) < -_SAME_HAZARD).any():
                    raise ValueError(f"the risk of {name} falls from one horizon to a later one")
        return self

    @cached_property
    def by_name(self) -> dict[str, Input]:
        """The inputs, by their names."""
        return {item.name: item for item in self.inputs}

    @property
    def body_inputs(self) -> list[str]:
        """The inputs of body composition. They come from a scan, but the models take them as they do clinical ones."""
        return [name for name in (self.extraction.body_columns if self.extraction else ()) if name in self.by_name]

    def unseen_levels(self, name: str) -> tuple[int, ...]:
        """The levels of an input that no training patient had, and that get no risk."""
        return (self.known.unseen or {}).get(name, ()) if self.known else ()

    def is_measured(self, item: Input) -> bool:
        """Tell whether an input comes from a scan, as a feature, a score or body composition."""
        return item.radiomic or bool(self.extraction and item.name in self.extraction.body_columns)

    @property
    def scan_protocol(self) -> Protocol | None:
        """How to measure a new patient's scans, for only the regions that the inputs need. None if they need none."""
        if (protocol := self.extraction) is None or not any(map(self.is_measured, self.inputs)):
            return None
        tumours = protocol.tumour_regions if any(item.radiomic for item in self.inputs) else ()
        return protocol.keeping({*tumours, *(protocol.body_columns[name][0] for name in self.body_inputs)})

    @property
    def fingerprint(self) -> str:
        """Twelve characters that are the same wherever this model is printed, and by whichever release."""
        content, former = self._content_hash(), self.former_fingerprint
        return former.printed if former and former.content == content else content

    def known_as(self, fingerprint: str) -> Self:
        """Return a copy that keeps an earlier release's fingerprint for as long as its content is unchanged."""
        former = FormerFingerprint(printed=fingerprint, content=self._content_hash())
        return self.model_copy(update={"former_fingerprint": former})

    def _content_hash(self) -> str:
        # Defaults are left out, so that a new optional key changes no existing model's fingerprint.
        # A covariance changes no risk, so it is left out too.
        left_out: dict[str, Any] = dict.fromkeys(_NOT_IN_FINGERPRINT, True) | {"models": {"__all__": {"covariance"}}}
        return short_hash(self.model_dump_json(exclude=left_out, exclude_defaults=True).encode())

    def model(self, name: str) -> Model:
        """Return the saved model of this name. The name "final" stands for the chosen one."""
        found = self.models.get(self.final if name == FINAL else name)
        if found is None:
            raise InputError(f'The file holds no model "{name}". Choose one of {", ".join([FINAL, *self.models])}.')
        return found

    def sources(self, names: Iterable[str]) -> list[Input]:
        """Return the columns that users must supply for these inputs."""
        made_of = ingredients(self.derived, self.rad_scores)
        names = [*names, *(self.imputer.inputs if self.imputer else ())]
        needed = [name for name in lineage(names, made_of) if name not in made_of]
        if self.harmoniser and not set(needed).isdisjoint(self.harmoniser.features):
            needed.append(self.harmoniser.site)
        return [self.by_name[name] for name in needed]


def ingredients(derived: Iterable[Derived], scores: Iterable[RadScore]) -> dict[str, tuple[str, ...]]:
    """Return what each derived column and each rad-score is computed from, by its name."""
    return {column.name: column.of for column in derived} | {score.name: score.features for score in scores}


def lineage(names: Iterable[str], made_of: Mapping[str, Iterable[str]]) -> list[str]:
    """Return these names, each after all that it is computed from."""
    found: dict[str, None] = {}
    waiting, opened = list(names)[::-1], set()
    while waiting:
        if (name := waiting[-1]) in opened:
            found[waiting.pop()] = None
        else:
            opened.add(name)
            waiting += list(made_of.get(name, ()))[::-1]
    return list(found)
