"""The part that each compared model plays in a study. Comparisons and the report ask for it, and not for a name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from radiomics_pipeline.predictor import NOMOGRAM

# Its score is a share of votes, which ranks patients but is no risk.
HARD_VOTE = "hard-vote"


class ModelRole(Enum):
    """Why a model is among those compared. Only region scores, learners and votes can be several in one study."""

    VOLUME = auto()
    CLINICAL = auto()
    REGION_SCORE = auto()
    RAD_SCORE = auto()
    NOMOGRAM = auto()
    CLINICAL_BLEND = auto()
    BLEND = auto()
    LEARNER = auto()
    VOTE = auto()
    STACK = auto()


@dataclass(frozen=True)
class ComparedModel:
    """What a study knows of one of its models, besides its figures."""

    role: ModelRole
    description: str = ""  # for the report's glossary
    comparator: str | None = None  # the model of the same method without radiomics
    gives_risk: bool = True  # otherwise its score only ranks patients

    @property
    def is_ensemble(self) -> bool:
        """Whether it combines the learners."""
        return self.role in (ModelRole.VOTE, ModelRole.STACK)


_BUILT_IN = {
    "volume": ComparedModel(ModelRole.VOLUME, "tumour volume alone"),
    "clinical": ComparedModel(ModelRole.CLINICAL, "the clinical variables alone"),
    "rad-score": ComparedModel(ModelRole.RAD_SCORE, "the radiomic features that the LASSO kept, as one score"),
    NOMOGRAM: ComparedModel(
        ModelRole.NOMOGRAM,
        "whichever of the clinical variables and the rad-score were kept, together",
        comparator="clinical",
    ),
    "clinical-blend": ComparedModel(ModelRole.CLINICAL_BLEND, "the blend without the radiomic features"),
    "blend": ComparedModel(
        ModelRole.BLEND,
        "a penalised regression on every usable input, with any radiomic features as one dense score for each region "
        "(the mean of its rad-score and two models of all its features' ranks)",
        comparator="clinical-blend",
    ),
    HARD_VOTE: ComparedModel(
        ModelRole.VOTE,
        "the share of the learners that predict the event; it ranks patients, but is no risk",
        gives_risk=False,
    ),
    "soft-vote": ComparedModel(ModelRole.VOTE, "the mean of the learners' risks"),
    "greedy": ComparedModel(ModelRole.VOTE, "a weighted mean of the learners' risks, by greedy ensemble selection"),
    "stacking": ComparedModel(ModelRole.STACK, "a meta-learner fitted to the learners' out-of-fold risks"),
}
# The descriptions in a study that has no rad-score among its models.
_WITHOUT_FEATURES = {
    NOMOGRAM: "a logistic regression on the inputs that were kept",
    "blend": "a penalised regression on every usable input",
}
# The descriptions where the outcome is not binary.
_ON_SCORES = {
    "logistic": "a ridge logistic regression on the learners' inputs",
    "soft-vote": "an average of the learners' scores",
    "stacking": "a meta-learner fitted to the learners' out-of-fold scores",
}
_REGRESSIONS = {"ordered": "proportional-odds", "survival": "Cox"}


def describe_models(
    names: Sequence[str], *, region_scores: Collection[str] = (), kind: str = "binary"
) -> dict[str, ComparedModel]:
    """Describe a study's models, in their order. One that is neither built in nor a region's score is a learner.

    A model keeps its comparator only if the study holds that too.
    """
    described = {}
    for name in names:
        role = ModelRole.REGION_SCORE if name in region_scores else ModelRole.LEARNER
        model = _BUILT_IN.get(name, ComparedModel(role))
        if "rad-score" not in names and name in _WITHOUT_FEATURES:
            model = replace(model, description=_WITHOUT_FEATURES[name])
        if kind != "binary" and name in _ON_SCORES:
            model = replace(model, description=_ON_SCORES[name])
        if kind != "binary" and model.description:
            model = replace(model, description=model.description.replace("logistic", _REGRESSIONS[kind]))
        described[name] = model if model.comparator in names else replace(model, comparator=None)
    return described


def models_with(compared: Mapping[str, ComparedModel], *roles: ModelRole) -> list[str]:
    """Return the names of the models that play these roles, in the order of the roles."""
    return [name for role in roles for name, model in compared.items() if model.role is role]
