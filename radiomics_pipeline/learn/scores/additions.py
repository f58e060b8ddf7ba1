"""The pairs of blends that show what each further score adds to the whole tumour's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from radiomics_pipeline.learn.scores.regions import FeatureGroup, by_origin
from radiomics_pipeline.predictor import Input, Model, RadScore, Values
from radiomics_pipeline.predictor.origins import is_of_whole_outline
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.predictor.steps.radscore import with_scores


@dataclass(frozen=True)
class Addition:
    """One score's test: a blend with its features, against a blend without them."""

    group: FeatureGroup
    baseline: tuple[FeatureGroup, ...]  # both blends hold these, and the clinical variables

    @property
    def blends(self) -> tuple[str, str]:
        """The names of the blend with the score, and of the one without it. Equal blends have equal names."""
        return _name([*self.baseline, self.group]), _name(self.baseline)


@dataclass(frozen=True)
class AdditionBlends:
    """The blends that the additions' tests compare. None of them can be a study's final model."""

    additions: Sequence[Addition] = ()
    blends: dict[str, tuple[Model, Sequence[RadScore]]] = field(default_factory=dict)  # each with its own scores

    def risks(self, values: Values, count: int) -> dict[str, Floats]:
        """Return each blend's `prediction` for `count` patients, from their prepared values."""
        return {
            name: model.prediction(with_scores(scores, values), count) for name, (model, scores) in self.blends.items()
        }


def plan_additions(features: Sequence[Input]) -> list[Addition]:
    """Return the test of each score. A study with one score has none.

    The baseline is PyRadiomics' features of the whole outlines or, if there are none, every other score.
    """
    groups = by_origin(features)
    whole = [group for group in groups if is_of_whole_outline(group.inputs[0])] or groups
    planned = [Addition(group, tuple(other for other in whole if other is not group)) for group in groups]
    return [addition for addition in planned if addition.baseline]


def fit_additions(
    features: Sequence[Input], fit_without: Callable[[set[str]], tuple[Model, Sequence[RadScore]]]
) -> AdditionBlends:
    """Fit each blend once. `fit_without` gives the blend of a study that lacks the features of these names."""
    additions, blends = plan_additions(features), {}
    for addition in additions:
        for groups in ([*addition.baseline, addition.group], addition.baseline):
            if (name := _name(groups)) not in blends:
                kept = {feature for group in groups for feature in group.features}
                blends[name] = fit_without({item.name for item in features} - kept)
    return AdditionBlends(additions, blends)


def _name(groups: Sequence[FeatureGroup]) -> str:
    return " + ".join(sorted(group.name for group in groups))
